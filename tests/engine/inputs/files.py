"""Files for the readers' tests, made as other programs would save them."""

import io
import zipfile
from pathlib import Path

import numpy as np
import openpyxl
from PIL import Image

from neuroreel_engine.context import Upload

SAMPLES = Path(__file__).parent / "samples"

LETTER_F = np.array(
    [
        [cell == "#" for cell in row]
        for row in ["......", ".####.", ".#....", ".###..", ".#....", ".#....", ".#....", "......"]
    ]
)

HEADER, *_LINES = (
    line.split(",") for line in (SAMPLES / "tables/clean.csv").read_text("utf-8").splitlines()
)
ROWS = [[float(length), float(mass), kind] for length, mass, kind in _LINES]


def sample(name):
    return Upload(Path(name).name, (SAMPLES / name).read_bytes())


def text_file(text, encoding="utf-8"):
    return Upload("table.csv", text.encode(encoding))


def workbook(prepare=lambda book: None, **sheets):
    book = openpyxl.Workbook()
    book.remove(book.active)
    for name, rows in sheets.items():
        sheet = book.create_sheet(name)
        for row in rows:
            sheet.append(row)
    prepare(book)
    file = io.BytesIO()
    book.save(file)
    return Upload("table.xlsx", file.getvalue())


def picture(image, extension="png", **options):
    image = Image.fromarray(image) if isinstance(image, np.ndarray) else image
    file = io.BytesIO()
    image.save(file, Image.registered_extensions()[f".{extension}"], **options)
    return Upload(f"picture.{extension}", file.getvalue())


def painted(foreground, background, scale=8, dtype=np.uint8):
    """Return the letter F in these two colors."""
    is_foreground = np.kron(LETTER_F, np.ones((scale, scale), np.uint8))
    return np.array([background, foreground], dtype)[is_foreground]


def zipped(files, method=zipfile.ZIP_DEFLATED):
    file = io.BytesIO()
    with zipfile.ZipFile(file, "w", method) as archive:
        for name, data in files.items():
            archive.writestr(name, data)
    return Upload("files.zip", file.getvalue())
