"""The specs of `hopfield.train`, `hopfield.recall` and `hopfield.sweep`."""

from collections.abc import Sequence
from typing import Annotated, Any, Literal, Self

from pydantic import Field, model_validator

from neuroreel_engine.errors import InputError
from neuroreel_engine.estimates import hopfield as estimates
from neuroreel_engine.hopfield.names import RULES_WITHOUT_WEIGHTS, RuleChoice
from neuroreel_engine.limits import Limits
from neuroreel_engine.specs.hopfield.base import CuedJob, HopfieldJob, RuleOrRules, with_weights
from neuroreel_engine.specs.hopfield.patterns import (
    CuePictures,
    CueValues,
    Letters,
    Mnist,
    NoisyCues,
    Patterns,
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


class HopfieldTrain(HopfieldJob):
    """Store patterns in a memory that later jobs can recall from."""

    kind: Literal["hopfield.train"] = "hopfield.train"
    """The kind of job."""
    patterns: Patterns = Letters()
    """What to store."""
    rule: RuleChoice = "auto"
    """How to store it. `auto` picks projection or exponential, whichever suits the patterns."""
    outputs: Annotated[
        tuple[str, ...], Outputs(figures=["patterns", "weights", "overlaps"], files=["memory.npz"])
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
                f'The rule "{self.rule}" has no weights to draw. Ask for "overlaps.png"', "/outputs"
            )
        return self


class HopfieldRecall(CuedJob):
    """Let a memory settle from each cue, and name what it settles on."""

    kind: Literal["hopfield.recall"] = "hopfield.recall"
    """The kind of job."""
    patterns: Patterns | None = Letters()
    """What to store, unless `memory` is given."""
    rule: RuleChoice | None = "auto"
    """How to store it. `auto` picks projection or exponential, whichever suits the patterns."""
    outputs: Annotated[
        tuple[str, ...],
        Outputs(
            animations=["recall"],
            figures=["recall", "steps", "energy"],
            files=["recalls.csv", "states.npy"],
        ),
    ] = ("recall.gif", "recall.png")
    """The artifacts to make. The extension picks the format."""

    def _output_bytes(self, cues: int, units: int) -> int:
        writes_csv = "recalls.csv" in self.outputs
        return estimates.recall_bytes(cues, units, self.dynamics.max_steps, writes_csv)


class HopfieldSweep(CuedJob):
    """Recall again and again while one setting varies, and compare rules."""

    kind: Literal["hopfield.sweep"] = "hopfield.sweep"
    """The kind of job."""
    patterns: Patterns | None = Mnist()
    """What to store, unless `memory` is given. A sweep over load takes random patterns."""
    rule: RuleOrRules | None = ("hebb", "projection")
    """A rule, or a list of rules to compare."""
    over: Over = Over()
    """The setting to vary. Its values replace the one in `cues` or `dynamics`."""
    trials: Annotated[int, Field(ge=1)] = 5
    """How many times to try each value, with fresh noise."""
    outputs: Annotated[
        tuple[str, ...], Outputs(animations=["sweep"], figures=["sweep"], files=["sweep.csv"])
    ] = ("sweep.gif", "sweep.png")
    """The artifacts to make. The extension picks the format."""

    @model_validator(mode="before")
    @classmethod
    def _load_takes_random_patterns(cls, given: Any) -> Any:
        if not isinstance(given, dict) or given.get("memory") is not None:
            return given
        over = vars(over) if isinstance(over := given.get("over"), Over) else over
        load = isinstance(over, dict) and over.get("parameter") == "load"
        return {"patterns": RandomPatterns()} | given if load else given

    @model_validator(mode="after")
    def _can_vary(self) -> Self:
        if self.over.parameter == "noise" and not isinstance(self.cues, NoisyCues):
            raise InputError(
                'A sweep over noise makes its own noisy cues. Leave "cues" out, or vary another '
                'setting in "over"',
                "/cues",
            )
        if self.over.parameter == "load" and not isinstance(self.patterns, RandomPatterns):
            raise InputError(
                'A sweep over load draws fresh random patterns. Give "patterns" the name "random"',
                "/patterns" if self.patterns else "/memory",
            )
        if self.over.parameter == "load" and isinstance(self.cues, CueValues | CuePictures):
            raise InputError(
                "A sweep over load draws fresh random patterns, which your own cues would not "
                'resemble. Use "noise" or "hide"',
                "/cues",
            )
        return self

    def needs_weights(self) -> bool:
        return super().needs_weights() or self.over.parameter in ("threshold", "temperature")

    def check_limits(self, limits: Limits) -> None:
        limits.enforce("max_trials", self.trials, "/trials")
        limits.enforce("max_sweep_values", self.over.count(), "/over")
        super().check_limits(limits)

    def check_size(
        self, limits: Limits, count: int, units: int, rules: Sequence[str], cues: int = 0
    ) -> None:
        if self.over.parameter == "load":
            count = patterns_at(self.over.extremes()[1], units)
            rules = with_weights(rules)  # which `auto` takes at the lower loads
        super().check_size(limits, count, units, rules, cues)

    def _output_bytes(self, cues: int, units: int) -> int:
        n_rules, n_values = len(self.rules()) or 1, self.over.count()
        return estimates.sweep_bytes(cues, units, self.dynamics.max_steps, n_rules, n_values)

    def _repeats(self) -> int:
        # Trials run side by side, except over load, where each has a memory of its own.
        return 1 if self.over.parameter == "load" else self.trials
