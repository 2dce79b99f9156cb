"""Where a Hopfield job's cues come from."""

from typing import Annotated, Any, Self

from pydantic import AfterValidator, Discriminator, Field, Tag, model_validator

from neuroreel_engine.errors import InputError
from neuroreel_engine.hopfield.names import Side
from neuroreel_engine.specs.base import Value
from neuroreel_engine.specs.hopfield.patterns import (
    Color,
    Count,
    Level,
    Line,
    Rows,
    Stack,
    Unit,
    Uploads,
    kind_of_values,
    one_convention,
)

Chance = Annotated[float, Field(ge=0, le=1)]
CueRow = Annotated[
    tuple[Unit | None, ...], Field(min_length=1, fail_fast=True), AfterValidator(one_convention)
]
Values = Annotated[
    Annotated[Rows[CueRow], Tag("Units")]
    | Annotated[Rows[Line[Level | None]], Tag("Levels")]
    | Annotated[Stack[Level | None], Tag("GrayPictures")]
    | Annotated[Stack[Color[Level | None]], Tag("ColorPictures")],
    Discriminator(kind_of_values),
]
MaskRow = Annotated[
    tuple[Annotated[int, Field(ge=0, le=1)], ...], Field(min_length=1, fail_fast=True)
]
Position = Annotated[int, Field(ge=0, le=2**40)]


class Copies(Value):
    """Cues that are made from the stored patterns."""

    noise: Chance = 0.1
    """The chance that each unit is flipped, or each gray or color pixel replaced at random."""
    flips: Position | None = None
    """Flip exactly this many units, or replace this many pixels, in place of `noise`."""
    per_pattern: Count = 1
    """How many cues to make from each stored pattern."""
    first_patterns: Count | None = None
    """Make cues from only this many of the stored patterns. By default, from all."""

    @model_validator(mode="before")
    @classmethod
    def _flips_replace_the_noise(cls, given: Any) -> Any:
        flipped = isinstance(given, dict) and given.get("flips") is not None
        return {"noise": 0} | given if flipped else given

    @model_validator(mode="after")
    def _one_kind_of_noise(self) -> Self:
        if self.noise and self.flips is not None:
            raise ValueError('Give either "noise" or "flips"')
        return self

    def count(self, n_patterns: int) -> int:
        """Return the least number of cues that this can give."""
        return min(n_patterns, self.first_patterns or n_patterns) * self.per_pattern


class NoisyCues(Copies):
    """Each stored pattern, with some units flipped."""


class Mask(Value):
    """Which units to hide."""

    mask: Rows[MaskRow]
    """1 hides a unit. The rows of one picture, one flat row, or a flat row for each pattern."""


class HiddenCues(Copies):
    """Each stored pattern, with a part unknown."""

    hide: Annotated[
        Annotated[Side, Tag("Side")] | Annotated[Mask, Tag("Mask")],
        Discriminator(lambda given: "Mask" if isinstance(given, dict | Mask) else "Side"),
    ]
    """The half, or the units, that enter the first update as 0. They are drawn gray."""
    noise: Chance = 0.0
    """The chance that each unit that is not hidden is flipped."""


class RandomCues(Value):
    """Starts that owe nothing to the stored patterns."""

    random: Count
    """How many random starts to make."""

    def count(self, n_patterns: int) -> int:
        return self.random


class OwnCues(Value):
    """Cues that the user gives."""

    sources: Annotated[tuple[Position, ...], Field(min_length=1, fail_fast=True)] | None = None
    """For each cue, the position of the stored pattern that it should bring back, from 0."""

    def check_sources(self, n_cues: int, n_patterns: int) -> None:
        if self.sources and len(self.sources) != n_cues:
            raise InputError(
                f'"sources" lists {len(self.sources):,}, but needs {n_cues:,}: one for each cue.',
                "/cues/sources",
            )
        for index, source in enumerate(self.sources or ()):
            if source >= n_patterns:
                raise InputError(
                    f"There is no stored pattern {source:,}. "
                    f"Give a position from 0 to {n_patterns - 1:,}.",
                    f"/cues/sources/{index}",
                )


class CueValues(OwnCues):
    """Cues written out in full."""

    values: Values
    """The cues, written like the patterns' `values`. `null` hides a unit."""

    def count(self, n_patterns: int) -> int:
        return len(self.values)


class CuePictures(OwnCues):
    """Your own pictures, fitted to the memory's shape."""

    uploads: Uploads
    """The ids of pictures, `.npy` arrays, or zips. A transparent part of a photograph is hidden."""

    def count(self, n_patterns: int) -> int:
        return len(self.uploads)


_CUE_KEYS = {"hide": HiddenCues, "random": RandomCues, "values": CueValues, "uploads": CuePictures}


def _cue_source(given: object) -> str:
    if not isinstance(given, dict):
        return type(given).__name__
    return next((member for key, member in _CUE_KEYS.items() if key in given), NoisyCues).__name__


Cues = Annotated[
    Annotated[NoisyCues, Tag("NoisyCues")]
    | Annotated[HiddenCues, Tag("HiddenCues")]
    | Annotated[RandomCues, Tag("RandomCues")]
    | Annotated[CueValues, Tag("CueValues")]
    | Annotated[CuePictures, Tag("CuePictures")],
    Discriminator(
        _cue_source,
        custom_error_type="cue_source",
        custom_error_message='Give an object with "noise", "hide", "random", "values" or "uploads"',
    ),
]
