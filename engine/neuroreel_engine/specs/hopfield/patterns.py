"""Where a Hopfield job's patterns come from."""

import math
from typing import Annotated, Literal, Self, TypeVar

from pydantic import AfterValidator, Discriminator, Field, Tag, model_validator

from neuroreel_engine.specs.base import Id, Value
from neuroreel_engine.specs.rows import rectangular

MNIST_SAMPLES = 20  # of each digit, in the package data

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


class PatternValues(Value):
    """Patterns written out in full."""

    values: Rows[Row]
    """One flat row for each pattern, of 0 and 1 or of -1 and 1."""
    shape: Shape | None = None
    """The height and width to draw a row at. By default, as near to a square as it divides."""

    @model_validator(mode="after")
    def _fits(self) -> Self:
        if self.shape and math.prod(self.shape) != len(self.values[0]):
            raise ValueError(
                f'"shape" holds {math.prod(self.shape):,} units but each row of "values" has '
                f"{len(self.values[0]):,}. Make height × width equal the length of a row"
            )
        return self

    def size(self) -> tuple[int, int]:
        return len(self.values), len(self.values[0])


class PatternPictures(Value):
    """Your own pictures, each turned into black and white."""

    uploads: Uploads
    """The ids of uploaded pictures, or of zips of pictures."""
    shape: Shape | None = None
    """The height and width to fit each picture to. By default it follows the pictures."""
    invert: bool = False
    """Turn the background on and the mark off."""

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
_NAMED = {"letters": Letters, "mnist": Mnist, "random": RandomPatterns}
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
    | Annotated[PatternValues, Tag("PatternValues")]
    | Annotated[PatternPictures, Tag("PatternPictures")]
    | Annotated[PatternText, Tag("PatternText")],
    Discriminator(
        _pattern_source,
        custom_error_type="pattern_source",
        custom_error_message='Give an object with a "name" (letters, mnist or random), or with '
        '"values", "uploads" or "text"',
    ),
]
