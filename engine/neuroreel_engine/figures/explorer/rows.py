"""What the explorer tells of a row that is pointed at."""

from base64 import b64encode
from collections.abc import Sequence
from dataclasses import dataclass
from io import BytesIO
from math import ceil, isqrt
from typing import Any

from PIL import Image

from neuroreel_engine.arrays import Bytes, Floats, Indices
from neuroreel_engine.figures.explorer.packing import packed
from neuroreel_engine.figures.warp.warp import Warp

LONGEST_TEXT = 200
LONGEST_SIDE, MOST_PIXELS = 96, 8_000_000  # Of one row's picture, and of them all.


@dataclass(frozen=True, eq=False)
class RowDetails:
    """Each has an entry for each drawn row, in the order that they are painted."""

    numbers: Indices | None = None  # As the user counts the rows, if some were dropped.
    names: Sequence[str] | None = None
    predictions: Sequence[str] | Floats | None = None  # Classes as they are shown, or values.
    targets: Floats | None = None
    pictures: Bytes | None = None  # (n, height, width), or with 3 channels
    has_labels: bool = True  # If not, the colors stand for the predictions.


def describe_rows(warp: Warp, numbers: Indices, details: RowDetails) -> dict[str, Any]:
    dots, wrong = warp.dots, warp.wrong
    return {
        "count": len(numbers),
        "numbers": packed(numbers if details.numbers is None else details.numbers),
        "labels": packed(dots.labels),
        "hasLabels": details.has_labels and bool(dots.classes),
        "test": None if dots.test is None else packed(dots.test),
        "wrong": packed(wrong) if wrong is not None and wrong.any() else None,
        "names": _texts(details.names),
        "predictions": _texts(details.predictions),
        "targets": _texts(details.targets),
        "pictures": None if details.pictures is None else _mosaic(details.pictures),
    }


def _texts(values: Sequence[str] | Floats | None) -> dict[str, Any] | None:
    """Return each distinct text once, and which of them each row has."""
    if values is None:
        return None
    distinct = dict[str, int]()
    indices = [distinct.setdefault(_text(value), len(distinct)) for value in values]
    return {"texts": list(distinct), "indices": packed(indices)}


def _text(value: str | float) -> str:
    if isinstance(value, str):
        return value if len(value) <= LONGEST_TEXT else value[: LONGEST_TEXT - 1] + "…"
    return (f"{value:,.0f}" if 1e4 <= abs(value) < 1e15 else f"{value:.5g}").replace("-", "−")


def _mosaic(pictures: Bytes) -> dict[str, Any]:
    """Put all the pictures into one image, in reading order. Large ones are made smaller."""
    count, longest = len(pictures), max(pictures.shape[1:3])
    shrink = min(min(LONGEST_SIDE, isqrt(MOST_PIXELS // count)) / longest, 1)
    height, width = (max(round(side * shrink), 1) for side in pictures.shape[1:3])
    columns, is_gray = isqrt(count - 1) + 1, pictures.ndim == 3
    mosaic = Image.new("L" if is_gray else "RGB", (columns * width, ceil(count / columns) * height))
    for index, picture in enumerate(pictures):
        small = Image.fromarray(picture).resize((width, height), Image.Resampling.BOX)
        mosaic.paste(small, (index % columns * width, index // columns * height))
    file, format = BytesIO(), "png" if is_gray else "jpeg"
    mosaic.save(file, format, compress_level=3, quality=80, subsampling=0)
    url = f"data:image/{format};base64,{b64encode(file.getvalue()).decode()}"
    return {"url": url, "width": width, "height": height, "columns": columns}
