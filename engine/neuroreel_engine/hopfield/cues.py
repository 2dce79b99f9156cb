"""Cues: the states that recalls start from."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from neuroreel_engine.arrays import Flags, Indices
from neuroreel_engine.errors import InputError
from neuroreel_engine.hopfield.names import Side
from neuroreel_engine.hopfield.patterns import PatternSet
from neuroreel_engine.hopfield.states import States, batches, coin_flips, signs
from neuroreel_engine.progress import Progress, no_progress


@dataclass(frozen=True)
class CueSet:
    states: States  # (count, n_units)
    sources: Indices | None = None  # the pattern that each should bring back, if that is known
    names: Sequence[str] = ()  # of uploaded pictures
    has_answers: bool = True  # a random start has no right answer

    def __len__(self) -> int:
        return len(self.states)

    @property
    def has_hidden_units(self) -> bool:
        return not self.states.all()

    def repeated(self, times: int) -> Self:
        sources = None if self.sources is None else np.tile(self.sources, times)
        return replace(self, states=np.tile(self.states, (times, 1)), sources=sources)


def noisy_cues(
    patterns: PatternSet,
    noise: float,
    per_pattern: int,
    rng: np.random.Generator,
    flips: int = 0,
    hidden: Flags | None = None,
    first: int | None = None,
) -> CueSet:
    """Copy each pattern, or the `first` few, and set its `hidden` units to 0.

    Each other unit is flipped with the probability `noise`, or exactly `flips` of them are.
    """
    sources = np.tile(np.arange(patterns.count)[:first], per_pattern)
    states = patterns.states[sources]
    if hidden is not None:
        states *= ~np.broadcast_to(hidden, patterns.states.shape)[sources]
    for state in states if flips else ():
        visible = np.flatnonzero(state)
        if flips > len(visible):
            raise InputError(
                f"A cue shows only {len(visible):,} units, so {flips:,} cannot be flipped. "
                "Ask for fewer.",
                "/cues/flips",
            )
        state[rng.choice(visible, flips, replace=False, shuffle=False)] *= -1
    if noise:
        flat, least_kept = states.reshape(-1), math.ceil(np.float32(noise) * 2**24) << 8
        for start in range(0, len(flat), 2**17):  # in parts, so that the random numbers stay small
            part = flat[start : start + 2**17]
            draws = rng.bit_generator.random_raw((len(part) + 1) // 2).view(np.uint32)
            part *= signs(draws[: len(part)] >= least_kept)
    return CueSet(states, sources)


def random_cues(count: int, n_units: int, rng: np.random.Generator) -> CueSet:
    return CueSet(coin_flips(rng, count, n_units), has_answers=False)


def half(shape: tuple[int, int], side: Side) -> Flags:
    """Mark the units in one half of a picture. An odd middle line is in neither."""
    marked = np.zeros(shape, np.bool_)
    lines = marked if side in ("top", "bottom") else marked.T
    count = len(lines) // 2
    if not count:
        raise InputError(
            f"Patterns of {shape[0]} × {shape[1]} units have no {side} half. "
            'Hide another side, or give the patterns a "shape".',
            "/cues/hide",
        )
    lines[slice(count) if side in ("top", "left") else slice(-count, None)] = True
    return marked.ravel()


def masked(shape: tuple[int, int], count: int, mask: Flags) -> Flags:
    """Mark the pixels under a picture's rows, one flat row, or a flat row for each pattern."""
    height, width = shape
    if mask.shape not in (shape, (1, height * width), (count, height * width)):
        raise InputError(
            f"The mask is {mask.shape[0]:,} × {mask.shape[1]:,}, but the patterns are {height:,} × "
            f"{width:,}. Give it their shape, or make it one row of {height * width:,}.",
            "/cues/hide/mask",
        )
    return mask.reshape(-1, height * width)


def best_matching(
    patterns: PatternSet,
    padded: States,
    cropped: States,
    may_invert: Flags,
    progress: Progress = no_progress,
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
        whole = _with_best_sign(padded[rows], may_invert[rows], patterns)
        whole[whole == 0] = background
        middle = _with_best_sign(cropped[rows], may_invert[rows], patterns)
        fits = [patterns.overlaps(each).max(axis=1, keepdims=True) for each in (whole, middle)]
        states[rows] = np.where(fits[0] >= fits[1], whole, middle)
    return states


def _with_best_sign(states: States, may_invert: Flags, patterns: PatternSet) -> States:
    """Negate the states that then match better. Noise can make a picture read as its negative."""
    overlaps = patterns.overlaps(states)
    is_kept = ~may_invert | (overlaps.max(axis=1) >= -overlaps.min(axis=1))
    signed: States = states * signs(is_kept)[:, None]
    return signed
