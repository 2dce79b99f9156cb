"""Turns the `points` of `mlp.predict` into a model's inputs."""

import math
from collections.abc import Sequence
from contextlib import suppress

import numpy as np

from neuroreel_engine.arrays import Floats
from neuroreel_engine.errors import InputError
from neuroreel_engine.inputs.spelling import find_words
from neuroreel_engine.mlp.model import Model
from neuroreel_engine.phrases import quote, quote_all
from neuroreel_engine.specs.mlp.data import label_text

Cells = Sequence[float | str]


def read_inline_points(rows: Sequence[Cells], model: Model) -> Floats:
    """Each row has a cell for each feature. Words become one-hot."""
    count = len(model.features) if model.features else model.n_features
    if len(rows[0]) != count:
        names = f" ({quote_all(model.features)})" if model.features else ""
        raise InputError(
            f"The model takes {count} inputs{names}, but each point has {len(rows[0])}.", "/points"
        )
    columns = []
    for index in range(count):
        cells = [row[index] for row in rows]
        words = model.categories.get(model.features[index]) if model.features else None
        columns.append(_one_hot(cells, words, index) if words else _numbers(cells, index))
    return np.column_stack(columns)


def _numbers(cells: Cells, column: int) -> Floats:
    with suppress(ValueError):
        if np.isfinite(numbers := np.array(cells, float)).all():
            return numbers
    row = next(row for row, cell in enumerate(cells) if not _is_number(cell))
    raise InputError(
        f"The model takes a finite number here, not {quote(str(cells[row]))}.",
        f"/points/{row}/{column}",
    )


def _is_number(cell: float | str) -> bool:
    with suppress(ValueError):
        return math.isfinite(float(cell))
    return False


def _one_hot(cells: Cells, words: tuple[str, ...], column: int) -> Floats:
    distinct = list(dict.fromkeys(cells))
    indices = dict(zip(distinct, find_words(map(label_text, distinct), words), strict=True))
    for cell, index in indices.items():
        if index < 0:
            raise InputError(
                f"The model never saw {quote(label_text(cell))}. It knows {quote_all(words)}. "
                "Correct it, or train again with this value.",
                f"/points/{cells.index(cell)}/{column}",
            )
    one_hot = np.zeros((len(cells), len(words)))
    one_hot[np.arange(len(cells)), [indices[cell] for cell in cells]] = 1
    return one_hot
