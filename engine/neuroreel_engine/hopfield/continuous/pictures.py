"""Gray or color patterns, and the cues that are made from them.

Values go from 0 (black) to 1, with a pixel's channels side by side. NaN is hidden.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Literal, Self

import numpy as np

from neuroreel_engine.arrays import Bytes, Flags, Floats, Indices, Singles
from neuroreel_engine.errors import InputError
from neuroreel_engine.hopfield.continuous.kernels import distances, replace_pixels, round_to_bytes
from neuroreel_engine.hopfield.patterns import PatternSet


@dataclass(frozen=True)
class PictureSet:
    values: Singles  # (count, n_units)
    shape: tuple[int, int]
    labels: Sequence[str]
    _clearances: dict[int, float] = field(default_factory=dict, init=False)

    @classmethod
    def of(cls, pictures: Singles, labels: Sequence[str]) -> Self:
        """Take an array of shape (count, height, width), or (count, height, width, 3)."""
        count, height, width = pictures.shape[:3]
        return cls(
            np.require(pictures.reshape(count, -1), np.float32, ["C", "W"]), (height, width), labels
        )

    @classmethod
    def of_two_tones(cls, patterns: PatternSet) -> Self:
        """A unit that is on becomes 1."""
        return cls((patterns.states > 0).astype(np.float32), patterns.shape, patterns.labels)

    @property
    def count(self) -> int:
        return len(self.values)

    @property
    def n_units(self) -> int:
        return int(self.values.shape[1])

    @property
    def channels(self) -> int:
        return self.n_units // math.prod(self.shape)

    @property
    def tones(self) -> Literal["gray", "color"]:
        return "color" if self.channels == 3 else "gray"

    @cached_property
    def rounded(self) -> Bytes:
        return as_bytes(self.values)

    def as_pictures(self, values: Singles) -> Singles:
        """Give rows of values their height and width and, in color, their channels."""
        return values.reshape(*values.shape[:-1], *self.shape, *[3] * (self.channels == 3))

    def blend(self, weights: Floats) -> Singles:
        """Return Xᵀw."""
        if np.count_nonzero(weights) == 1:
            alone: Singles = self.values[weights.argmax()]
            return alone
        blended: Singles = weights.astype(np.float32) @ self.values
        return blended.clip(0, 1, out=blended)

    def clearance(self, index: int) -> float:
        """Return how far a picture is from the nearest other, or from blank, as Σ|d|."""
        if index not in self._clearances:
            own = self.values[index]
            each = np.append(distances(own, self.values), np.abs(own - own.mean()).sum())
            self._clearances[index] = float(each.min(where=each > 0, initial=self.n_units))
        return self._clearances[index]


@dataclass(frozen=True)
class PictureCues:
    values: Singles  # (count, n_units)
    labels: Sequence[str]
    sources: Indices | None = None  # the picture that each should bring back, if that is known
    has_answers: bool = True  # a random start has no right answer
    unpainted: Singles | None = None  # the values, with what looks like paint hidden

    @property
    def compared(self) -> Singles:
        """The values that the first step compares with the stored pictures."""
        return self.values if self.unpainted is None else self.unpainted

    def source(self, index: int) -> int | None:
        return None if self.sources is None else int(self.sources[index])

    def __len__(self) -> int:
        return len(self.values)


def as_bytes(values: Singles) -> Bytes:
    """Round to the nearest of 256 levels."""
    levels = np.empty(values.shape, np.uint8)
    round_to_bytes(np.require(values, np.float32, ["C", "W"]).ravel(), levels.ravel())
    return levels


def noisy_copies(
    pictures: PictureSet,
    sources: Indices,
    rng: np.random.Generator,
    noise: float = 0,
    flips: int = 0,
    hidden: Flags | None = None,
) -> PictureCues:
    """Copy the pictures at `sources`, and hide the pixels that are marked in `hidden`.

    Each other pixel becomes a random one with the probability `noise`, or `flips` of them do.
    """
    n_pixels = math.prod(pictures.shape)
    cues = pictures.values[sources].reshape(len(sources), n_pixels, -1)
    masks = np.broadcast_to(False if hidden is None else hidden, (pictures.count, n_pixels))
    for cue, source in zip(cues, sources.tolist(), strict=True):
        if noise or flips:
            chosen = _noisy_pixels(masks[source], noise, flips, rng)
            # As many numbers are drawn at any noise, so that more noise only adds pixels.
            random = np.frombuffer(rng.bytes(cue.size), np.uint8).reshape(cue.shape)
            replace_pixels(cue, chosen, random)
        if hidden is not None:
            np.copyto(cue, np.nan, where=masks[source][:, None])
    labels = [pictures.labels[source] for source in sources.tolist()]
    return PictureCues(cues.reshape(len(cues), -1), labels, sources)


def _noisy_pixels(hidden: Flags, noise: float, flips: int, rng: np.random.Generator) -> Indices:
    if not flips:
        return np.flatnonzero(rng.random(len(hidden), np.float32) < noise)
    visible = np.flatnonzero(~hidden)
    if flips > len(visible):
        raise InputError(
            f"A cue shows only {len(visible):,} pixels, so {flips:,} cannot be replaced. "
            "Ask for fewer.",
            "/cues/flips",
        )
    return rng.choice(visible, flips, replace=False, shuffle=False)
