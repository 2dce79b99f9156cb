"""Which patterns a memory holds, and whether another rule would hold more."""

from dataclasses import dataclass

from neuroreel_engine.hopfield.memory import Memory, store
from neuroreel_engine.hopfield.recalling import Recalled
from neuroreel_engine.hopfield.rules import Tick
from neuroreel_engine.hopfield.states import Flags
from neuroreel_engine.specs.hopfield.settings import Rule

MOMENTS_WORK = 2**33  # multiplications


@dataclass(frozen=True)
class Checkup:
    memory: Memory
    stable: Flags  # (n_patterns,)
    better_rule: Rule | None = None
    better_count: int = 0  # of the patterns that it keeps stable


def examine(memory: Memory, tick: Tick) -> Checkup:
    stable = memory.stable(lambda done: tick(done / 2))
    if stable.all() or memory.rule == "exponential":
        return Checkup(memory, stable)
    # A second set of weights would double a large job's memory; the exponential rule has none.
    patterns = memory.patterns
    other = store(patterns, "auto" if patterns.states.size <= 2**21 else "exponential")
    count = int(other.stable(lambda done: tick((1 + done) / 2)).sum())
    if count > stable.sum():
        return Checkup(memory, stable, other.rule, count)
    return Checkup(memory, stable)


def examine_failure(recalled: Recalled, tick: Tick) -> Checkup | None:
    """Examine a memory that failed a cue, unless that would take far longer than the recall."""
    patterns = recalled.memory.patterns
    updates = len(recalled.cues) + recalled.runs.steps.sum()
    affordable = patterns.count <= max(updates, MOMENTS_WORK // patterns.states.size)
    failed = not recalled.verdicts.exact.all()
    return examine(recalled.memory, tick) if failed and affordable else None
