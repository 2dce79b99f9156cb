"""Name what each run ended on."""

from dataclasses import dataclass
from typing import get_args

import numpy as np

from neuroreel_engine.hopfield.cues import CueSet
from neuroreel_engine.hopfield.patterns import PatternSet
from neuroreel_engine.hopfield.settling import Runs
from neuroreel_engine.hopfield.states import Flags, Floats, Indices, States, batches
from neuroreel_engine.specs.hopfield.results import RecallOutcome

OUTCOMES: tuple[RecallOutcome, ...] = get_args(RecallOutcome)  # the first that fits is the one


@dataclass(frozen=True)
class Verdicts:
    """Each array has one entry for each cue."""

    outcomes: Indices  # into OUTCOMES
    nearest: Indices
    targets: Indices  # what the last state is held against: the source, or else the nearest
    wrong_units: Indices

    @property
    def exact(self) -> Flags:
        exact: Flags = self.outcomes == OUTCOMES.index("exact")
        return exact

    def outcome(self, cue: int) -> RecallOutcome:
        return OUTCOMES[int(self.outcomes[cue])]

    def tally(self) -> dict[RecallOutcome, int]:
        counts = np.bincount(self.outcomes, minlength=len(OUTCOMES)).tolist()
        return {name: count for name, count in zip(OUTCOMES, counts, strict=True) if count}


def judge(patterns: PatternSet, cues: CueSet, runs: Runs) -> Verdicts:
    n_units = patterns.n_units
    verdicts = Verdicts(*np.empty((4, len(cues)), np.intp))
    for rows in batches(len(cues), patterns.count, n_units):
        states = runs.states[rows]
        overlaps, each = patterns.overlaps(states), np.arange(len(states))
        highest, nearest = overlaps.max(axis=1), overlaps.argmax(axis=1)
        stored = highest == n_units
        inverse = ~stored & (overlaps.min(axis=1) == -n_units)
        nearest[inverse] = overlaps[inverse].argmin(axis=1)
        targets = nearest if cues.sources is None else cues.sources[rows]
        agreement = overlaps[each, targets]
        blank = states.min(axis=1) == states.max(axis=1)
        fits = {
            "cycle": runs.cycled[rows],
            "step_limit": runs.unsettled[rows],
            "exact": agreement == n_units,
            "other_pattern": stored,
            "inverse": inverse,
            "blank": blank,
            "mixture": _mixtures(patterns.states, states, overlaps, ~(stored | inverse | blank)),
            "spurious": np.ones(len(states), np.bool_),
        }
        verdicts.outcomes[rows] = np.array([fits[name] for name in OUTCOMES]).argmax(axis=0)
        # Among equally near patterns, such as repeats, the source is the natural one to name.
        verdicts.nearest[rows] = np.where((agreement == highest) & ~inverse, targets, nearest)
        verdicts.targets[rows] = targets
        verdicts.wrong_units[rows] = (n_units - agreement) // 2
    return verdicts


def _mixtures(stored: States, states: States, overlaps: Floats, unnamed: Flags) -> Flags:
    """Mark the unnamed states that equal sign(±a ± b ± c) for their three nearest patterns."""
    mixed = np.zeros(len(states), np.bool_)
    if len(stored) >= 3 and unnamed.any():
        overlaps = overlaps[unnamed]
        three = np.argpartition(-np.abs(overlaps), 2, axis=1)[:, :3]
        sides = np.where(np.take_along_axis(overlaps, three, axis=1) < 0, -1, 1).astype(np.int8)
        votes = (stored[three] * sides[:, :, None]).sum(axis=1, dtype=np.int8)
        mixed[unnamed] = (votes * states[unnamed]).min(axis=1) > 0
    return mixed
