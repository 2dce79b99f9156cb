"""What the Hopfield jobs report."""

from neuroreel_engine.hopfield.names import Outcome, Rule, RuleChoice
from neuroreel_engine.specs.base import Value

LISTED = 100  # patterns or cues that a result lists one by one
LISTED_PAIRS = 10


class AlikePair(Value):
    patterns: tuple[int, int]
    """The positions of two stored patterns, from 0."""
    differing_units: int
    """How many units they differ in."""


class HopfieldTrainResult(Value):
    rule: Rule
    """The rule that was used."""
    count: int
    """How many patterns are stored."""
    units: int
    """How many units each has."""
    shape: tuple[int, int]
    """Their height and width."""
    labels: tuple[str, ...]
    """The names of the first 100 patterns."""
    stable: int
    """How many patterns are fixed points."""
    unstable: tuple[int, ...]
    """The positions of the first 100 patterns that are not."""
    alike: tuple[AlikePair, ...]
    """Up to ten pairs that agree in at least 95% of their units, closest first."""
    better_rule: Rule | None
    """A rule that keeps more of the patterns stable, if one was found."""
    notes: tuple[str, ...]
    """What is worth knowing about this memory."""


class Recall(Value):
    outcome: Outcome
    """How the run ended."""
    source: int | None
    """The position of the stored pattern that the cue was made from, if that is known."""
    nearest: int
    """The stored pattern closest to the last state; for `inverse`, the one that it negates."""
    wrong_units: int
    """How many units differ from the source, or from the nearest pattern if there is none."""
    steps: int
    """How many steps were taken, not counting one that changed nothing."""
    energy: tuple[float, ...]
    """The energy of the cue, and then after each step."""


class HopfieldRecallResult(Value):
    rule: Rule
    """The rule that was used."""
    cues: int
    """How many cues were tried."""
    exact: int
    """How many of them were recalled exactly."""
    outcomes: dict[Outcome, int]
    """How many cues ended in each way."""
    recalls: tuple[Recall, ...]
    """The first 100 cues, one by one."""
    notes: tuple[str, ...]
    """Why cues failed, and what to try."""


class CurvePoint(Value):
    rule: RuleChoice
    """The rule that was used. Over load, `auto` chooses afresh for each memory."""
    value: float
    """The value of the swept setting."""
    exact_share: float
    """The share of cues recalled exactly."""
    wrong_share: float
    """The share of units that ended wrong."""
    exact_spread: float
    """The standard deviation of `exact_share` over the trials."""
    wrong_spread: float
    """The standard deviation of `wrong_share` over the trials."""


class HopfieldSweepResult(Value):
    parameter: str
    """The setting that was varied."""
    curve: tuple[CurvePoint, ...]
    """One point for each rule and value."""
    best: dict[RuleChoice, float] | None
    """For thresholds, each rule's value with the lowest `wrong_share`; of equals, the middle."""
    notes: tuple[str, ...]
    """What is worth knowing about this sweep."""
