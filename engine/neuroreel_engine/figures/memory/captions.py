"""How rules, settings, outcomes and numbers are written in pictures."""

from collections.abc import Collection

from neuroreel_engine.hopfield.continuous.pictures import PictureSet
from neuroreel_engine.hopfield.names import Outcome, RuleChoice, Similarity
from neuroreel_engine.hopfield.outcomes import SUCCESSES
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
    "continuous": "Continuous",
}
_SHORT_OUTCOMES = {"step_limit": "unsettled", "other_pattern": "another"}


def outcome_word(outcome: Outcome) -> str:
    return _SHORT_OUTCOMES.get(outcome, outcome)


def outcome_wordings(outcome: Outcome, nearest: str, target: str, known: bool) -> list[str]:
    """List wordings from long to short. Where the pattern that came back is news, name that."""
    if outcome == "other_pattern":
        return [f"{nearest}, not {target}", f"got {nearest}", outcome_word(outcome)]
    if outcome in SUCCESSES and not known:
        on = "on" if outcome == "exact" else "near"
        return [f"settled {on} {nearest}", f"{on} {nearest}"]
    return [outcome_word(outcome)]


def score_fact(exact: int, retrieved: int, total: int, known: bool, thermal: bool = False) -> str:
    share = f"{retrieved:,} of {total:,}"
    if not known:
        return f"{share} ended on {'or near ' * (retrieved > exact)}a pattern"
    if retrieved == exact > 0 and not thermal:
        return f"{share} recalled exactly"
    return f"{share} retrieved" + f", {exact:,} exactly" * (retrieved > exact)


def cue_facts(spec: CuedJob, flipped: str = "flip") -> dict[str, str]:
    cues, facts = spec.cues, {}
    if isinstance(cues, RandomCues):
        facts["cues"] = "random starts"
    if isinstance(cues, HiddenCues):
        facts["cues"] = "masked" if isinstance(cues.hide, Mask) else f"{cues.hide} hidden"
    if isinstance(cues, Copies):
        noise = f"{number(100 * cues.noise)}% noise" if cues.noise else "no noise"
        facts["noise"] = counted(cues.flips, flipped) if cues.flips else noise
    return facts


def setting_facts(
    spec: CuedJob, patterns: PatternSet | PictureSet, swept: Collection[str] = ()
) -> list[str]:
    """State the size, and each setting that is not swept."""
    dynamics, size = spec.dynamics, counted(patterns.n_units, "unit")
    if isinstance(patterns, PictureSet):
        facts = {"size": counted(patterns.count, "picture")} | cue_facts(spec, "random pixel")
    else:
        stored = size if "load" in swept else f"{counted(patterns.count, 'pattern')} of {size}"
        facts = {"size": stored, **cue_facts(spec)}
        facts["temperature"] = f"T = {number(dynamics.temperature)}"
    if dynamics.threshold:
        facts["threshold"] = f"θ = {number(dynamics.threshold)}"
    if dynamics.damage:
        facts["damage"] = f"{number(100 * dynamics.damage)}% of weights cut"
    return [fact for name, fact in facts.items() if name not in swept]


def continuous_facts(similarity: Similarity, beta: float | None) -> list[str]:
    return [f"{similarity} similarity", f"β = {number(beta)}" if beta else ""]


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
