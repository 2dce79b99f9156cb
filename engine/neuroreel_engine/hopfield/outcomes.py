"""Name how each recall ended."""

from dataclasses import dataclass
from typing import get_args

import numpy as np

from neuroreel_engine.arrays import Flags, Floats, Indices, evenly_spaced
from neuroreel_engine.hopfield.cues import CueSet
from neuroreel_engine.hopfield.kernels import count_agreement
from neuroreel_engine.hopfield.names import Outcome
from neuroreel_engine.hopfield.patterns import PatternSet
from neuroreel_engine.hopfield.settling import Runs
from neuroreel_engine.hopfield.states import States, batches, signs

OUTCOMES: tuple[Outcome, ...] = get_args(Outcome)
SUCCESSES: tuple[Outcome, ...] = ("exact", "retrieved")


@dataclass(frozen=True)
class Outcomes:
    """Each array has one entry for each cue."""

    codes: Indices  # into OUTCOMES
    nearest: Indices
    targets: Indices  # the pattern to compare with: the source, or else the nearest
    wrong_units: Indices
    overlaps: Floats  # of the last state with the target, from −1 to 1

    def __len__(self) -> int:
        return len(self.codes)

    @property
    def exact(self) -> Flags:
        exact: Flags = self.codes == OUTCOMES.index("exact")
        return exact

    @property
    def retrieved(self) -> Flags:
        """Mark the runs that ended on their target, or close to it."""
        return np.isin(self.codes, [OUTCOMES.index(name) for name in SUCCESSES])

    def name(self, cue: int) -> Outcome:
        return OUTCOMES[int(self.codes[cue])]

    def counts(self) -> dict[Outcome, int]:
        counts = np.bincount(self.codes, minlength=len(OUTCOMES)).tolist()
        return {name: count for name, count in zip(OUTCOMES, counts, strict=True) if count}

    def sample(self, count: int) -> Indices:
        """Choose successes and failures in proportion, but at least one of each, and a mixture."""
        succeeded, failed = np.flatnonzero(self.retrieved), np.flatnonzero(~self.retrieved)
        count = min(count, len(self))
        failures = round(count * len(failed) / len(self))
        if count > 1 and len(succeeded) and len(failed):
            failures = min(max(failures, 1), count - 1)
        failed = failed[evenly_spaced(len(failed), failures)]
        mixed = self.codes == OUTCOMES.index("mixture")
        if mixed.any() and not mixed[failed].any():
            failed[-1:] = mixed.argmax()
        succeeded = succeeded[evenly_spaced(len(succeeded), count - failures)]
        return np.sort(np.concatenate([succeeded, failed]))


def classify(patterns: PatternSet, cues: CueSet, runs: Runs) -> Outcomes:
    n_units, all_on = patterns.n_units, np.ones_like(patterns.states[:1])
    codes, nearest, targets, wrong = np.empty((4, len(cues)), np.intp)
    outcomes = Outcomes(codes, nearest, targets, wrong, np.empty(len(cues)))
    for rows in batches(len(cues), patterns.count, n_units):
        states = runs.results[rows]
        overlaps, each = patterns.overlaps(states), np.arange(len(states))
        nearest, farthest = overlaps.argmax(axis=1), overlaps.argmin(axis=1)
        highest = overlaps[each, nearest]
        stored = highest == n_units
        inverse = ~stored & (overlaps[each, farthest] == -n_units)
        nearest[inverse] = farthest[inverse]
        targets = nearest if cues.sources is None else cues.sources[rows]
        agreement = overlaps[each, targets]
        wrong = (n_units - agreement) // 2
        # A cycle is a retrieval if both of its states are close.
        close, cycled = _close(patterns, targets, wrong + runs.swings[rows]), runs.swings[rows] > 0
        blank = abs(count_agreement(states, all_on, np.zeros_like(each))) == n_units
        fits = {
            "cycle": cycled & ~close,
            "step_limit": runs.unsettled[rows] & ~cycled,
            "exact": (agreement == n_units) & ~cycled,
            "retrieved": close,
            "other_pattern": stored,
            "inverse": inverse,
            "blank": blank,
            "mixture": _mixtures(
                patterns.states, states, overlaps, ~(stored | inverse | blank | close)
            ),
            "spurious": np.ones(len(states), np.bool_),
        }
        outcomes.codes[rows] = np.array([fits[name] for name in OUTCOMES]).argmax(axis=0)
        # Among equally near patterns, such as repeats, name the source.
        outcomes.nearest[rows] = np.where((agreement == highest) & ~inverse, targets, nearest)
        outcomes.targets[rows] = targets
        outcomes.wrong_units[rows] = wrong
    outcomes.overlaps[:] = count_agreement(runs.states, patterns.states, outcomes.targets) / n_units
    return outcomes


def parents(overlaps: Floats) -> tuple[Indices, States]:
    """Return the three patterns that each state overlaps most, and the signs of the overlaps."""
    three = np.sort(np.argpartition(-np.abs(overlaps), 2, axis=1)[:, :3])
    return three, signs(np.take_along_axis(overlaps, three, axis=1) >= 0)


def _close(patterns: PatternSet, targets: Indices, wrong: Floats) -> Flags:
    """Mark the states that are at most a tenth of the way to another pattern, or to blank."""
    close = (wrong > 0) & (10 * wrong <= patterns.n_units)
    if close.any():
        distinct, which = np.unique(targets[close], return_inverse=True)
        close[close.copy()] = 10 * wrong[close] <= patterns.clearances(distinct)[which]
    return close


def _mixtures(stored: States, states: States, overlaps: Floats, unnamed: Flags) -> Flags:
    """Mark the unnamed states that equal sign(±a ± b ± c) for their three nearest patterns."""
    mixed = np.zeros(len(states), np.bool_)
    if len(stored) >= 3 and unnamed.any():
        three, sides = parents(overlaps[unnamed])
        votes = (stored[three] * sides[:, :, None]).sum(axis=1, dtype=np.int8)
        mixed[unnamed] = (votes * states[unnamed]).min(axis=1) > 0
    return mixed
