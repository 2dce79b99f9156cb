"""How well a state matches each stored picture. Neither measure grows with the pictures' size."""

import math
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from neuroreel_engine.arrays import Floats, Singles
from neuroreel_engine.hopfield.continuous.kernels import NEAR, robust_similarities
from neuroreel_engine.hopfield.continuous.pictures import PictureSet, as_bytes
from neuroreel_engine.hopfield.states import batches

NEGLIGIBLE = 28  # a weight below e⁻²⁸ of the largest counts as 0
MOST_IN_A_GRAM_MATRIX = 512  # pictures


class Match(NamedTuple):
    """What one update finds in a state. It holds for the β that it was made for, and any higher."""

    similarities: Floats  # shape (n_pictures,)
    offset: float = 0  # the part of the energy that depends on the state alone

    def weights_and_energy(self, beta: float) -> tuple[Floats, float]:
        """Return softmax(β · similarities), and offset − log(mean(e^(β · similarities))) / β."""
        best = self.similarities.max()
        exponents = beta * (self.similarities - best)
        weights = np.exp(exponents, out=np.zeros(len(exponents)), where=exponents > -NEGLIGIBLE)
        total = weights.sum()
        return weights / total, float(self.offset - best - math.log(total / len(weights)) / beta)


@dataclass(frozen=True)
class Robust:
    """A log-likelihood in which each value is either near the stored one, or anything at all."""

    pictures: PictureSet

    def match_cues(self, cues: Singles, beta: float) -> Iterator[Match]:
        return (self._match(cue, beta) for cue in cues)

    def match_blend(self, weights: Floats, beta: float) -> Match:
        same = int(weights.argmax()) if np.count_nonzero(weights) == 1 else -1
        return self._match(self.pictures.blend(weights), beta, same)

    def _match(self, state: Singles, beta: float, same: int = -1) -> Match:
        stored, rounded = self.pictures.values, self.pictures.rounded
        levels = as_bytes(state) if same < 0 else rounded[same]
        visible = state == state if same < 0 else np.ones(len(state), np.bool_)
        means, margin = np.zeros(len(stored)), NEGLIGIBLE / beta
        if count := int(np.count_nonzero(visible)):
            reaches = visible.view(np.uint8)
            reaches *= NEAR
            robust_similarities(means, state, stored, levels, reaches, rounded, count, margin, same)
        return Match(means)


@dataclass(frozen=True)
class Dot:
    """The update of Ramsauer and coworkers (2020), on centered patterns of length 1.

    The state ξ starts as the cue, centered and scaled likewise, and is then Xᵀw. Its energy is
    −log(mean(e^(βXξ))) / β + ½ ξ·ξ + ½.
    """

    pictures: PictureSet

    @cached_property
    def _stored(self) -> Floats:
        return _directions(self.pictures.values)

    @cached_property
    def _gram(self) -> Floats:
        return self._stored @ self._stored.T

    def match_cues(self, cues: Singles, beta: float) -> Iterator[Match]:
        for rows in batches(len(cues), *self._stored.shape):
            states = _directions(cues[rows])
            for state, similarities in zip(states, states @ self._stored.T, strict=True):
                yield Match(similarities, (state @ state + 1) / 2)

    def match_blend(self, weights: Floats, beta: float) -> Match:
        is_small = len(weights) <= MOST_IN_A_GRAM_MATRIX
        similarities = self._gram @ weights if is_small else self._stored @ (weights @ self._stored)
        return Match(similarities, float(weights @ similarities + 1) / 2)


def _directions(values: Singles) -> Floats:
    """Center each row and scale it to length 1. Hidden values, and blank rows, become 0."""
    rows = values.astype(np.float64)
    for row in rows:
        hidden = np.isnan(row)
        row[hidden] = 0
        row -= row.sum() / max(len(row) - np.count_nonzero(hidden), 1)
        row[hidden] = 0
        length = math.sqrt(row @ row)
        row *= 1 / length if length > 1e-6 else 0
    return rows


SIMILARITIES: dict[str, type[Robust | Dot]] = {"robust": Robust, "dot": Dot}
