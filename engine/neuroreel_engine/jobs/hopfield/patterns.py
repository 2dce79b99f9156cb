"""Turn a spec's `patterns` into two-tone patterns, or into gray or color pictures."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from neuroreel_engine.context import Context
from neuroreel_engine.hopfield import datasets
from neuroreel_engine.hopfield.continuous.pictures import PictureSet
from neuroreel_engine.hopfield.patterns import PatternSet
from neuroreel_engine.hopfield.states import RandomStream, coin_flips, signs
from neuroreel_engine.inputs.pictures.arrays import array_pictures, rows_as_pictures
from neuroreel_engine.inputs.pictures.glyphs import text_patterns
from neuroreel_engine.inputs.pictures.patterns import (
    cut_photographs,
    read_drawings,
    read_photographs,
)
from neuroreel_engine.inputs.pictures.sources import Sources
from neuroreel_engine.phrases import printable
from neuroreel_engine.specs.hopfield import patterns as sources
from neuroreel_engine.specs.hopfield.base import HopfieldJob

Notes = Sequence[str]  # what the user should know about how their files were read


def load_patterns(spec: HopfieldJob, context: Context) -> tuple[PatternSet | PictureSet, Notes]:
    match source := spec.patterns:
        case sources.Letters():
            return datasets.letters(), ()
        case sources.Mnist():
            samples = range(source.first, source.first + source.per_digit)
            return datasets.mnist(source.digits, samples), ()
        case sources.RandomPatterns():
            rng = RandomStream.PATTERNS.generator(spec.seed)
            return PatternSet.numbered(coin_flips(rng, source.count, source.units)), ()
        case sources.PatternText():
            read = text_patterns(source.text, source.shape, "/patterns", context.phase("reading"))
            return PatternSet.from_pictures(read.bits, read.names), read.notes
        case sources.Photos():
            photos = datasets.photos()
            pictures = array_pictures(np.array(list(photos.values())), "", "/patterns")
            given = Sources.of_arrays(pictures, context.limits, "/patterns")
            patterns, notes = _read(given, spec, source, source.shape)
            return replace(patterns, labels=list(photos)), notes
        case sources.PatternValues():
            patterns, notes = _from_values(source, spec, context)
        case _:
            assert isinstance(source, sources.PatternPictures)
            uploads, progress = (
                [context.uploads[id] for id in source.uploads],
                context.phase("reading"),
            )
            given = Sources.of_uploads(uploads, context.limits, source.shape, "/patterns", progress)
            patterns, notes = _read(given, spec, source, source.shape, source.invert)
    source.check_labels(patterns.count)
    labels = [printable(label) for label in source.labels or ()]
    return replace(patterns, labels=labels or patterns.labels), notes


def _from_values(
    source: sources.PatternValues, spec: HopfieldJob, context: Context
) -> tuple[PatternSet | PictureSet, Notes]:
    stack = np.array(source.values, np.float32)
    stack = rows_as_pictures(stack, source.shape) if stack.ndim == 2 else stack
    pictures = array_pictures(stack, "", "/patterns/values")
    shape = pictures[0].measure(context.limits)
    if pictures[0].is_two_tone and source.tones in ("auto", "two"):
        return PatternSet.numbered(signs(stack.reshape(len(stack), -1) > 0), shape), ()
    patterns, notes = _read(
        Sources.of_arrays(pictures, context.limits, "/patterns"), spec, source, shape
    )
    if 1 < stack.max() < 64:
        notes = [*notes, f"The values reach only {stack.max():g}, but were read as 0 to 255."]
    return patterns, notes


def _read(
    given: Sources,
    spec: HopfieldJob,
    source: sources.Toned,
    shape: tuple[int, int] | None,
    invert: bool = False,
) -> tuple[PatternSet | PictureSet, Notes]:
    tones, reason = source.tones, spec.two_tone_setting()
    if tones == "two" or not (
        spec.continuous_setting() or (not reason and given.are_photographs())
    ):
        are_photographs = bool(reason) and given.are_photographs()
        read = (cut_photographs if are_photographs else read_drawings)(given, shape, invert)
        notes = read.notes
        if are_photographs and reason and tones == "auto":
            notes = [*notes, f"The pictures were cut to two tones, which {reason.words} needs."]
        return replace(PatternSet.from_pictures(read.bits, read.names), cuts=read.cuts), notes
    kept = read_photographs(given, shape, tones)
    return PictureSet.of(kept.levels, given.labels()), kept.notes
