"""Tells the rows of data from blank rows, and from the remarks and summaries below them."""

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from neuroreel_engine.arrays import Indices
from neuroreel_engine.inputs.spelling import fold, is_number
from neuroreel_engine.inputs.tables.columns import Column

_FOOTER_ROWS = 20
_TOTALS = frozenset({"total", "totals", "grand total", "sum", "合計"})
_MEANS = frozenset({"mean", "average", "平均"})


def find_rows(columns: list[pa.ChunkedArray]) -> tuple[Indices, Indices]:
    """Return the indices of the rows of data, and those of the footer."""
    blank = np.ones(len(columns[0]), bool)
    for texts in columns:
        if blank.any():
            is_space = np.asarray(pc.utf8_is_space(texts))
            blank &= is_space | (np.asarray(pc.binary_length(texts)) == 0)
    filled = np.flatnonzero(~blank)
    end = len(filled)
    while end > max(len(filled) - _FOOTER_ROWS, 0) and _ends_in_footer(columns, filled[:end]):
        end -= 1
    return filled[:end], filled[end:]


def _ends_in_footer(columns: list[pa.ChunkedArray], rows: Indices) -> bool:
    last = int(rows[-1])
    texts = [fold(column[last].as_py()).rstrip(":") for column in columns]
    is_remark = len(texts) > 1 and not any(texts[1:]) and not is_number(texts[0])
    return any(
        pc.index(column, column[last]).as_py() == last  # A word of other rows too is a class.
        for text, column in zip(texts, columns, strict=True)
        if (is_remark and column is columns[0])
        or text in _TOTALS
        or (text in _MEANS and _ends_in_means(columns, rows))
    )


def _ends_in_means(columns: list[pa.ChunkedArray], rows: Indices) -> bool:
    for texts in columns:
        column = Column(0, "", texts.take(rows))
        values = column.numbers(column.evident_mark or ".")
        above = values[:-1][np.isfinite(values[:-1])]
        decimals = len(column.text(-1).replace(",", ".").partition(".")[2])
        # The row just above may be a total, which is no part of the mean.
        means = [part.mean() for part in (above, above[:-1]) if len(part)]
        if means and min(abs(values[-1] - means)) > max(0.51 * 0.1**decimals, abs(means[0]) / 1e9):
            return False
    return True
