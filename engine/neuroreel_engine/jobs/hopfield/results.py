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
    listed = (
        Recall(
            outcome=outcomes.name(cue),
            source=None if sources is None else int(sources[cue]),
            nearest=int(outcomes.nearest[cue]),
            wrong_units=int(outcomes.wrong_units[cue]),
            steps=int(runs.steps[cue]),
            energy=runs.energy(cue).tolist(),
        )
        for cue in range(min(len(recalls.cues), LISTED))
    )
    return HopfieldRecallResult(
        rule=recalls.memory.rule,
        cues=len(recalls.cues),
        exact=int(outcomes.exact.sum()),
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
    energies = []
    for cue in range(len(cues)):
        progress(cue / len(cues))
        energies.append(str(runs.energy(cue).tolist()))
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
        }
    )


def sweep_result(
    spec: HopfieldSweep, sweep: Sweep, other_notes: Sequence[str]
) -> HopfieldSweepResult:
    parameter, scores = sweep.plan.parameter, _scores(sweep)
    curve = (
        CurvePoint.model_validate(
            {"rule": sweep.rules[rule], "value": sweep.plan.values[index]}
            | {name: score[rule, index] for name, score in scores.items()}
        )
        for rule, index in np.ndindex(sweep.exact.shape[:2])
    )
    best = {
        name: float(sweep.plan.values[sweep.best(rule)]) for rule, name in enumerate(sweep.rules)
    }
    return HopfieldSweepResult(
        parameter=parameter,
        curve=tuple(curve),
        best=best if parameter == "threshold" else None,
        notes=(*notes.sweep_notes(spec, sweep), *other_notes),
    )


def sweep_csv(sweep: Sweep) -> bytes:
    rules, values = np.indices(sweep.exact.shape[:2]).reshape(2, -1)
    scores = {name: score.ravel() for name, score in _scores(sweep).items()}
    return write_csv(
        {"rule": Coded(rules, sweep.rules), "value": sweep.plan.values[values], **scores}
    )


def _scores(sweep: Sweep) -> dict[str, Floats]:
    """Summarize the trials. Each array has shape (rule, value)."""
    return {
        "exact_share": sweep.exact.mean(axis=2).round(12),
        "wrong_share": sweep.wrong.mean(axis=2).round(12),
        "exact_spread": sweep.exact.std(axis=2).round(12),
        "wrong_spread": sweep.wrong.std(axis=2).round(12),
    }
