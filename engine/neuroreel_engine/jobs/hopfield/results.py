"""Each job's result, and its CSV files."""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from neuroreel_engine.arrays import Floats
from neuroreel_engine.hopfield.continuous.memory import ContinuousMemory
from neuroreel_engine.hopfield.memory import Memory
from neuroreel_engine.hopfield.outcomes import OUTCOMES
from neuroreel_engine.hopfield.recall import Report
from neuroreel_engine.hopfield.stability import Stability
from neuroreel_engine.hopfield.sweeps import Sweep
from neuroreel_engine.jobs.csv_output import Coded, write_csv
from neuroreel_engine.jobs.hopfield import notes
from neuroreel_engine.progress import Progress, no_progress
from neuroreel_engine.specs.hopfield.jobs import HopfieldSweep
from neuroreel_engine.specs.hopfield.results import (
    LISTED,
    AlikePair,
    CurvePoint,
    HopfieldRecallResult,
    HopfieldSweepResult,
    HopfieldTrainResult,
    Recall,
)


def train_result(
    memory: Memory | ContinuousMemory,
    stability: Stability,
    pairs: list[tuple[int, int, int]],
    other_notes: Sequence[str],
) -> HopfieldTrainResult:
    patterns = memory.patterns if isinstance(memory, Memory) else memory.pictures
    alike = [AlikePair(patterns=(a, b), differing_units=differing) for a, b, differing in pairs]
    return HopfieldTrainResult(
        **_rule_fields(memory),
        count=patterns.count,
        units=patterns.n_units,
        shape=patterns.shape,
        labels=tuple(patterns.labels[:LISTED]),
        stable=int(stability.stable.sum()),
        unstable=np.flatnonzero(~stability.stable)[:LISTED].tolist(),
        alike=tuple(alike),
        better_rule=stability.better_rule,
        notes=_each_once(
            *notes.storage_notes(memory, stability),
            *notes.likeness_notes(patterns, alike),
            *other_notes,
        ),
    )


def recall_result(
    memory: Memory | ContinuousMemory,
    report: Report,
    details: Callable[[int], dict[str, Any]],
    all_notes: Sequence[str],
) -> HopfieldRecallResult:
    """`details` gives the fields of a cue that only its kind of memory has."""
    outcomes, sources, labels = report.outcomes, report.sources, report.labels
    overlaps = report.overlap_curves(np.arange(min(len(outcomes), LISTED)), no_progress)
    listed = (
        Recall(
            outcome=outcomes.name(cue),
            source=None if sources is None else int(sources[cue]),
            nearest=int(outcomes.nearest[cue]),
            wrong_units=int(outcomes.wrong_units[cue]),
            steps=len(overlap) - 1,
            energy=report.energy_curve(cue).tolist(),
            overlap=overlap.round(9).tolist(),
            source_label=None if sources is None else labels[sources[cue]],
            nearest_label=labels[outcomes.nearest[cue]],
            **details(cue),
        )
        for cue, overlap in enumerate(overlaps)
    )
    return HopfieldRecallResult(
        **_rule_fields(memory),
        cues=len(outcomes),
        exact=int(outcomes.exact.sum()),
        retrieved=int(outcomes.retrieved.sum()),
        outcomes=outcomes.counts(),
        recalls=tuple(listed),
        notes=_each_once(*all_notes),
    )


def _rule_fields(memory: Memory | ContinuousMemory) -> dict[str, Any]:
    if isinstance(memory, Memory):
        return {"rule": memory.rule}
    own = {"beta": memory.beta, "similarity": memory.similarity}
    return {"rule": "continuous", "tones": memory.pictures.tones, **own}


def _each_once(*texts: str) -> tuple[str, ...]:
    return tuple(dict.fromkeys(texts))


def recalls_csv(report: Report, progress: Progress) -> bytes:
    outcomes, each = report.outcomes, np.arange(len(report.outcomes))
    energies, overlaps, steps, ends = [], [], np.empty_like(each), np.empty((4, len(each)))
    for cue, curve in enumerate(report.overlap_curves(each, progress)):
        progress(1)
        energy, overlap = report.energy_curve(cue).tolist(), curve.round(9).tolist()
        energies.append(str(energy))
        overlaps.append(str(overlap))
        steps[cue], ends[:, cue] = len(energy) - 1, (energy[0], energy[-1], overlap[0], overlap[-1])
    return write_csv(
        {
            "cue": each,
            "label": [report.cue_label(cue) for cue in range(len(each))],
            "source": np.full(len(each), np.nan) if report.sources is None else report.sources,
            "outcome": Coded(outcomes.codes, OUTCOMES),
            "nearest": outcomes.nearest,
            "nearest_label": Coded(outcomes.nearest, report.labels),
            "wrong_units": outcomes.wrong_units,
            "steps": steps,
            "first_energy": ends[0],
            "last_energy": ends[1],
            "energy": energies,
            "first_overlap": ends[2],
            "last_overlap": ends[3],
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
        notes=_each_once(*notes.sweep_notes(spec, sweep), *other_notes),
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
