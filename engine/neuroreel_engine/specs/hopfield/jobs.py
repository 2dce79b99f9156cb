"""The specs of `hopfield.train`, `hopfield.recall` and `hopfield.sweep`."""

import math
from collections.abc import Sequence
from typing import Annotated, Any, Literal, Self

from pydantic import Field, model_validator

from neuroreel_engine.errors import InputError
from neuroreel_engine.estimates import hopfield as estimates
from neuroreel_engine.hopfield.names import RULES_WITHOUT_WEIGHTS, Parameter, RuleChoice
from neuroreel_engine.limits import Limits
from neuroreel_engine.specs.base import Value
from neuroreel_engine.specs.hopfield.base import (
    CuedJob,
    HopfieldJob,
    RuleOrRules,
    SpecPart,
    with_weights,
)
from neuroreel_engine.specs.hopfield.cues import Copies, OwnCues
from neuroreel_engine.specs.hopfield.patterns import (
    Letters,
    Mnist,
    Patterns,
    Photos,
    RandomPatterns,
)
from neuroreel_engine.specs.hopfield.results import (
    HopfieldRecallResult,
    HopfieldSweepResult,
    HopfieldTrainResult,
)
from neuroreel_engine.specs.hopfield.settings import Over, patterns_at
from neuroreel_engine.specs.outputs import Outputs

__all__ = [
    "HopfieldRecall",
    "HopfieldRecallResult",
    "HopfieldSweep",
    "HopfieldSweepResult",
    "HopfieldTrain",
    "HopfieldTrainResult",
]

USUAL_RULES: tuple[RuleChoice, ...] = ("hebb", "projection")  # of a sweep of two-tone patterns
PATTERNS_TRIED_IN_A_MAP = 10  # of each memory, where load is one of two swept parameters


class HopfieldTrain(HopfieldJob):
    """Store patterns in a memory that later jobs can recall from."""

    kind: Literal["hopfield.train"] = "hopfield.train"
    """The kind of job."""
    patterns: Patterns = Letters()
    """What to store."""
    rule: RuleChoice = "auto"
    """How to store it. `auto` picks projection, exponential or continuous, to suit the patterns."""
    outputs: Annotated[
        tuple[str, ...],
        Outputs(
            figures=["patterns", "weights", "overlaps"],
            files=["memory.npz", "weights.npy", "patterns.json"],
        ),
    ] = ("patterns.png", "weights.png", "memory.npz")
    """The artifacts to make. A rule without weights draws the overlaps in their place."""

    @model_validator(mode="before")
    @classmethod
    def _default_outputs(cls, given: Any) -> Any:
        if isinstance(given, dict) and given.get("rule") in RULES_WITHOUT_WEIGHTS:
            return {"outputs": ("patterns.png", "overlaps.png", "memory.npz")} | given
        return given

    @model_validator(mode="after")
    def _has_weights_to_draw(self) -> Self:
        weights = any(name.startswith("weights.") for name in self.outputs)
        if weights and self.rule in RULES_WITHOUT_WEIGHTS:
            raise InputError(
                f'The rule "{self.rule}" has no weights. Ask for "overlaps.png"', "/outputs"
            )
        return self

    def needs_weights(self) -> bool:
        return self.forms_weights()

    def forms_weights(self) -> bool:
        return "weights.npy" in self.outputs


class HopfieldRecall(CuedJob):
    """Let a memory settle from each cue, and name what it settles on."""

    kind: Literal["hopfield.recall"] = "hopfield.recall"
    """The kind of job."""
    patterns: Patterns | None = Letters()
    """What to store, unless `memory` is given."""
    rule: RuleChoice | None = "auto"
    """How to store it. `auto` picks projection, exponential or continuous, to suit the patterns."""
    outputs: Annotated[
        tuple[str, ...],
        Outputs(
            animations=["recall", "landscape"],
            figures=["recall", "steps", "energy", "overlap", "errors", "landscape"],
            files=["recalls.csv", "states.npy"],
        ),
    ] = ("recall.gif", "recall.png")
    """The artifacts to make. The extension picks the format."""

    def _output_bytes(self, cues: int, units: int) -> int:
        writes_csv = "recalls.csv" in self.outputs
        return estimates.recall_bytes(cues, units, self.dynamics.max_steps, writes_csv)


def _fields(given: object) -> dict[str, Any]:
    return vars(given) if isinstance(given, Value) else given if isinstance(given, dict) else {}


def _parameters(given: dict[str, Any]) -> list[object]:
    return [_fields(given.get(name)).get("parameter") for name in ("over", "and_over")]


class HopfieldSweep(CuedJob):
    """Recall again and again while one setting or two vary, and compare rules."""

    kind: Literal["hopfield.sweep"] = "hopfield.sweep"
    """The kind of job."""
    patterns: Patterns | None = Mnist()
    """What to store, unless `memory` is given. A sweep over load takes random patterns."""
    rule: RuleOrRules | None = USUAL_RULES
    """A rule, or a list to compare. By default `memory` keeps its own; photos take continuous."""
    over: Over = Over()
    """The setting to vary. Its values replace the one in `cues` or `dynamics`."""
    and_over: Over | None = None
    """A second setting to vary. Every pair of values is tried, and drawn as a map."""
    trials: Annotated[int, Field(ge=1)] = 5
    """How many times to try each value, with fresh noise."""
    outputs: Annotated[
        tuple[str, ...],
        Outputs(animations=["sweep"], figures=["sweep", "overlap"], files=["sweep.csv"]),
    ] = ("sweep.gif", "sweep.png")
    """The artifacts to make. The extension picks the format."""

    @model_validator(mode="before")
    @classmethod
    def _load_takes_random_patterns(cls, given: Any) -> Any:
        if not isinstance(given, dict) or given.get("memory") is not None:
            return given
        if "load" not in _parameters(given):
            return given
        cues = given.get("cues", {})
        is_map = given.get("and_over")
        if is_map and isinstance(cues, dict) and not {"random", "values", "uploads"} & {*cues}:
            # Random patterns are all alike, and a map has hundreds of points.
            given = given | {"cues": {"first_patterns": PATTERNS_TRIED_IN_A_MAP} | cues}
        return {"patterns": RandomPatterns()} | given

    @model_validator(mode="before")
    @classmethod
    def _tones_choose_the_rule(cls, given: Any) -> Any:
        """Leave the rule open where the patterns may prove to have grays or colors."""
        if not isinstance(given, dict) or given.get("memory") is not None:
            return given
        if "beta" in _parameters(given) or given.get("beta") or given.get("similarity"):
            photos = {} if "load" in _parameters(given) else {"patterns": Photos(shape=(128, 128))}
            return {"rule": "continuous"} | photos | given
        patterns = _fields(given.get("patterns"))
        is_toned = patterns.get("name") == "photos" or {"uploads", "values"} & {*patterns}
        return {"rule": None} | given if is_toned else given

    @model_validator(mode="after")
    def _can_vary(self) -> Self:
        swept, cues = self.swept(), self.cues
        if self.and_over and len(swept) == 1:
            raise InputError(
                f'"over" already varies the {self.over.parameter}. Choose another parameter',
                "/and_over/parameter",
            )
        if "noise" in swept and not (isinstance(cues, Copies) and cues.flips is None):
            raise InputError(
                'A sweep over noise makes its own noisy cues. Leave "cues" out, or vary another '
                'setting in "over"',
                "/cues",
            )
        if "load" in swept and not isinstance(self.patterns, RandomPatterns):
            raise InputError(
                'A sweep over load draws fresh random patterns. Give "patterns" the name "random"',
                "/patterns" if self.patterns else "/memory",
            )
        if "load" in swept and isinstance(cues, OwnCues):
            raise InputError(
                "A sweep over load draws fresh random patterns, which your own cues would not "
                'resemble. Use "noise" or "hide"',
                "/cues",
            )
        return self

    def swept(self) -> dict[Parameter, Over]:
        return {over.parameter: over for over in (self.over, self.and_over) if over}

    def usual_rules(self) -> list[RuleChoice]:
        return self.rules() or list(USUAL_RULES)

    def _continuous_settings(self) -> list[tuple[object, SpecPart]]:
        over_beta = "beta" in self.swept(), SpecPart("a sweep over β", "/over/parameter")
        return [over_beta, *super()._continuous_settings()]

    def _two_tone_settings(self) -> list[tuple[object, SpecPart]]:
        overs = {"/over": self.over, "/and_over": self.and_over}
        return super()._two_tone_settings() + [
            (True, SpecPart(f"a sweep over {over.parameter}", f"{pointer}/parameter"))
            for pointer, over in overs.items()
            if over and over.parameter not in ("noise", "beta")
        ]

    def needs_weights(self) -> bool:
        return super().needs_weights() or bool(self.swept().keys() - {"noise", "load", "beta"})

    def forms_weights(self) -> bool:
        return super().forms_weights() or "damage" in self.swept()

    def check_limits(self, limits: Limits) -> None:
        limits.enforce("max_trials", self.trials, "/trials")
        limits.enforce("max_sweep_values", self.over.count(), "/over")
        if self.and_over:
            limits.enforce("max_sweep_values", self.and_over.count(), "/and_over")
            limits.enforce("max_sweep_points", self._points(), "/and_over")
        super().check_limits(limits)

    def check_size(
        self, limits: Limits, count: int, units: int, rules: Sequence[str], cues: int = 0
    ) -> None:
        if loads := self.swept().get("load"):
            count = patterns_at(loads.extremes()[1], units)
            rules = with_weights(rules)  # which `auto` takes at the lower loads
        super().check_size(limits, count, units, rules, cues)

    def _points(self) -> int:
        return math.prod(over.count() for over in self.swept().values())

    def _output_bytes(self, cues: int, units: int) -> int:
        n_rules = len(self.rules()) or 1
        return estimates.sweep_bytes(cues, units, n_rules, self._points(), self.trials)

    def _repeats(self) -> int:
        # Trials run side by side, except over load, where each has a memory of its own.
        return 1 if "load" in self.swept() else self.trials
