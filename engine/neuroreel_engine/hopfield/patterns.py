"""The patterns to store, from any source."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache, cached_property, partial
from importlib.resources import files

import numpy as np

from neuroreel_engine.context import Context
from neuroreel_engine.hopfield.states import (
    Flags,
    Floats,
    States,
    Stream,
    coin_flips,
    products,
    signs,
)
from neuroreel_engine.inputs.pictures.glyphs import text_patterns
from neuroreel_engine.inputs.pictures.patterns import read_patterns
from neuroreel_engine.specs.hopfield import patterns as sources

LETTERS = """
    ..#.. ###.. .###.
    .#.#. #..#. #....
    .#.#. ###.. #....
    .###. #..#. #....
    .#.#. ###.. .###.
"""


@dataclass(frozen=True)
class PatternSet:
    states: States  # (count, n_units)
    shape: tuple[int, int]
    labels: Sequence[str]
    notes: Sequence[str] = ()

    @classmethod
    def numbered(cls, states: States, shape: tuple[int, int] | None = None) -> "PatternSet":
        labels = [f"#{index}" for index in range(len(states))]
        return cls(states, shape or squarest(states.shape[1]), labels)

    @classmethod
    def pictured(cls, on: Flags, labels: Sequence[str], notes: Sequence[str] = ()) -> "PatternSet":
        count, height, width = on.shape
        return cls(signs(on.reshape(count, -1)), (height, width), labels, notes)

    @property
    def count(self) -> int:
        return len(self.states)

    @property
    def n_units(self) -> int:
        return math.prod(self.shape)

    @property
    def uniform(self) -> bool:
        """Whether every unit of every pattern is the same."""
        return bool(self.states.min() == self.states.max())

    @cached_property
    def values(self) -> Floats:
        return self.states.astype(np.float32)

    def overlaps(self, states: States) -> Floats:
        """Return Xs for each state, shape (n_states, count). Sums below 2²⁴ are exact."""
        return products(states, self.values)


def load_patterns(source: sources.Patterns, seed: int, context: Context) -> PatternSet:
    progress = partial(context.progress, "reading")
    match source:
        case sources.Letters():
            marks = np.array([mark == "#" for mark in "".join(LETTERS.split())])
            return PatternSet.pictured(marks.reshape(5, 3, 5).swapaxes(0, 1), list("ABC"))
        case sources.Mnist():
            return _digits(source)
        case sources.RandomPatterns():
            rng = Stream.PATTERNS.generator(seed)
            return PatternSet.numbered(coin_flips(rng, source.count, source.units))
        case sources.PatternValues():
            return PatternSet.numbered(from_rows(source.values), source.shape)
        case sources.PatternText():
            read = text_patterns(source.text, source.shape, "/patterns", progress)
        case sources.PatternPictures():
            read = read_patterns(
                [context.uploads[id] for id in source.uploads],
                context.limits,
                shape=source.shape,
                invert=source.invert,
                pointer="/patterns",
                progress=progress,
            )
    return PatternSet.pictured(read.bits, read.names, read.notes)


def from_rows(rows: Sequence[Sequence[int]]) -> States:
    return signs(np.array(rows, np.int8) > 0)


def squarest(n_units: int) -> tuple[int, int]:
    height = next(rows for rows in range(math.isqrt(n_units), 0, -1) if n_units % rows == 0)
    return height, n_units // height


def _digits(source: sources.Mnist) -> PatternSet:
    samples = range(source.first, source.first + source.per_digit)
    chosen = _mnist()[list(source.digits), samples.start : samples.stop]
    labels = [
        f"{digit} #{sample}" if len(samples) > 1 else str(digit)
        for digit in source.digits
        for sample in samples
    ]
    return PatternSet.pictured(chosen.reshape(-1, 28, 28), labels)


@cache
def _mnist() -> Flags:
    """Return the shipped digits, shape (digit, sample, 784)."""
    with files("neuroreel_engine.hopfield").joinpath("data", "mnist.npy").open("rb") as file:
        return np.unpackbits(np.load(file), axis=-1).view(np.bool_)
