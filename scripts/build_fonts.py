"""Make the TrueType fonts of the pictures from Debian's fonts-noto-core and fonts-noto-cjk.

Usage: python scripts/build_fonts.py /usr/share/fonts
"""

import sys
from itertools import product
from pathlib import Path

from fontTools import subset
from fontTools.fontBuilder import FontBuilder
from fontTools.pens.cu2quPen import Cu2QuPen
from fontTools.pens.ttGlyphPen import TTGlyphPen
from fontTools.ttLib import TTFont, newTable
from fontTools.ttLib.tables._k_e_r_n import KernTable_format_0
from matplotlib.ft2font import FT2Font, LoadFlags

from neuroreel_engine.drawing.shaping import COMMON_CHARACTERS
from neuroreel_engine.drawing.typefaces import FOLDER

KOREAN_FACE, CHINESE_FACE = 1, 2  # in the collection


def build(source: Path, name: str, characters: str = "", face: int = -1) -> None:
    """Keep these characters, or else all, and leave out hints and optional features."""
    font = TTFont(source, fontNumber=face, recalcTimestamp=False)
    options = subset.Options(hinting=False, name_IDs=["*"], notdef_outline=True)
    options.drop_tables += ["VORG", "vhea", "vmtx", "BASE"]
    if characters:  # None of these needs shaping.
        options.layout_features = []
    subsetter = subset.Subsetter(options)
    subsetter.populate(unicodes=map(ord, characters) if characters else font.getBestCmap())
    subsetter.subset(font)
    if "CFF " in font:
        to_truetype(font)
    if characters == COMMON_CHARACTERS:
        add_kerning(font, source)
    font.save(FOLDER / f"{name}.ttf")


def add_kerning(font: TTFont, source: Path) -> None:
    """Measure each pair in the source, and list them in a table that is quick to subset."""
    measured, names, table = FT2Font(source), font.getBestCmap(), KernTable_format_0()
    measured.set_size(font["head"].unitsPerEm, 72)
    table.coverage, table.kernTable = 1, {}
    for pair in product(names, repeat=2):
        places = measured.set_text("".join(map(chr, pair)), flags=LoadFlags.NO_HINTING)
        first, second = (names[code] for code in pair)
        if kerning := round(places[1, 0] / 64 - font["hmtx"][first][0]):
            table.kernTable[first, second] = kerning
    del font["GPOS"], font["GSUB"]
    font["kern"] = newTable("kern")
    font["kern"].version, font["kern"].kernTables = 0, [table]


def to_truetype(font: TTFont) -> None:
    """Turn cubic outlines into quadratic ones, the only kind that matplotlib embeds rightly."""
    glyphs = {}
    for name, glyph in font.getGlyphSet().items():
        pen = TTGlyphPen(None)
        glyph.draw(Cu2QuPen(pen, font["head"].unitsPerEm / 500, reverse_direction=True))
        glyphs[name] = pen.glyph()
    del font["CFF "]
    font.sfntVersion = "\0\1\0\0"
    builder = FontBuilder(font=font)
    builder.isTTF = True
    builder.setupGlyf(glyphs)
    builder.setupMaxp()
    builder.setupHorizontalMetrics(
        {name: (font["hmtx"][name][0], getattr(glyphs[name], "xMin", 0)) for name in glyphs}
    )


def encoded(codec: str, first: int, last: int) -> str:
    """Return the characters beyond Latin, Greek and Cyrillic in a range of two-byte codes."""
    text = "".join(code.to_bytes(2).decode(codec, "ignore") for code in range(first, last + 1))
    return "".join(char for char in text if char >= "\u3000")


def main(folder: Path) -> None:
    for weight in "Regular", "SemiBold":
        build(FOLDER / f"Inter-{weight}.otf", f"Inter-{weight}")
        build(FOLDER / f"Inter-{weight}.otf", f"Inter-{weight}-Common", COMMON_CHARACTERS)
    for script in "Arabic", "Hebrew", "Devanagari", "Thai":
        for name in f"NotoSans{script}-Regular", f"NotoSans{script}-Bold":
            build(folder / f"truetype/noto/{name}.ttf", name)
    collection = folder / "opentype/noto/NotoSansCJK-Regular.ttc"
    hangul = "".join(map(chr, [*range(0x3131, 0x318F), *range(0xAC00, 0xD7A4)]))
    build(collection, "NotoSansKR-Regular", hangul, KOREAN_FACE)
    # All of GB 2312, and the common traditional characters of Big5.
    chinese = encoded("gb2312", 0xA1A1, 0xF7FE) + encoded("big5", 0xA440, 0xC67E)
    build(collection, "NotoSansSC-Regular", chinese, CHINESE_FACE)


if __name__ == "__main__":
    main(Path(sys.argv[1]))
