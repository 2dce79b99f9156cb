"""Turns the characters of a text into patterns of on and off."""

import numpy as np
from numpy.typing import ArrayLike
from PIL import Image

from neuroreel_engine.drawing.text import text_mask, undrawable_notes
from neuroreel_engine.errors import InputError
from neuroreel_engine.inputs.pictures.patterns import ReadPatterns
from neuroreel_engine.inputs.pictures.sizes import Shape, centered, scaled_shape
from neuroreel_engine.inputs.spelling import tidy
from neuroreel_engine.phrases import quote, quote_all
from neuroreel_engine.progress import Progress, no_progress


def text_patterns(
    text: str,
    shape: Shape,
    pointer: str = "",
    progress: Progress = no_progress,
) -> ReadPatterns:
    """Draw each distinct character, all at one size and on one baseline."""
    characters = list(dict.fromkeys(tidy(text).replace(" ", "")))
    # A glyph must fit the shorter side, but a narrow glyph can be twice as tall as it is wide.
    font_size = min(max(min(max(shape), 2 * min(shape)), 64), 1024)
    masks = {}
    for i, character in enumerate(characters):
        progress(i / len(characters) / 2)
        if (
            not undrawable_notes([character])
            and (mask := text_mask(character, font_size, True)).any()
        ):
            masks[character] = mask
    if not masks:
        raise InputError(
            f"The text {quote(text)} has no character that can be drawn. Use Latin, Greek, "
            "Cyrillic, Chinese, Japanese or Korean characters.",
            f"{pointer}/text",
        )
    notes = []
    if undrawable_notes(characters):
        skipped = [each for each in characters if each not in masks]
        codes = " ".join(f"U+{ord(each):04X}" for each in skipped[:10])
        notes = [f"No font here has {quote_all(skipped)} ({codes}), so no pattern was made."]
    inked_rows = _inked_span(np.logical_or.reduce([mask.any(axis=1) for mask in masks.values()]))
    glyphs = [mask[inked_rows, _inked_span(mask.any(axis=0))] for mask in masks.values()]
    largest = (len(glyphs[0]), max(glyph.shape[1] for glyph in glyphs))
    # Leave a margin of 1/16 on each side.
    scale = min(
        (side - 2 * (side // 16)) / extent for side, extent in zip(shape, largest, strict=True)
    )
    bits = np.zeros((len(glyphs), *shape), bool)
    for i, glyph in enumerate(glyphs):
        progress((1 + i / len(glyphs)) / 2)
        height, width = scaled_shape(glyph.shape, scale)
        coverage = np.asarray(
            Image.fromarray(glyph).resize((width, height), Image.Resampling.HAMMING)
        )
        bits[i][centered((height, width), shape)] = coverage > 0.45 * coverage.max()
    return ReadPatterns(bits, list(masks), notes)


def _inked_span(is_inked: ArrayLike) -> slice:
    """Return the slice from the first true value to the last."""
    inked = np.flatnonzero(is_inked)
    return slice(inked[0], inked[-1] + 1)
