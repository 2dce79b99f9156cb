"""Cues: the states that recalls start from."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from neuroreel_engine.arrays import Indices
from neuroreel_engine.errors import InputError
from neuroreel_engine.hopfield.names import Side
from neuroreel_engine.hopfield.patterns import PatternSet
from neuroreel_engine.hopfield.states import States, batches, coin_flips, signs
from neuroreel_engine.progress import Progress, no_progress


@dataclass(frozen=True)
class CueSet:
    states: States  # (count, n_units)
    sources: Indices | None = None  # the pattern that each was made from, if that is known
    names: Sequence[str] = ()  # of uploaded pictures
    has_answers: bool = True  # a random start has no right answer

    def __len__(self) -> int:
        return len(self.states)

    @property
    def has_hidden_units(self) -> bool:
        return not self.states[0].all()

    def label(self, index: int, patterns: PatternSet) -> str:
        if self.sources is not None:
            return patterns.labels[int(self.sources[index])]
        return self.names[index] if self.names else f"cue {index}"

    def repeated(self, times: int) -> Self:
        sources = None if self.sources is None else np.tile(self.sources, times)
        return replace(self, states=np.tile(self.states, (times, 1)), sources=sources)


def noisy_cues(
    patterns: PatternSet, noise: float, per_pattern: int, rng: np.random.Generator
) -> CueSet:
    """Copy each pattern, and flip each unit with the probability `noise`."""
    sources = np.tile(np.arange(patterns.count), per_pattern)
    states = patterns.states[sources]
    flat = states.reshape(-1)
    for start in range(0, len(flat), 2**17):  # in parts, so that the random numbers stay small
        part = flat[start : start + 2**17]
        part *= signs(rng.random(len(part), np.float32) >= noise)
    return CueSet(states, sources)


def random_cues(count: int, n_units: int, rng: np.random.Generator) -> CueSet:
    return CueSet(coin_flips(rng, count, n_units), has_answers=False)


def half_hidden_cues(patterns: PatternSet, side: Side) -> CueSet:
    """Copy each pattern, and set one half to 0."""
    states = patterns.states.copy()
    pictures = states.reshape(-1, *patterns.shape)
    lines = pictures if side in ("top", "bottom") else pictures.swapaxes(1, 2)
    half = lines.shape[1] // 2
    if not half:
        raise InputError(
            f"Patterns of {patterns.shape[0]} × {patterns.shape[1]} units have no {side} half. "
            'Hide another side, or give the patterns a "shape".',
            "/cues/hide",
        )
    lines[:, slice(half) if side in ("top", "left") else slice(-half, None)] = 0
    return CueSet(states, np.arange(patterns.count))


def best_matching(
    patterns: PatternSet, padded: States, cropped: States, progress: Progress = no_progress
) -> States:
    """Choose for each picture the version, and the sign, that is nearest to a stored pattern.

    A picture of other proportions than the patterns comes in two versions: `cropped`, and
    `padded` with margins of 0. The margins get the patterns' background.
    """
    corners = patterns.states.reshape(-1, *patterns.shape)[:, [0, 0, -1, -1], [0, -1, 0, -1]]
    background = np.int8(1 if corners.sum() > 0 else -1)
    states = np.empty_like(padded)
    for rows in batches(len(padded), patterns.count, patterns.n_units):
        progress(rows.start / len(padded))
        whole = _with_best_sign(padded[rows], patterns)
        whole[whole == 0] = background
        middle = _with_best_sign(cropped[rows], patterns)
        fits = [patterns.overlaps(each).max(axis=1, keepdims=True) for each in (whole, middle)]
        states[rows] = np.where(fits[0] >= fits[1], whole, middle)
    return states


def _with_best_sign(states: States, patterns: PatternSet) -> States:
    """Negate the states that then match better. Noise can make a picture read as its negative."""
    overlaps = patterns.overlaps(states)
    signed: States = states * signs(overlaps.max(axis=1) >= -overlaps.min(axis=1))[:, None]
    return signed
