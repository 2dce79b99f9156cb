"""Each job's result, and its CSV files."""

from collections.abc import Sequence

import numpy as np

from neuroreel_engine.arrays import Floats
from neuroreel_engine.hopfield.memory import Memory
from neuroreel_engine.hopfield.outcomes import OUTCOMES
from neuroreel_engine.hopfield.recall import Recalls
from neuroreel_engine.hopfield.stability import Stability, alike_pairs
from neuroreel_engine.hopfield.sweeps import Sweep
from neuroreel_engine.jobs.csv_output import Coded, write_csv
from neuroreel_engine.jobs.hopfield import notes
from neuroreel_engine.progress import Progress
from neuroreel_engine.specs.hopfield.jobs import HopfieldSweep
from neuroreel_engine.specs.hopfield.results import (
    LISTED,
    LISTED_PAIRS,
    AlikePair,
    CurvePoint,
    HopfieldRecallResult,
    HopfieldSweepResult,
    HopfieldTrainResult,
    Parent,
    Recall,
)


def train_result(
    memory: Memory, stability: Stability, other_notes: Sequence[str]
) -> HopfieldTrainResult:
    patterns = memory.patterns
    alike = [
        AlikePair(patterns=(first, second), differing_units=differing)
        for first, second, differing in alike_pairs(patterns, LISTED_PAIRS)
    ]
    return HopfieldTrainResult(
        rule=memory.rule,
        count=patterns.count,
        units=patterns.n_units,
        shape=patterns.shape,
        labels=tuple(patterns.labels[:LISTED]),
        stable=int(stability.stable.sum()),
        unstable=np.flatnonzero(~stability.stable)[:LISTED].tolist(),
        alike=tuple(alike),
        better_rule=stability.better_rule,
        notes=(
            *notes.storage_notes(memory, stability),
            *notes.likeness_notes(patterns, alike),
            *other_notes,
        ),
    )


def recall_result(
    recalls: Recalls, stability: Stability | None, other_notes: Sequence[str]
) -> HopfieldRecallResult:
    outcomes, runs, sources = recalls.outcomes, recalls.runs, recalls.cues.sources
    labels, first = recalls.memory.patterns.labels, np.arange(min(len(recalls.cues), LISTED))
    listed = (
        Recall(
            outcome=outcomes.name(cue),
            source=None if sources is None else int(sources[cue]),
            nearest=int(outcomes.nearest[cue]),
            wrong_units=int(outcomes.wrong_units[cue]),
            steps=int(runs.steps[cue]),
            energy=runs.energy(cue).tolist(),
            overlap=overlap.round(9).tolist(),
            source_label=None if sources is None else labels[sources[cue]],
            nearest_label=labels[outcomes.nearest[cue]],
            parents=tuple(Parent(pattern=at, sign=sign) for at, sign in recalls.parents(cue)),
        )
        for cue, overlap in enumerate(recalls.overlap_curves(first))
    )
    return HopfieldRecallResult(
        rule=recalls.memory.rule,
        cues=len(recalls.cues),
        exact=int(outcomes.exact.sum()),
        retrieved=int(outcomes.retrieved.sum()),
        outcomes=outcomes.counts(),
        recalls=tuple(listed),
        notes=(
            *notes.recall_notes(recalls, stability),
            *other_notes,
        ),
    )


def recalls_csv(recalls: Recalls, progress: Progress) -> bytes:
    outcomes, runs, cues = recalls.outcomes, recalls.runs, recalls.cues
    patterns, each = recalls.memory.patterns, np.arange(len(cues))
    energies, overlaps, first_overlaps = [], [], np.empty(len(cues))
    for cue, overlap in enumerate(recalls.overlap_curves(each, progress)):
        progress(1)
        energies.append(str(runs.energy(cue).tolist()))
        overlaps.append(str(overlap.round(9).tolist()))
        first_overlaps[cue] = overlap[0]
    return write_csv(
        {
            "cue": each,
            "label": [cues.label(cue, patterns) for cue in range(len(cues))],
            "source": np.full(len(cues), np.nan) if cues.sources is None else cues.sources,
            "outcome": Coded(outcomes.codes, OUTCOMES),
            "nearest": outcomes.nearest,
            "nearest_label": Coded(outcomes.nearest, patterns.labels),
            "wrong_units": outcomes.wrong_units,
            "steps": runs.steps,
            "first_energy": runs.energies[0],
            "last_energy": runs.energies[runs.steps, each],
            "energy": energies,
            "first_overlap": first_overlaps.round(9),
            "last_overlap": outcomes.overlaps.round(9),
            "overlap": overlaps,
        }
    )


def sweep_result(
    spec: HopfieldSweep, sweep: Sweep, other_notes: Sequence[str]
) -> HopfieldSweepResult:
    plan, columns = sweep.plan, _curve_columns(sweep)
    rules = (rule for rule in sweep.rules for _ in plan.settings())
    rows = zip(rules, *(column.tolist() for column in columns.values()), strict=True)
    best = {
        name: float(plan.values[sweep.best(rule)])
        for rule, name in enumerate(sweep.rules)
        if plan.has_best
    }
    return HopfieldSweepResult(
        parameter=plan.parameter,
        and_parameter=spec.and_over.parameter if spec.and_over else None,
        curve=tuple(CurvePoint(**dict(zip(["rule", *columns], row, strict=True))) for row in rows),
        best=best or None,
        notes=(*notes.sweep_notes(spec, sweep), *other_notes),
        tones=sweep.patterns.tones,
    )


def sweep_csv(sweep: Sweep) -> bytes:
    rules = np.arange(len(sweep.rules)).repeat(len(sweep.plan.settings()))
    return write_csv({"rule": Coded(rules, sweep.rules), **_curve_columns(sweep)})


def _curve_columns(sweep: Sweep) -> dict[str, Floats]:
    """Summarize the trials, with a row for each rule and point."""
    means = {name: score.mean(axis=2).round(12).ravel() for name, score in sweep.scores.items()}
    spreads = {name: score.std(axis=2).round(12).ravel() for name, score in sweep.scores.items()}
    _, *values = np.meshgrid(range(len(sweep.rules)), *sweep.plan.over.values(), indexing="ij")
    return {
        **{name: each.ravel() for name, each in zip(["value", "and_value"], values, strict=False)},
        "exact_share": means["exact"],
        "wrong_share": means["wrong"],
        "exact_spread": spreads["exact"],
        "wrong_spread": spreads["wrong"],
        "retrieved_share": means["retrieved"],
        "overlap": means["overlap"],
        "retrieved_spread": spreads["retrieved"],
        "overlap_spread": spreads["overlap"],
    }
