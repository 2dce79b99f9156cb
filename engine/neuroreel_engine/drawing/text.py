"""One line of text: its width and its pixels.

Pillow draws most text. Text that needs shaping goes to matplotlib, which is slow to load.
"""

from collections.abc import Iterable, Sequence
from functools import lru_cache
from itertools import pairwise
from math import ceil
from pathlib import Path

import numpy as np
from PIL import Image, ImageDraw, ImageFont

from neuroreel_engine.arrays import Bytes
from neuroreel_engine.drawing.typefaces import MISSING, needs_shaping, undrawable, with_fonts

# In ems: a line's height, how far its baseline lies below its middle, and the room for tall marks.
LINE_HEIGHT = 1.4
BASELINE_DROP = 0.36
MASK_HEIGHT = 1.8
END = Path(), ""  # What follows the last character.


def undrawable_notes(texts: Iterable[str | None]) -> list[str]:
    """Return a note that names the characters which no font has, if there are any."""
    chars = dict.fromkeys(char for text in texts for char in undrawable(text or ""))
    named = [f"{char} (U+{ord(char):04X})" for char in chars]
    if not named:
        return []
    more = f" and {len(named) - 20} more" if len(named) > 20 else ""
    return [f"No font here has {', '.join(named[:20])}{more}; pictures show {MISSING} instead."]


@lru_cache(maxsize=4096)
def text_width(text: str, size: int, bold: bool = False) -> float:
    if needs_shaping(text):
        from neuroreel_engine.drawing.shaping import shaped_width

        return shaped_width(text, size, bold)
    return sum(advance for _, _, advance in _spaced(text, size, bold))


def first_that_fits(texts: Sequence[str], size: int, width: float) -> str:
    """Return the first wording that is no wider than `width`, or else the last."""
    return next((text for text in texts if text_width(text, size) <= width), texts[-1])


def shortened(text: str, size: int, width: float, bold: bool = False) -> str:
    """Cut the text, with an ellipsis, so that it is no wider than `width`."""
    text = text[: max(int(width), 0) + 1]  # no glyph is narrower than a pixel
    if (full := text_width(text, size, bold)) <= width:
        return text
    keep = min(len(text) - 1, int(len(text) * width / full) + 2)
    while keep > 0 and text_width(text[:keep].rstrip() + "…", size, bold) > width:
        keep -= 1
    return text[:keep].rstrip() + "…" if keep > 0 else ""


def text_mask(text: str, size: int, bold: bool = False) -> Bytes:
    """Return one line's coverage, 0 to 255, shape (height, width), centered vertically."""
    width, height = ceil(text_width(text, size, bold) + size / 8), 2 * ceil(size * MASK_HEIGHT / 2)
    baseline = height // 2 + round(size * BASELINE_DROP)
    if needs_shaping(text):
        from neuroreel_engine.drawing.shaping import shaped_mask

        return shaped_mask(text, size, bold, width, height, baseline)
    # Captions differ from frame to frame in a few digits, so each glyph is drawn only once.
    margin = 2 * size  # A glyph may reach past the line's box.
    mask, x = np.zeros((height + 2 * margin, width + 2 * margin), np.uint8), float(margin)
    for file, char, advance in _spaced(text, size, bold):
        glyph, left, top = _glyph(file, size, char)
        left, top = left + round(x), top + baseline + margin
        place = mask[top : top + len(glyph), left : left + glyph.shape[1]]
        np.maximum(place, glyph, out=place)
        x += advance
    return mask[margin:-margin, margin:-margin].copy()


@lru_cache(maxsize=16)  # A text is measured, and then drawn.
def _spaced(text: str, size: int, bold: bool) -> list[tuple[Path, str, float]]:
    """Return each character with its font, and the distance to the next."""
    return [
        (file, char, _advance(file, size, char, next_char if next_file is file else ""))
        for (file, char), (next_file, next_char) in pairwise([*with_fonts(text, bold), END])
    ]


@lru_cache(maxsize=16384)
def _advance(file: Path, size: int, char: str, next_char: str) -> float:
    """Measure the two together, for their kerning."""
    font = _font(file, size)
    return font.getlength(char + next_char) - font.getlength(next_char)


@lru_cache(maxsize=512)
def _glyph(file: Path, size: int, char: str) -> tuple[Bytes, int, int]:
    """Return a character's coverage, and where its corner lies from the pen."""
    font = _font(file, size)
    left, top, right, bottom = map(int, font.getbbox(char, anchor="ls"))
    image = Image.new("L", (right - left, bottom - top))
    ImageDraw.Draw(image).text((-left, -top), char, 255, font, anchor="ls")
    return np.array(image), left, top


@lru_cache(maxsize=64)
def _font(file: Path, size: int) -> ImageFont.FreeTypeFont:
    return ImageFont.truetype(file, size)
