"""How rules, settings, outcomes and numbers are written in pictures."""

from collections.abc import Collection

from neuroreel_engine.hopfield.names import Outcome, RuleChoice
from neuroreel_engine.hopfield.patterns import PatternSet
from neuroreel_engine.phrases import counted
from neuroreel_engine.specs.hopfield.base import CuedJob
from neuroreel_engine.specs.hopfield.cues import Copies, HiddenCues, Mask, RandomCues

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


def setting_facts(spec: CuedJob, patterns: PatternSet, swept: Collection[str] = ()) -> list[str]:
    """State the size, and each setting that is not swept."""
    cues, dynamics, size = spec.cues, spec.dynamics, counted(patterns.n_units, "unit")
    facts = {"size": size if "load" in swept else f"{counted(patterns.count, 'pattern')} of {size}"}
    if isinstance(cues, RandomCues):
        facts["cues"] = "random starts"
    if isinstance(cues, HiddenCues):
        facts["cues"] = "masked" if isinstance(cues.hide, Mask) else f"{cues.hide} hidden"
    if isinstance(cues, Copies):
        noise = f"{number(100 * cues.noise)}% noise" if cues.noise else "no noise"
        facts["noise"] = counted(cues.flips, "flip") if cues.flips else noise
    facts["temperature"] = f"T = {number(dynamics.temperature)}"
    if dynamics.threshold:
        facts["threshold"] = f"θ = {number(dynamics.threshold)}"
    if dynamics.damage:
        facts["damage"] = f"{number(100 * dynamics.damage)}% of weights cut"
    return [fact for name, fact in facts.items() if name not in swept]


def update_fact(update: str) -> str:
    return "one unit at a time" if update == "async" else "all units at once"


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
