"""What the specs of the Hopfield jobs share: the memory, the cues, and the checks on their size."""

import math
from collections.abc import Sequence
from typing import Annotated, Any, NamedTuple, Self

from pydantic import Discriminator, Field, Tag, model_validator

from neuroreel_engine.errors import InputError
from neuroreel_engine.estimates import hopfield as estimates
from neuroreel_engine.hopfield.names import (
    DEFAULT_POWER,
    RULES_WITHOUT_WEIGHTS,
    RuleChoice,
    Similarity,
)
from neuroreel_engine.limits import Limits
from neuroreel_engine.specs.base import Id, JobSpec, Reference, UploadedFile
from neuroreel_engine.specs.hopfield.cues import CuePictures, Cues, CueValues, NoisyCues
from neuroreel_engine.specs.hopfield.patterns import PatternPictures, Patterns, Toned, axes
from neuroreel_engine.specs.hopfield.settings import Beta, Dynamics, Power
from neuroreel_engine.specs.view import View

StoredMemory = Annotated[
    Annotated[Id, Tag("JobId")] | Annotated[UploadedFile, Tag("UploadedFile")],
    Discriminator(lambda given: "JobId" if isinstance(given, str) else "UploadedFile"),
]
RuleOrRules = Annotated[
    Annotated[RuleChoice, Tag("OneRule")]
    | Annotated[
        tuple[RuleChoice, ...], Field(min_length=1, max_length=8, fail_fast=True), Tag("ManyRules")
    ],
    Discriminator(lambda given: "ManyRules" if isinstance(given, list | tuple) else "OneRule"),
]


class SpecPart(NamedTuple):
    """A part of a spec, as an error names it."""

    words: str
    pointer: str


def _as_list(rule: Any) -> list[Any]:
    return list(rule) if isinstance(rule, list | tuple) else [rule] if rule else []


def _uploads(source: object, pointer: str) -> list[Reference]:
    ids = source.uploads if isinstance(source, PatternPictures | CuePictures) else ()
    return [Reference(id, f"{pointer}/uploads/{index}") for index, id in enumerate(ids)]


def with_weights(rules: Sequence[str]) -> list[str]:
    """Replace `auto` by the rule that it chooses when weights are needed."""
    return ["projection" if rule == "auto" else rule for rule in rules]


class HopfieldJob(JobSpec):
    """What storing, recalling and sweeping have in common."""

    patterns: Patterns | None
    rule: RuleOrRules | None
    power: Power | None = None
    """The power of the overlaps under the dense rule: 3 by default. Other rules take none."""
    beta: Beta | None = None
    """How sharply the continuous rule chooses. Near 1 it blends; the default picks one."""
    similarity: Similarity | None = None
    """How the continuous rule compares: `robust` by default, or `dot` as published."""
    view: View = View()
    """How the pictures look."""

    @model_validator(mode="before")
    @classmethod
    def _default_power(cls, given: Any) -> Any:
        dense = isinstance(given, dict) and "dense" in _as_list(given.get("rule"))
        # A stored memory has a power of its own.
        unset = dense and given.get("power") is None and given.get("memory") is None
        return given | {"power": DEFAULT_POWER} if unset else given

    @model_validator(mode="after")
    def _power_is_used(self) -> Self:
        if self.power is not None and "dense" not in self.rules():
            raise InputError('Only the rule "dense" takes a "power". Leave it out', "/power")
        return self

    @model_validator(mode="after")
    def _has_one_kind_of_tones(self) -> Self:
        if continuous := self.continuous_setting():
            self.check_continuous(continuous.words)
        return self

    def check_continuous(self, because: str) -> None:
        """Refuse what needs two tones, in a job that uses the continuous rule."""
        if setting := self.two_tone_setting():
            raise InputError(
                f"Only two-tone patterns can have {setting.words}, so it does not go with "
                f'{because}. Leave it out, or store the patterns with "tones": "two".'
                if setting.pointer != "/patterns/tones"
                else f'Two tones do not go with {because}. Leave "tones" out.',
                setting.pointer,
            )

    def continuous_setting(self) -> SpecPart | None:
        """Return a setting that asks for the continuous rule, if there is one."""
        return next((setting for asks, setting in self._continuous_settings() if asks), None)

    def two_tone_setting(self) -> SpecPart | None:
        """Return a setting that needs two tones, if there is one."""
        return next((setting for needs, setting in self._two_tone_settings() if needs), None)

    def _continuous_settings(self) -> list[tuple[object, SpecPart]]:
        tones = self._tones()
        return [
            ("continuous" in self.rules(), SpecPart('the rule "continuous"', "/rule")),
            (tones in ("gray", "color"), SpecPart(f'"tones": "{tones}"', "/patterns/tones")),
            (self.beta, SpecPart('"beta"', "/beta")),
            (self.similarity, SpecPart('"similarity"', "/similarity")),
        ]

    def _two_tone_settings(self) -> list[tuple[object, SpecPart]]:
        inverts = isinstance(self.patterns, PatternPictures) and self.patterns.invert
        rules = [rule for rule in self.rules() if rule not in ("auto", "continuous")]
        outputs = [
            name
            for name in getattr(self, "outputs", ())
            if name == "weights.npy" or name.startswith("landscape.")
        ]
        return [
            *((True, SpecPart(f'the rule "{rule}"', "/rule")) for rule in rules),
            *((True, SpecPart(f'the output "{name}"', "/outputs")) for name in outputs),
            (inverts, SpecPart('"invert"', "/patterns/invert")),
            (self._tones() == "two", SpecPart('"tones": "two"', "/patterns/tones")),
        ]

    def _tones(self) -> str:
        return self.patterns.tones if isinstance(self.patterns, Toned) else "auto"

    def rules(self) -> list[RuleChoice]:
        """List the rules that the spec names, each once."""
        return list(dict.fromkeys(_as_list(self.rule)))

    def usual_rules(self) -> list[RuleChoice]:
        """List the rules to store the spec's own patterns under, if they have two tones."""
        return self.rules()

    def needs_weights(self) -> bool:
        """Tell whether the job needs a rule that has weights."""
        return False

    def forms_weights(self) -> bool:
        """Tell whether the job needs W in full."""
        return False

    def references(self) -> list[Reference]:
        return _uploads(self.patterns, "/patterns")

    def check_limits(self, limits: Limits) -> None:
        self.view.check_limits(limits)
        count, units = self.patterns.size() if self.patterns else (1, 1)
        if self.continuous_setting():
            self.check_size(
                limits, count, units * (3 if self._tones() == "color" else 1), ["continuous"]
            )
        else:
            self.check_size(limits, count, units, self.rules())

    def check_size(
        self, limits: Limits, count: int, units: int, rules: Sequence[str], cues: int = 0
    ) -> None:
        """Refuse a memory that is too large. Jobs ask again once their files have been read."""
        limits.enforce("max_units", units, "/patterns")
        limits.enforce("max_patterns", count, "/patterns")
        limits.enforce("max_pattern_cells", count * units, "/patterns")
        if "storkey" in rules:
            limits.enforce("max_storkey_units", units, "/rule")
        if self.needs_weights():
            rules = with_weights(rules)
        cues = self._cues_at_once(limits, count, cues)
        needed = (
            estimates.memories_bytes(count, units, rules)
            + self.forms_weights() * estimates.full_weights_bytes(units, len(rules))
            + estimates.batch_bytes(count, units, cues)
            + estimates.drawing_bytes(self.view.width, self.view.height)
            + self._output_bytes(cues, units)
        )
        if "continuous" in rules:
            needed += estimates.continuous_bytes(
                count, units, cues // self._repeats(), self.similarity
            )
        limits.enforce("max_job_bytes", needed)

    def _repeats(self) -> int:
        return 1

    def _cues_at_once(self, limits: Limits, count: int, cues: int) -> int:
        return count  # each pattern is tried as a cue

    def _output_bytes(self, cues: int, units: int) -> int:
        return estimates.memory_file_bytes(cues, units)


class CuedJob(HopfieldJob):
    """What recalling and sweeping have in common."""

    memory: StoredMemory | None = None
    """A `hopfield.train` job's id, or an uploaded `memory.npz`, in place of patterns and rule."""
    cues: Cues = NoisyCues()
    """The states to start from."""
    dynamics: Dynamics = Dynamics()
    """How the units are updated."""

    @model_validator(mode="before")
    @classmethod
    def _memory_replaces_the_defaults(cls, given: Any) -> Any:
        if isinstance(given, dict) and given.get("memory") is not None:
            return {"patterns": None, "rule": None} | given
        return given

    @model_validator(mode="after")
    def _check_sources(self) -> Self:
        for name in ("patterns", "rule"):
            optional = name == "rule" and self.kind == "hopfield.sweep"
            if (getattr(self, name) is None) == (self.memory is None) and not optional:
                raise InputError(
                    'Give either "memory", or "patterns" and "rule": a stored memory has its own',
                    f"/{name}",
                )
        self.check_rules(self.rules())
        if self.patterns and not (
            isinstance(self.patterns, PatternPictures) and self.patterns.shape is None
        ):
            self.check_cue_length(self.patterns.size()[1], isinstance(self.patterns, Toned))
        is_counted = not isinstance(self.patterns, PatternPictures)  # a zip may hold any number
        if self.patterns and is_counted and isinstance(self.cues, CueValues):
            self.cues.check_sources(len(self.cues.values), self.patterns.size()[0])
        return self

    def check_rules(self, rules: Sequence[str]) -> None:
        for rule in rules:
            if rule in RULES_WITHOUT_WEIGHTS and self.needs_weights():
                raise InputError(
                    f'The rule "{rule}" has no weights, so a threshold, a temperature or damage '
                    'means nothing to it. Leave them at 0, or use the rule "projection".',
                    "/rule" if self.rule else "/memory",
                )

    def _two_tone_settings(self) -> list[tuple[object, SpecPart]]:
        dynamics = self.dynamics
        return [
            *super()._two_tone_settings(),
            (dynamics.threshold, SpecPart("a threshold", "/dynamics/threshold")),
            (dynamics.temperature, SpecPart("a temperature", "/dynamics/temperature")),
            (dynamics.damage, SpecPart("damage", "/dynamics/damage")),
            (dynamics.update == "async", SpecPart('the update "async"', "/dynamics/update")),
        ]

    def check_cue_length(self, units: int, may_be_color: bool = False) -> None:
        given = math.prod(axes(self.cues.values)[1:]) if isinstance(self.cues, CueValues) else units
        if given not in (units, 3 * units * may_be_color):
            raise InputError(
                f"Each cue has {given:,} units but the stored patterns have "
                f"{units:,}. Make them the same length.",
                "/cues/values",
            )

    def needs_weights(self) -> bool:
        return bool(self.dynamics.threshold or self.dynamics.temperature or self.dynamics.damage)

    def forms_weights(self) -> bool:
        return bool(self.dynamics.damage)

    def references(self) -> list[Reference]:
        found = [*super().references(), *_uploads(self.cues, "/cues")]
        if isinstance(self.memory, UploadedFile):
            found.append(Reference(self.memory.upload, "/memory/upload"))
        elif self.memory:
            found.append(Reference(self.memory, "/memory", "hopfield.train"))
        return found

    def _cues_at_once(self, limits: Limits, count: int, cues: int) -> int:
        cues = max(cues, self.cues.count(count)) * self._repeats()
        limits.enforce("max_cues", cues, "/cues")
        return cues
