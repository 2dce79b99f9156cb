"""The names of the rules, updates and outcomes. Specs use them too, so nothing is imported here."""

from typing import Literal

TwoToneRule = Literal["hebb", "centered_hebb", "storkey", "projection", "dense", "exponential"]
Rule = Literal[TwoToneRule, "continuous"]
RuleChoice = Literal["auto", Rule]
RULES_WITHOUT_WEIGHTS = ("dense", "exponential", "continuous")
DEFAULT_POWER = 3  # of the dense rule

Similarity = Literal["robust", "dot"]  # of the continuous rule
Tones = Literal["two", "gray", "color"]

Update = Literal["sync", "async"]
Side = Literal["bottom", "top", "left", "right"]
Parameter = Literal["noise", "threshold", "temperature", "load", "damage", "beta"]

# A recall gets the first outcome that fits it.
Outcome = Literal[
    "cycle",
    "step_limit",
    "exact",
    "retrieved",
    "other_pattern",
    "inverse",
    "blank",
    "mixture",
    "spurious",
]
