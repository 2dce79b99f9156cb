"""Which patterns a memory holds, which are too alike, and whether another rule would hold more."""

from collections.abc import Collection
from dataclasses import dataclass

import numpy as np

from neuroreel_engine.arrays import Flags
from neuroreel_engine.hopfield.memory import Memory, store
from neuroreel_engine.hopfield.names import Rule
from neuroreel_engine.hopfield.patterns import PatternSet
from neuroreel_engine.hopfield.recall import Recalls
from neuroreel_engine.progress import Progress, no_progress, progress_between

CHEAP_CHECK = 2**33  # multiplications
ALIKE = 0.95  # the share of units in which two patterns agree, if they count as alike
MOST_COMPARED = 2000  # patterns; the cost of comparing grows with the square of their number


@dataclass(frozen=True)
class Stability:
    stable: Flags  # (n_patterns,)
    better_rule: Rule | None = None
    better_count: int = 0  # how many patterns that rule keeps stable
    only_in_sync: int = 0  # stable patterns that `async` changes, as no unit then votes for itself


def check_stability(
    memory: Memory, progress: Progress = no_progress, updates: Collection[str] = ("sync", "async")
) -> Stability:
    """`updates` are those that the memory may be run with."""
    stable = memory.stable(progress_between(progress, 0, 0.5))
    if memory.rule == "exponential" and "async" in updates:
        held = memory.without_own_votes().stable(progress_between(progress, 0.5, 1))
        return Stability(stable, only_in_sync=int((stable & ~held).sum()))
    if stable.all() or memory.rule == "exponential" or memory.damage:
        return Stability(stable)
    # A second set of weights would double the bytes of a large job. The exponential rule has none.
    patterns = memory.patterns
    other = store(patterns, "auto" if patterns.states.size <= 2**21 else "exponential")
    tried = other if "sync" in updates else other.without_own_votes()
    count = int(tried.stable(progress_between(progress, 0.5, 1)).sum())
    return Stability(stable, other.rule, count) if count > stable.sum() else Stability(stable)


def check_after_failure(recalls: Recalls, progress: Progress = no_progress) -> Stability | None:
    """Check a memory that failed on a cue, unless that would take far longer than the recall."""
    patterns = recalls.memory.patterns
    updates = len(recalls.cues) + recalls.runs.steps.sum()
    affordable = patterns.count <= max(updates, CHEAP_CHECK // patterns.states.size)
    failed = not recalls.outcomes.retrieved.all()
    update = recalls.conditions.dynamics.update
    return check_stability(recalls.memory, progress, [update]) if failed and affordable else None


def alike_pairs(patterns: PatternSet, most: int) -> list[tuple[int, int, int]]:
    """Return the closest pairs first: two positions, and in how many units they differ."""
    differing = (patterns.n_units - patterns.likeness(slice(MOST_COMPARED))) / 2
    first, second = np.nonzero(np.triu(differing <= (1 - ALIKE) * patterns.n_units, 1))
    closest = np.argsort(differing[first, second], kind="stable")[:most]
    pairs = zip(first[closest].tolist(), second[closest].tolist(), strict=True)
    return [(a, b, int(differing[a, b])) for a, b in pairs]
