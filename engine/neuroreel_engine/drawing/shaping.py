"""Text as matplotlib lays it out: ordered by SheenBidi, and shaped by HarfBuzz."""

from functools import cache, lru_cache
from pathlib import Path
from typing import Any

import numpy as np
from matplotlib.backends.backend_agg import RendererAgg
from matplotlib.font_manager import FontEntry, FontProperties, fontManager
from matplotlib.path import Path as Outline
from matplotlib.textpath import text_to_path
from matplotlib.transforms import Affine2D

from neuroreel_engine.arrays import Bytes
from neuroreel_engine.drawing.typefaces import in_order_of_preference, with_fonts

# A small copy of Inter has only these. Embedding it in a PDF takes a fifth of the time.
COMMON_CHARACTERS = "".join(map(chr, range(32, 127))) + "·×−–…²±≈β"


def line_and_font(text: str, size: float, bold: bool) -> tuple[str, FontProperties]:
    """Return what to give to matplotlib, which must see the whole line to order it."""
    files, chars = zip(*with_fonts(text, bold), strict=True)
    preferred = in_order_of_preference(files, text, bold)
    if set(chars) <= set(COMMON_CHARACTERS):
        preferred = [file.with_stem(f"{file.stem}-Common") for file in preferred]
    families = [_family(file) for file in preferred]
    return "".join(chars), FontProperties(
        family=families, style="normal", weight="normal", size=size
    )


def shaped_width(text: str, size: int, bold: bool) -> float:
    return float(np.max(outline(text, bold).vertices, axis=0, initial=0)[0]) * size


def shaped_mask(text: str, size: int, bold: bool, width: int, height: int, baseline: int) -> Bytes:
    renderer: Any = RendererAgg(width, height, 72)  # type: ignore[no-untyped-call]
    pen, place = renderer.new_gc(), Affine2D().scale(size).translate(0, height - baseline)
    pen.set_linewidth(0)
    pen.set_snap(False)
    renderer.draw_path(pen, outline(text, bold), place, (0, 0, 0))
    return np.asarray(renderer.buffer_rgba())[..., 3].copy()


@lru_cache(maxsize=256)
def outline(text: str, bold: bool) -> Outline:
    """Return the line's glyphs, in ems."""
    line, font = line_and_font(text, 1, bold)
    corners, codes = text_to_path.get_text_path(font, line)
    return Outline(np.reshape(corners, (-1, 2)) / text_to_path.FONT_SCALE, codes)


@cache
def _family(file: Path) -> str:
    """Make the font known to matplotlib, under a name that no system font has."""
    # matplotlib embeds only TrueType rightly in a PDF, so Inter comes in that form too.
    entry = FontEntry(str(file.with_suffix(".ttf")), name=f"Neuroreel {file.stem}", size="scalable")
    fontManager.ttflist.append(entry)
    return entry.name
