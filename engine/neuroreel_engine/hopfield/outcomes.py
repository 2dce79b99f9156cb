"""Name how each recall ended."""

from dataclasses import dataclass
from typing import get_args

import numpy as np

from neuroreel_engine.arrays import Floats, Indices
from neuroreel_engine.hopfield.cues import CueSet
from neuroreel_engine.hopfield.names import Outcome
from neuroreel_engine.hopfield.patterns import PatternSet
from neuroreel_engine.hopfield.settling import Runs
from neuroreel_engine.hopfield.states import Flags, States, batches

OUTCOMES: tuple[Outcome, ...] = get_args(Outcome)


@dataclass(frozen=True)
class Outcomes:
    """Each array has one entry for each cue."""

    codes: Indices  # into OUTCOMES
    nearest: Indices
    targets: Indices  # the pattern to compare with: the source, or else the nearest
    wrong_units: Indices

    @property
    def exact(self) -> Flags:
        exact: Flags = self.codes == OUTCOMES.index("exact")
        return exact

    def name(self, cue: int) -> Outcome:
        return OUTCOMES[int(self.codes[cue])]

    def counts(self) -> dict[Outcome, int]:
        counts = np.bincount(self.codes, minlength=len(OUTCOMES)).tolist()
        return {name: count for name, count in zip(OUTCOMES, counts, strict=True) if count}


def classify(patterns: PatternSet, cues: CueSet, runs: Runs) -> Outcomes:
    n_units = patterns.n_units
    outcomes = Outcomes(*np.empty((4, len(cues)), np.intp))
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
        outcomes.codes[rows] = np.array([fits[name] for name in OUTCOMES]).argmax(axis=0)
        # Among equally near patterns, such as repeats, name the source.
        outcomes.nearest[rows] = np.where((agreement == highest) & ~inverse, targets, nearest)
        outcomes.targets[rows] = targets
        outcomes.wrong_units[rows] = (n_units - agreement) // 2
    return outcomes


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
