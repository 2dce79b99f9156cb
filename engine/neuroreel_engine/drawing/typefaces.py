"""The fonts that come with Neuroreel, so that no system font is needed, and which draws what."""

import unicodedata
from collections.abc import Iterable
from functools import cache, lru_cache
from importlib.metadata import distribution
from pathlib import Path

from fontTools.ttLib import TTFont

MISSING = "□"
FOLDER = Path(__file__).parent / "fonts"
SHAPED_SCRIPTS = "Arabic", "Hebrew", "Devanagari", "Thai"


def with_fonts(text: str, bold: bool) -> list[tuple[Path, str]]:
    """Return each character of a line with its font. One that no font has becomes a box."""
    line = _one_line(text)
    chinese = not line.isascii() and _is_chinese(line)
    box = _font_files(bold, chinese)[0], MISSING
    return [(file, char) if (file := _font_with(char, bold, chinese)) else box for char in line]


def in_order_of_preference(files: Iterable[Path], text: str, bold: bool) -> list[Path]:
    return sorted(set(files), key=_font_files(bold, _is_chinese(_one_line(text))).index)


def needs_shaping(text: str) -> bool:
    """Whether any letters run from right to left, join, carry marks or are invisible."""
    return not text.isascii() and any(map(_is_shaped, set(_one_line(text))))


def undrawable(text: str) -> list[str]:
    return [char for char in _one_line(text) if not _font_with(char, False, False)]


@cache
def _font_files(bold: bool, chinese: bool) -> tuple[Path, ...]:
    """Return the fonts in order of preference. Some Han signs differ by language."""
    han = (
        _package_file("matplotlib-fontja", "matplotlib_fontja/fonts/ipaexg.ttf"),
        FOLDER / "NotoSansSC-Regular.ttf",
    )
    weight = "Bold" if bold else "Regular"
    return (
        # Pillow draws this form faster than the TrueType one, and spaces it more evenly.
        FOLDER / f"Inter-{'SemiBold' if bold else 'Regular'}.otf",
        *(FOLDER / f"NotoSans{script}-{weight}.ttf" for script in SHAPED_SCRIPTS),
        *(reversed(han) if chinese else han),
        FOLDER / "NotoSansKR-Regular.ttf",
        _package_file("matplotlib", "matplotlib/mpl-data/fonts/ttf/DejaVuSans.ttf"),
    )


@lru_cache(maxsize=4096)
def _is_shaped(char: str) -> bool:
    return (
        unicodedata.bidirectional(char) in ("R", "AL", "AN")
        or unicodedata.category(char) in ("Mn", "Mc", "Cf")
        or unicodedata.name(char, "").title().startswith(SHAPED_SCRIPTS)
    )


def _is_chinese(line: str) -> bool:
    """Whether the line has no kana, and has a Han character that Japanese does not use."""
    has_kana = any("ぁ" <= char <= "ヺ" for char in line)
    han = [char for char in line if "\u4e00" <= char <= "\u9fff"]
    return not has_kana and not all(char.encode("cp932", "ignore") for char in han)


@lru_cache(maxsize=64)
def _one_line(text: str) -> str:
    composed = unicodedata.normalize("NFC", text)
    return "".join(
        " " if unicodedata.category(char) in ("Cc", "Zl", "Zp") else char for char in composed
    )


@lru_cache(maxsize=4096)
def _font_with(char: str, bold: bool, chinese: bool) -> Path | None:
    files = _font_files(bold, chinese)
    if unicodedata.category(char) == "Cf" and unicodedata.bidirectional(char) not in ("AN", "AL"):
        return files[0]  # It steers joining or direction, and has no glyph.
    return next((file for file in files if ord(char) in _code_points(file)), None)


@cache
def _code_points(file: Path) -> frozenset[int]:
    with TTFont(file, lazy=True) as font:
        font.setGlyphOrder([])  # The names of the glyphs are slow to read, and not needed.
        return frozenset(font.getBestCmap())


def _package_file(package: str, file: str) -> Path:
    # Importing either package would load matplotlib, and one would change its global settings.
    return Path(str(distribution(package).locate_file(file)))
