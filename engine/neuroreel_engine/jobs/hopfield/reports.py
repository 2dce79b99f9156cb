"""Each job's result, and its tables."""

from collections.abc import Sequence

import numpy as np

from neuroreel_engine.hopfield.outcomes import OUTCOMES
from neuroreel_engine.hopfield.recalling import Recalled
from neuroreel_engine.hopfield.rules import Tick
from neuroreel_engine.hopfield.stability import Checkup
from neuroreel_engine.hopfield.states import Floats
from neuroreel_engine.hopfield.sweeping import Sweep
from neuroreel_engine.jobs.csv_output import Coded, write_csv
from neuroreel_engine.jobs.hopfield import notes
from neuroreel_engine.specs.hopfield.results import (
    LISTED,
    CurvePoint,
    HopfieldRecallResult,
    HopfieldSweepResult,
    HopfieldTrainResult,
    Recall,
)


def train_result(checkup: Checkup, remarks: Sequence[str]) -> HopfieldTrainResult:
    memory, patterns = checkup.memory, checkup.memory.patterns
    alike = notes.alike_pairs(patterns)
    return HopfieldTrainResult(
        rule=memory.rule,
        count=patterns.count,
        units=patterns.n_units,
        shape=patterns.shape,
        labels=tuple(patterns.labels[:LISTED]),
        stable=int(checkup.stable.sum()),
        unstable=np.flatnonzero(~checkup.stable)[:LISTED].tolist(),
        alike=tuple(alike),
        better_rule=checkup.better_rule,
        notes=(
            *notes.storage_notes(checkup),
            *notes.likeness_notes(patterns, alike),
            *remarks,
        ),
    )


def recall_result(
    recalled: Recalled, checkup: Checkup | None, remarks: Sequence[str]
) -> HopfieldRecallResult:
    verdicts, runs, sources = recalled.verdicts, recalled.runs, recalled.cues.sources
    recalls = (
        Recall(
            outcome=verdicts.outcome(cue),
            source=None if sources is None else int(sources[cue]),
            nearest=int(verdicts.nearest[cue]),
            wrong_units=int(verdicts.wrong_units[cue]),
            steps=int(runs.steps[cue]),
            energy=runs.energy(cue).tolist(),
        )
        for cue in range(min(len(recalled.cues), LISTED))
    )
    return HopfieldRecallResult(
        rule=recalled.memory.rule,
        cues=len(recalled.cues),
        exact=int(verdicts.exact.sum()),
        outcomes=verdicts.tally(),
        recalls=tuple(recalls),
        notes=(
            *notes.recall_notes(recalled, checkup),
            *remarks,
        ),
    )


def recalls_csv(recalled: Recalled, tick: Tick) -> bytes:
    verdicts, runs, cues = recalled.verdicts, recalled.runs, recalled.cues
    patterns, each = recalled.memory.patterns, np.arange(len(cues))
    energies = []
    for cue in range(len(cues)):
        tick(cue / len(cues))
        energies.append(str(runs.energy(cue).tolist()))
    return write_csv(
        {
            "cue": each,
            "label": [cues.label(cue, patterns) for cue in range(len(cues))],
            "source": np.full(len(cues), np.nan) if cues.sources is None else cues.sources,
            "outcome": Coded(verdicts.outcomes, OUTCOMES),
            "nearest": verdicts.nearest,
            "nearest_label": Coded(verdicts.nearest, patterns.labels),
            "wrong_units": verdicts.wrong_units,
            "steps": runs.steps,
            "first_energy": runs.energies[0],
            "last_energy": runs.energies[runs.steps, each],
            "energy": energies,
        }
    )


def sweep_result(sweep: Sweep, remarks: Sequence[str]) -> HopfieldSweepResult:
    parameter, scores = sweep.spec.over.parameter, _scores(sweep)
    curve = (
        CurvePoint.model_validate(
            {"rule": sweep.rules[rule], "value": sweep.values[index]}
            | {name: score[rule, index] for name, score in scores.items()}
        )
        for rule, index in np.ndindex(sweep.exact.shape[:2])
    )
    best = {name: float(sweep.values[sweep.best(rule)]) for rule, name in enumerate(sweep.rules)}
    return HopfieldSweepResult(
        parameter=parameter,
        curve=tuple(curve),
        best=best if parameter == "threshold" else None,
        notes=(*notes.sweep_notes(sweep), *remarks),
    )


def sweep_csv(sweep: Sweep) -> bytes:
    rules, values = np.indices(sweep.exact.shape[:2]).reshape(2, -1)
    scores = {name: score.ravel() for name, score in _scores(sweep).items()}
    return write_csv({"rule": Coded(rules, sweep.rules), "value": sweep.values[values], **scores})


def _scores(sweep: Sweep) -> dict[str, Floats]:
    """Summarize the trials. Each array has shape (rule, value)."""
    return {
        "exact_share": sweep.exact.mean(axis=2).round(12),
        "wrong_share": sweep.wrong.mean(axis=2).round(12),
        "exact_spread": sweep.exact.std(axis=2).round(12),
        "wrong_spread": sweep.wrong.std(axis=2).round(12),
    }
