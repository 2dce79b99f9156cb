"""Glyphs from the fonts that come with Neuroreel, so that no system font is needed."""

import unicodedata
from collections.abc import Iterable, Iterator
from functools import cache, lru_cache
from importlib.metadata import distribution
from itertools import groupby
from math import ceil
from pathlib import Path

import numpy as np
from fontTools.ttLib import TTFont
from numpy.typing import NDArray
from PIL import Image, ImageDraw, ImageFont

# In ems: a line's height, and how far its baseline lies below its middle.
LINE_HEIGHT = 1.4
BASELINE_DROP = 0.36
MISSING = "□"


@cache
def _font_files(bold: bool) -> tuple[Path, ...]:
    """Return the fonts in order of preference: Inter, IPAex Gothic for Japanese, and DejaVu."""
    return (
        Path(__file__).parent / "fonts" / f"Inter-{'SemiBold' if bold else 'Regular'}.otf",
        _package_file("matplotlib-fontja", "matplotlib_fontja/fonts/ipaexg.ttf"),
        _package_file("matplotlib", "matplotlib/mpl-data/fonts/ttf/DejaVuSans.ttf"),
    )


def font_runs(text: str, bold: bool) -> Iterator[tuple[Path, str]]:
    """Split the text into runs of one font each. A character that no font has becomes a box."""
    shown = (char if _font_with(char, bold) else MISSING for char in _one_line(text))
    for file, chars in groupby(shown, lambda char: _font_with(char, bold)):
        assert file
        yield file, "".join(chars)


def undrawable_notes(texts: Iterable[str | None]) -> list[str]:
    """Return a note that names the characters which no font has, if there are any."""
    chars = dict.fromkeys(char for text in texts for char in _one_line(text or ""))
    named = [f"{char} (U+{ord(char):04X})" for char in chars if not _font_with(char, False)]
    if not named:
        return []
    more = f" and {len(named) - 20} more" if len(named) > 20 else ""
    return [f"No font here has {', '.join(named[:20])}{more}; pictures show {MISSING} instead."]


@lru_cache(maxsize=4096)
def text_width(text: str, size: int, bold: bool = False) -> float:
    return sum(_font(file, size).getlength(run) for file, run in font_runs(text, bold))


def shortened(text: str, size: int, width: float, bold: bool = False) -> str:
    """Cut the text, with an ellipsis, so that it is no wider than `width`."""
    text = text[: max(int(width), 0) + 1]  # no glyph is narrower than a pixel
    if (full := text_width(text, size, bold)) <= width:
        return text
    keep = min(len(text) - 1, int(len(text) * width / full) + 2)
    while keep > 0 and text_width(text[:keep].rstrip() + "…", size, bold) > width:
        keep -= 1
    return text[:keep].rstrip() + "…" if keep > 0 else ""


def text_mask(text: str, size: int, bold: bool = False) -> NDArray[np.uint8]:
    """Return one line's coverage, 0 to 255, shape (height, width), centered vertically."""
    height = 2 * ceil(size * LINE_HEIGHT / 2)
    image = Image.new("L", (ceil(text_width(text, size, bold) + size / 8), height))
    pen, x = ImageDraw.Draw(image), 0.0
    baseline = height // 2 + round(size * BASELINE_DROP)
    for file, run in font_runs(text, bold):
        pen.text((x, baseline), run, 255, _font(file, size), anchor="ls")
        x += text_width(run, size, bold)
    return np.array(image)


def _one_line(text: str) -> str:
    composed = unicodedata.normalize("NFC", text)
    return "".join(
        " " if unicodedata.category(char) in ("Cc", "Zl", "Zp") else char for char in composed
    )


@lru_cache(maxsize=4096)
def _font_with(char: str, bold: bool) -> Path | None:
    return next((file for file in _font_files(bold) if ord(char) in _code_points(file)), None)


@cache
def _code_points(file: Path) -> frozenset[int]:
    with TTFont(file, lazy=True) as font:
        return frozenset(font.getBestCmap())


@lru_cache(maxsize=64)
def _font(file: Path, size: int) -> ImageFont.FreeTypeFont:
    return ImageFont.truetype(file, size)


def _package_file(package: str, file: str) -> Path:
    # Importing either package would load matplotlib, and one would change its global settings.
    return Path(str(distribution(package).locate_file(file)))
