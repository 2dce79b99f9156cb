"""How rules, outcomes and numbers are written in pictures."""

from neuroreel_engine.hopfield.names import Outcome, RuleChoice

RULE_NAMES: dict[RuleChoice, str] = {
    "auto": "Automatic",
    "hebb": "Hebb",
    "centered_hebb": "Centered Hebb",
    "storkey": "Storkey",
    "projection": "Projection",
    "dense": "Dense",
    "exponential": "Exponential",
}
_SHORT_OUTCOMES = {"step_limit": "unsettled", "other_pattern": "another"}


def outcome_word(outcome: Outcome) -> str:
    return _SHORT_OUTCOMES.get(outcome, outcome)


def step_name(step: int) -> str:
    return f"Step {step}" if step else "Cue"


def number(value: float) -> str:
    """Write a value in about four digits."""
    size = abs(value)
    if 1e6 <= size < 1e15:
        scale, suffix = next(
            unit for unit in ((1e12, "T"), (1e9, "G"), (1e6, "M")) if size >= unit[0]
        )
        text = f"{value / scale:.4g}{suffix}"
    else:
        text = f"{value:,.0f}" if 1000 <= size < 1e6 else f"{value:.4g}"
    return text.replace("-", "−")
