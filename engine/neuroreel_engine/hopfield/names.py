"""The names of the rules, updates and outcomes. Specs use them too, so nothing is imported here."""

from typing import Literal

Rule = Literal["hebb", "centered_hebb", "storkey", "projection", "dense", "exponential"]
RuleChoice = Literal["auto", Rule]
RULES_WITHOUT_WEIGHTS = ("dense", "exponential")
DEFAULT_POWER = 3  # of the dense rule

Update = Literal["sync", "async"]
Side = Literal["bottom", "top", "left", "right"]
Parameter = Literal["noise", "threshold", "temperature", "load", "damage"]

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
