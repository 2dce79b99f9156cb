"""The states that recall starts from."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from neuroreel_engine.context import Context
from neuroreel_engine.errors import InputError
from neuroreel_engine.hopfield.patterns import PatternSet, from_rows
from neuroreel_engine.hopfield.states import Indices, States, batches, coin_flips, signs
from neuroreel_engine.inputs.pictures.patterns import read_cues
from neuroreel_engine.specs.hopfield import patterns as sources


@dataclass(frozen=True)
class CueSet:
    states: States  # (count, n_units)
    sources: Indices | None = None  # the pattern that each was made from, if that is known
    names: Sequence[str] = ()  # of uploaded pictures
    notes: Sequence[str] = ()
    aimless: bool = False  # random starts have no right answer

    def __len__(self) -> int:
        return len(self.states)

    def label(self, index: int, patterns: PatternSet) -> str:
        if self.sources is not None:
            return patterns.labels[int(self.sources[index])]
        return self.names[index] if self.names else f"cue {index}"


def make_cues(
    source: sources.Cues, patterns: PatternSet, rng: np.random.Generator, context: Context
) -> CueSet:
    match source:
        case sources.NoisyCues():
            return _noisy(source, patterns, rng)
        case sources.HiddenCues():
            return _half_hidden(source.hide, patterns)
        case sources.RandomCues():
            return CueSet(coin_flips(rng, source.random, patterns.n_units), aimless=True)
        case sources.CueValues():
            return CueSet(from_rows(source.values))
        case sources.CuePictures():
            return _pictured(source, patterns, context)


def _noisy(source: sources.NoisyCues, patterns: PatternSet, rng: np.random.Generator) -> CueSet:
    origins = np.tile(np.arange(patterns.count), source.per_pattern)
    states = patterns.states[origins]
    flat = states.reshape(-1)
    for start in range(0, len(flat), 2**17):
        part = flat[start : start + 2**17]
        part *= signs(rng.random(len(part), np.float32) >= source.noise)
    return CueSet(states, origins)


def _half_hidden(side: sources.Side, patterns: PatternSet) -> CueSet:
    states = patterns.states.copy()
    grids = states.reshape(-1, *patterns.shape)
    lines = grids if side in ("top", "bottom") else grids.swapaxes(1, 2)
    half = lines.shape[1] // 2
    if not half:
        raise InputError(
            f"Patterns of {patterns.shape[0]} × {patterns.shape[1]} units have no {side} half. "
            'Hide another side, or give the patterns a "shape".',
            "/cues/hide",
        )
    lines[:, slice(half) if side in ("top", "left") else slice(-half, None)] = 0
    return CueSet(states, np.arange(patterns.count))


def _pictured(source: sources.CuePictures, patterns: PatternSet, context: Context) -> CueSet:
    read = read_cues(
        [context.uploads[id] for id in source.uploads],
        context.limits,
        shape=patterns.shape,
        pointer="/cues",
        progress=lambda done: context.progress("reading", done),
    )
    bits, covered, cropped = (
        grids.reshape(len(grids), -1) for grids in (read.bits, read.covered, read.cropped)
    )
    corners = patterns.states.reshape(-1, *patterns.shape)[:, [0, 0, -1, -1], [0, -1, 0, -1]]
    background = np.int8(1 if corners.sum() > 0 else -1)
    states = np.empty(bits.shape, np.int8)
    for rows in batches(len(bits), patterns.count, patterns.n_units):
        context.progress("reading", 1)
        whole = _positive(signs(bits[rows]) * covered[rows], patterns)
        whole[whole == 0] = background
        middle = _positive(signs(cropped[rows]), patterns)
        fits = [patterns.overlaps(each).max(axis=1, keepdims=True) for each in (whole, middle)]
        states[rows] = np.where(fits[0] >= fits[1], whole, middle)
    return CueSet(states, None, read.names, read.notes)


def _positive(states: States, patterns: PatternSet) -> States:
    """Negate where that matches a stored pattern better. Noise can turn a cue's border."""
    overlaps = patterns.overlaps(states)
    turned: States = states * signs(overlaps.max(axis=1) >= -overlaps.min(axis=1))[:, None]
    return turned
