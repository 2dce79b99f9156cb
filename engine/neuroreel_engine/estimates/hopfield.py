"""How many bytes a Hopfield job needs at its peak. `count` is the number of patterns."""

from collections.abc import Iterable

from neuroreel_engine.hopfield.names import RULES_WITHOUT_WEIGHTS
from neuroreel_engine.limits import MIB


def memories_bytes(count: int, units: int, rules: Iterable[str]) -> int:
    """The patterns, as int8 and as float32, and what each rule adds to them."""
    return 5 * count * units + sum(_rule_bytes(rule, count, units) for rule in set(rules))


def continuous_bytes(count: int, units: int, cues: int, similarity: str | None) -> int:
    """What real values add: two more copies of the patterns, and three of the cues."""
    return (16 if similarity == "dot" else 8) * count * units + 12 * cues * units


def full_weights_bytes(units: int, n_rules: int) -> int:
    """W under each rule, twice over, and what it takes to damage it or to write it."""
    return (24 * n_rules + 8) * units**2


def batch_bytes(count: int, units: int, cues: int) -> int:
    """The fields and overlaps of the cues that are updated together."""
    return 32 * min(2**23, max(count, cues) * max(count, units))


def drawing_bytes(width: int, height: int) -> int:
    return 32 * width * height + 32 * MIB


def memory_file_bytes(count: int, units: int) -> int:
    """`memory.npz`, while it is written."""
    return 3 * count * units


def recall_bytes(cues: int, units: int, max_steps: int, writes_csv: bool) -> int:
    """Each cue, its last state and their file, and its curves as numbers and perhaps as text."""
    per_step = 160 if writes_csv else 16
    return cues * (4 * units + per_step * (max_steps + 1))


def sweep_bytes(cues: int, units: int, n_rules: int, n_points: int, trials: int) -> int:
    """Each rule's runs in two batches, and at every point the scores and a few states."""
    batch = max(cues * units, 4 * MIB)
    per_point = (2 * n_rules + 1) * units + 32 * n_rules * trials
    return 4 * (n_rules + 1) * batch + n_points * per_point


def _rule_bytes(rule: str, count: int, units: int) -> int:
    cells, rank = count * units, min(count, units)
    if rule in RULES_WITHOUT_WEIGHTS or (rule == "auto" and 8 * count > units):
        return 0
    if rule == "storkey":
        return 64 * cells if 4 * count <= units else 48 * units**2
    if rule in ("projection", "auto"):
        return 16 * cells + 32 * rank**2
    return 16 * cells + (12 * units**2 if 2 * count > units else 0)
