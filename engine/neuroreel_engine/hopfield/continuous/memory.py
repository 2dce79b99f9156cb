"""Pictures stored under the continuous rule, and how a cue settles among them."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial
from typing import Self

import numpy as np

from neuroreel_engine.arrays import Flags, Floats, Indices, Singles
from neuroreel_engine.hopfield.continuous.kernels import compare
from neuroreel_engine.hopfield.continuous.pictures import PictureSet
from neuroreel_engine.hopfield.continuous.similarities import SIMILARITIES, Dot, Match, Robust
from neuroreel_engine.hopfield.names import Similarity
from neuroreel_engine.hopfield.stability import ALIKE, MOST_COMPARED
from neuroreel_engine.hopfield.states import strips
from neuroreel_engine.progress import Progress, no_progress

LEAST_DEFAULT_BETA = 10_000
SETTLED = 1e-5  # a step that moves no more of the weight than this changes nothing


@dataclass(frozen=True)
class Trajectory:
    """After a step the state is a blend of the stored pictures, so its weights describe it."""

    weights: list[Floats]  # after each step
    energies: list[float]  # of the cue, and then after each step
    settled: bool


@dataclass(frozen=True)
class ContinuousMemory:
    pictures: PictureSet
    beta: float
    similarity: Similarity
    measure: Robust | Dot

    @classmethod
    def of(cls, pictures: PictureSet, beta: float | None, similarity: Similarity | None) -> Self:
        """Similarities are means over the values. The default β makes every value count."""
        name = similarity or "robust"
        beta = float(beta or max(pictures.n_units, LEAST_DEFAULT_BETA))
        return cls(pictures, beta, name, SIMILARITIES[name](pictures))

    def settle(
        self, cues: Singles, max_steps: int, progress: Progress = no_progress
    ) -> Iterator[Trajectory]:
        for index, match in enumerate(self.measure.match_cues(cues, self.beta)):
            yield self.follow(match, max_steps, partial(progress, index / len(cues)))

    def follow(self, cue: Match, max_steps: int, on_step: Callable[[], None]) -> Trajectory:
        """Update the state until it settles, from a cue that is already matched."""
        weights, energy = cue.weights_and_energy(self.beta)
        steps: list[Floats] = []
        energies, settled = [energy], False
        while not settled and len(steps) < max_steps:
            on_step()
            steps.append(weights)
            weights, energy = self._update(weights)
            energies.append(energy)
            settled = np.abs(weights - steps[-1]).sum() <= 2 * SETTLED
        return Trajectory(steps, energies, settled)

    def _update(self, weights: Floats) -> tuple[Floats, float]:
        """Return the next weights, and the energy of the blend that these make."""
        return self.measure.match_blend(weights, self.beta).weights_and_energy(self.beta)

    def stable(self, progress: Progress = no_progress) -> Flags:
        """Mark the pictures that one update leaves as they are."""
        stored = self.pictures.values
        stable = np.empty(len(stored), np.bool_)
        for index in range(len(stored)):
            progress(index / len(stored))
            weights, _ = self._update(np.eye(1, len(stored), index)[0])
            stable[index] = not compare(self.pictures.blend(weights), stored[index])[0]
        return stable


def correlations(values: Singles, chosen: Indices) -> Floats:
    """Compare the chosen pictures, a strip at a time. A blank one correlates with no other."""
    means = np.array([[values[index].mean()] for index in chosen])
    products = np.zeros((len(chosen), len(chosen)), np.float32)
    for units in strips(len(chosen), values.shape[1]):
        centered = values[chosen, units] - means
        products += centered @ centered.T
    lengths = np.sqrt(products.diagonal()).clip(1e-3)
    found: Floats = (products / np.outer(lengths, lengths)).clip(-1, 1)
    np.fill_diagonal(found, 1)
    return found


def alike_pairs(pictures: PictureSet, most: int) -> list[tuple[int, int, int]]:
    """Return the closest pairs first: two positions, and in how many values they differ."""
    stored = pictures.values[:MOST_COMPARED]
    first, second = np.triu_indices(len(stored), 1)
    likeness = correlations(stored, np.arange(len(stored)))
    tried = np.argsort(-likeness[first, second], kind="stable")[: 3 * most]
    pairs = zip(first[tried].tolist(), second[tried].tolist(), strict=True)
    counted = [(a, b, compare(stored[a], stored[b])[0]) for a, b in pairs]
    alike = [pair for pair in counted if pair[2] <= (1 - ALIKE) * pictures.n_units]
    return sorted(alike, key=lambda pair: pair[2])[:most]
