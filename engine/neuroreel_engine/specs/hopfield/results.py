"""What the Hopfield jobs report. A field has a default if the first release did not store it."""

from neuroreel_engine.hopfield.names import Outcome, Rule, RuleChoice, Similarity, Tones
from neuroreel_engine.specs.base import Value

LISTED = 100  # patterns or cues that a result lists one by one
LISTED_PAIRS = 10


class AlikePair(Value):
    patterns: tuple[int, int]
    """The positions of two stored patterns, from 0."""
    differing_units: int
    """How many units they differ in."""


class MemoryFacts(Value):
    tones: Tones = "two"
    """The tones that the patterns were stored in."""
    beta: float | None = None
    """The β that the continuous rule used."""
    similarity: Similarity | None = None
    """The similarity that the continuous rule used."""


class HopfieldTrainResult(MemoryFacts):
    rule: Rule
    """The rule that was used."""
    count: int
    """How many patterns are stored."""
    units: int
    """How many units each has. A color pixel is three."""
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


class Parent(Value):
    pattern: int
    """The position of a stored pattern, from 0."""
    sign: int
    """1, or -1 where the pattern's negative is meant."""


class Weight(Value):
    pattern: int
    """The position of a stored pattern, from 0."""
    label: str
    """Its name."""
    weight: float
    """Its share of the last state."""


class Recall(Value):
    outcome: Outcome
    """How the run ended."""
    source: int | None
    """The position of the stored pattern that the cue should bring back, if that is known."""
    nearest: int
    """The stored pattern closest to the last state; for `inverse`, the one that it negates."""
    wrong_units: int
    """How many units differ from the source, or from the nearest pattern if there is none."""
    steps: int
    """How many steps were taken, not counting one that changed nothing."""
    energy: tuple[float, ...]
    """The energy of the cue, and then after each step."""
    overlap: tuple[float, ...] = ()
    """The overlap with the source, or else the nearest pattern: the cue's, then each step's."""
    source_label: str | None = None
    """The name of the pattern at `source`."""
    nearest_label: str | None = None
    """The name of the pattern at `nearest`."""
    parents: tuple[Parent, ...] = ()
    """For a `mixture`, the three patterns whose majority it is."""
    weights: tuple[Weight, ...] = ()
    """Under the continuous rule, up to five patterns that the last state is blended from."""


class HopfieldRecallResult(MemoryFacts):
    rule: Rule
    """The rule that was used."""
    cues: int
    """How many cues were tried."""
    exact: int
    """How many of them ended exactly on their source or, if they have none, on any pattern."""
    retrieved: int | None = None
    """How many ended `exact` or `retrieved`."""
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
    retrieved_share: float | None = None
    """The share of cues that ended `exact` or `retrieved`."""
    overlap: float | None = None
    """The mean overlap of the last states with their sources, from -1 to 1."""
    retrieved_spread: float | None = None
    """The standard deviation of `retrieved_share` over the trials."""
    overlap_spread: float | None = None
    """The standard deviation of `overlap` over the trials."""
    and_value: float | None = None
    """The value of the second swept setting, if there is one."""


class HopfieldSweepResult(Value):
    parameter: str
    """The setting that was varied."""
    and_parameter: str | None = None
    """The second setting that was varied, if there is one."""
    curve: tuple[CurvePoint, ...]
    """One point for each rule and value, or pair of values."""
    best: dict[RuleChoice, float] | None
    """For thresholds, each rule's value with the lowest `wrong_share`; of equals, the middle."""
    notes: tuple[str, ...]
    """What is worth knowing about this sweep."""
    tones: Tones = "two"
    """The tones that the patterns were stored in."""
