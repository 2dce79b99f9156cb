"""Where a Hopfield job's patterns come from."""

import math
from typing import Annotated, Any, Literal, Self, TypeVar

from pydantic import AfterValidator, Discriminator, Field, Tag, model_validator

from neuroreel_engine.errors import InputError
from neuroreel_engine.hopfield.names import Tones
from neuroreel_engine.specs.base import Id, Value
from neuroreel_engine.specs.rows import rectangular

MNIST_SAMPLES = 20  # of each digit, in the package data
PHOTO_COUNT = 8  # likewise

Count = Annotated[int, Field(ge=1, le=2**40)]
Shape = tuple[Count, Count]


def one_convention(row: tuple[int | None, ...]) -> tuple[int | None, ...]:
    if 0 in row and -1 in row:
        raise ValueError("This row has both 0 and -1. Write each row with 0 and 1, or -1 and 1")
    return row


Unit = Annotated[int, Field(ge=-1, le=1)]
Row = Annotated[
    tuple[Unit, ...], Field(min_length=1, fail_fast=True), AfterValidator(one_convention)
]
AnyRow = TypeVar("AnyRow")
Rows = Annotated[
    tuple[AnyRow, ...], Field(min_length=1, fail_fast=True), AfterValidator(rectangular)
]
Uploads = Annotated[tuple[Id, ...], Field(min_length=1, max_length=1000, fail_fast=True)]
Level = Annotated[float, Field(ge=-1, le=255)]
Line = Annotated[tuple[AnyRow, ...], Field(min_length=1, fail_fast=True)]
Color = Annotated[tuple[AnyRow, ...], Field(min_length=3, max_length=3, fail_fast=True)]


def axes(values: object) -> tuple[int, ...]:
    """Return the shape of nested lists, judged by the first entry at each depth."""
    sizes: list[int] = []
    while isinstance(values, list | tuple) and len(sizes) <= 4:
        sizes.append(len(values))
        values = values[0] if values else None
    return tuple(sizes)


def kind_of_values(values: Any) -> str:
    """Choose a member of the union of values, so that an error speaks of that member alone."""
    if (depth := len(axes(values))) > 2:
        return "GrayPictures" if depth == 3 else "ColorPictures"
    try:
        return "Units" if all({-1, 0, 1, None}.issuperset(row) for row in values) else "Levels"
    except TypeError:
        return "Units"


def one_size(pictures: tuple[object, ...]) -> tuple[object, ...]:
    for index, picture in enumerate(pictures):
        if axes(picture) != axes(pictures[0]):
            sizes = [" × ".join(map(str, axes(each))) for each in (picture, pictures[0])]
            raise ValueError(
                f"Picture {index} is {sizes[0]} but picture 0 is {sizes[1]}. Give all one size"
            )
    return pictures


Stack = Annotated[Line[Rows[Line[AnyRow]]], AfterValidator(one_size)]
Values = Annotated[
    Annotated[Rows[Row], Tag("Units")]
    | Annotated[Rows[Line[Level]], Tag("Levels")]
    | Annotated[Stack[Level], Tag("GrayPictures")]
    | Annotated[Stack[Color[Level]], Tag("ColorPictures")],
    Discriminator(kind_of_values),
]


class Toned(Value):
    """Patterns that may have grays or colors."""

    tones: Literal["auto", Tones] = "auto"
    """`auto` keeps a photograph's grays or colors, unless the rule or a setting needs two tones."""


class Labeled(Toned):
    """Patterns that the user gives."""

    labels: Line[Annotated[str, Field(min_length=1, max_length=200)]] | None = None
    """A name for each pattern. By default, its file's name or its position."""

    def check_labels(self, count: int) -> None:
        if self.labels and len(self.labels) != count:
            raise InputError(
                f'"labels" lists {len(self.labels):,}, but needs {count:,}: one for each pattern.',
                "/patterns/labels",
            )


class Letters(Value):
    """A, B and C on a 5 × 5 grid."""

    name: Literal["letters"] = "letters"
    """The classic three letters."""

    def size(self) -> tuple[int, int]:
        """Return the least number of patterns, and of units in each, that this can give."""
        return 3, 25


class Mnist(Value):
    """Handwritten digits of 28 × 28 units."""

    name: Literal["mnist"] = "mnist"
    """Digits from the MNIST database."""
    digits: Annotated[
        tuple[Annotated[int, Field(ge=0, le=9)], ...],
        Field(min_length=1, max_length=10, fail_fast=True),
    ] = tuple(range(10))
    """Which digits to store."""
    per_digit: Annotated[int, Field(ge=1, le=MNIST_SAMPLES)] = 1
    """How many samples of each digit to store."""
    first: Annotated[int, Field(ge=0, lt=MNIST_SAMPLES)] = 0
    """Which sample of each digit to start at, from 0."""

    @model_validator(mode="after")
    def _shipped(self) -> Self:
        if self.first + self.per_digit > MNIST_SAMPLES:
            raise ValueError(
                f'There are {MNIST_SAMPLES} samples of each digit, so "first" plus "per_digit" '
                f"may be {MNIST_SAMPLES} at most. Lower one of them"
            )
        return self

    def size(self) -> tuple[int, int]:
        return len(self.digits) * self.per_digit, 28 * 28


class RandomPatterns(Value):
    """Patterns of fair coin flips, as the theory of capacity assumes."""

    name: Literal["random"] = "random"
    """Each unit is on or off with equal chance."""
    count: Count = 10
    """How many patterns to store. A sweep over load sets this itself."""
    units: Count = 400
    """How many units each pattern has."""

    def size(self) -> tuple[int, int]:
        return self.count, self.units


class Photos(Toned):
    """Eight photographs, in the public domain."""

    name: Literal["photos"] = "photos"
    """An astronaut, a cat, coffee, a rocket, galaxies, a retina, a photographer, and gravel."""
    shape: Shape = (256, 256)
    """The height and width to fit each photograph to."""

    def size(self) -> tuple[int, int]:
        return PHOTO_COUNT, math.prod(self.shape)


class PatternValues(Labeled):
    """Patterns written out in full."""

    values: Values
    """A flat row for each pattern, or (count, height, width), or (count, height, width, 3).

    Two tones are 0 and 1, or -1 and 1. Grays and colors go from 0 to 1, or from 0 to 255.
    """
    shape: Shape | None = None
    """The height and width to draw a flat row at. By default, as near to a square as it divides."""

    @model_validator(mode="after")
    def _fits(self) -> Self:
        count, *sides = axes(self.values)
        if self.shape and len(sides) > 1 and self.shape != tuple(sides[:2]):
            raise ValueError(
                'These "values" have a height and width of their own. Leave "shape" out'
            )
        if self.shape and len(sides) == 1 and math.prod(self.shape) != sides[0]:
            raise ValueError(
                f'"shape" holds {math.prod(self.shape):,} units but each row of "values" has '
                f"{sides[0]:,}. Make height × width equal the length of a row"
            )
        self.check_labels(count)
        return self

    def size(self) -> tuple[int, int]:
        return len(self.values), math.prod(axes(self.values)[1:3])


class PatternPictures(Labeled):
    """Your own drawings, photographs or arrays."""

    uploads: Uploads
    """The ids of uploaded pictures, `.npy` arrays, or zips of them."""
    shape: Shape | None = None
    """The height and width to fit each picture to. By default it follows the pictures."""
    invert: bool = False
    """Turn the background on and the mark off. This needs two tones."""

    def size(self) -> tuple[int, int]:
        return len(self.uploads), math.prod(self.shape or ())


class PatternText(Value):
    """One pattern for each character of a text."""

    text: Annotated[str, Field(max_length=5000, pattern=r"\S")]
    """Characters in Latin, Greek, Cyrillic or Japanese. Spaces and repeats are skipped."""
    shape: Shape = (32, 32)
    """The height and width to draw each character at."""

    def size(self) -> tuple[int, int]:
        return len(set("".join(self.text.split()))), math.prod(self.shape)


# This union has no tag field, so a key that only one member has chooses that member. An error
# then names a field of that member alone.
_NAMED = {"letters": Letters, "mnist": Mnist, "random": RandomPatterns, "photos": Photos}
_PATTERN_KEYS = {"values": PatternValues, "uploads": PatternPictures, "text": PatternText}


def _pattern_source(given: object) -> str | None:
    if not isinstance(given, dict):
        return type(given).__name__
    keyed = (member for key, member in _PATTERN_KEYS.items() if key in given)
    member = next(keyed, _NAMED.get(str(given.get("name"))))
    return member.__name__ if member else None


Patterns = Annotated[
    Annotated[Letters, Tag("Letters")]
    | Annotated[Mnist, Tag("Mnist")]
    | Annotated[RandomPatterns, Tag("RandomPatterns")]
    | Annotated[Photos, Tag("Photos")]
    | Annotated[PatternValues, Tag("PatternValues")]
    | Annotated[PatternPictures, Tag("PatternPictures")]
    | Annotated[PatternText, Tag("PatternText")],
    Discriminator(
        _pattern_source,
        custom_error_type="pattern_source",
        custom_error_message='Give an object with a "name" (letters, mnist, random or photos), '
        'or with "values", "uploads" or "text"',
    ),
]
