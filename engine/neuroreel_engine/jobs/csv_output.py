"""Writes CSV that a spreadsheet opens correctly, with no cell that it would run as a formula."""

import codecs
import io
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from neuroreel_engine.formulas import escape_formulas


@dataclass(frozen=True)
class Coded:
    """A column of text with few distinct values: row i holds `names[indices[i]]`."""

    indices: NDArray[np.integer[Any]]
    names: Sequence[str]


def write_csv(columns: Mapping[str, NDArray[Any] | Sequence[str] | Coded]) -> bytes:
    """Write columns under their headers. NaN becomes an empty cell."""
    # Imported here, as most jobs write no table and Arrow takes 40 MB.
    import pyarrow as pa
    from pyarrow import csv

    def as_array(column: NDArray[Any] | Sequence[str] | Coded) -> pa.Array:
        if isinstance(column, Coded):
            return as_array(column.names).take(column.indices)
        if isinstance(column, np.ndarray) and column.dtype.kind in "biuf":
            return pa.array(column, mask=np.isnan(column))
        return pa.array([escape_formulas(text) for text in column], pa.large_string())

    table = pa.table(
        list(map(as_array, columns.values())), names=list(map(escape_formulas, columns))
    )
    file = io.BytesIO()
    file.write(codecs.BOM_UTF8)  # without it, Excel assumes a legacy encoding
    csv.write_csv(table, file, csv.WriteOptions(eol="\r\n"))
    return file.getvalue()
