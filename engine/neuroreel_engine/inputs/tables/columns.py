"""One column of a table, and its cells as numbers or as classes."""

import re
from contextlib import suppress
from dataclasses import dataclass, field
from functools import cached_property

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from neuroreel_engine.inputs.spelling import (
    MISSING,
    MISSING_NUMBER,
    NUMBER,
    DecimalMark,
    number_pattern,
    tidy,
)
from neuroreel_engine.phrases import name_position
from neuroreel_engine.specs.mlp.data import label_text

Numbers = NDArray[np.float64]
Mask = NDArray[np.bool_]

_SAMPLE_SIZE = 256
_PADDING = " \t\r\n\0\u200b\ufeff"
_MISSING_NUMBER = pa.array(sorted(MISSING_NUMBER))
_MEASUREMENT = r"^[<>~≈]? ?-?[0-9]+[.,][0-9]+ ?[^0-9]{0,6}$"  # such as 3.5 kg
_DATE = r"^(?:[0-9]{1,4}[-/.][0-9]{1,2}[-/.][0-9]{1,4}|[0-9]{1,2}:[0-9]{2})"
# Such as 1.0, 1.000000 or NumPy's 1.000e+00. Three zeros alone could be a thousand.
_PADDED_NUMBER = re.compile(r"-?[0-9]{1,15}[.,](?:0{1,2}|0{4,}|[0-9]+[eE][+-][0-9]{2})")
_WORDS_LIKE_GAPS = ("Na", "Nan")  # sodium, and a name


@dataclass(eq=False)
class Column:
    position: int
    header: str  # empty if it has none
    cells: pa.ChunkedArray
    _readings: dict[DecimalMark, Numbers] = field(default_factory=dict)

    @property
    def name(self) -> str:
        return self.header or name_position(self.position)

    def text(self, index: int) -> str:
        return tidy(self.cells[index].as_py())

    @cached_property
    def plain(self) -> Numbers | None:
        """The values, if every cell is a number as programs write it."""
        return _cast(self.cells)

    @cached_property
    def is_empty(self) -> bool:
        return len(self._sample) == 0 if self.plain is None else bool(self.missing.all())

    @cached_property
    def is_numeric(self) -> bool:
        """Most cells are numbers, so the rest are slips to report, not a reason to ignore it."""
        return self.plain is not None or self._mostly(f"{NUMBER}|{_MEASUREMENT}")

    @property
    def holds_dates(self) -> bool:
        return self._mostly(_DATE)

    @cached_property
    def holds_commas(self) -> bool:
        return self.plain is None and _contains(self._folded, ",")

    @cached_property
    def proven_mark(self) -> DecimalMark | None:
        """The decimal mark that explains more cells than the other, if one does."""
        lead = _count_gaps(_parse(self._sample, ",")) - _count_gaps(_parse(self._sample, "."))
        lead = lead or _count_gaps(self.numbers(",")) - _count_gaps(self.numbers("."))
        return None if lead == 0 else "." if lead > 0 else ","

    @cached_property
    def is_whole(self) -> bool:
        values = self.numbers("," if self.holds_commas else ".")[~self.missing]
        return bool(np.array_equal(values, np.round(values)))

    @cached_property
    def missing(self) -> Mask:
        """Where the column has a gap, if it is read as numbers."""
        if self.plain is not None:
            return np.isnan(self.plain)
        return np.asarray(pc.is_null(self._folded))

    def numbers(self, mark: DecimalMark) -> Numbers:
        """Read the cells with this decimal mark. NaN stands for any that is not a number."""
        if mark == "." and self.plain is not None:
            return self.plain
        if mark not in self._readings:
            self._readings[mark] = _parse(self._folded, mark)
        return self._readings[mark]

    @cached_property
    def spelling_count(self) -> int:
        return int(pc.count_distinct(self.cells).as_py())

    @cached_property
    def classes(self) -> tuple[list[str], NDArray[np.intp]]:
        """The distinct labels in order of appearance, and each row's index, or −1 for a gap."""
        encoded = self.cells.dictionary_encode().combine_chunks()
        names: dict[str, int] = {}
        indices = []
        for spelling in encoded.dictionary.to_pylist():
            name = tidy(spelling)
            if _PADDED_NUMBER.fullmatch(name):
                name = label_text(float(name.replace(",", ".")))
            is_gap = name.casefold() in MISSING and name not in _WORDS_LIKE_GAPS
            indices.append(-1 if is_gap else names.setdefault(name, len(names)))
        return list(names), np.array(indices, np.intp)[np.asarray(encoded.indices)]

    @cached_property
    def _folded(self) -> pa.ChunkedArray:
        folded = _fold(self.cells)
        return self.cells if folded.equals(self.cells) else folded  # keep no second copy

    @cached_property
    def _sample(self) -> pa.ChunkedArray:
        """Some filled cells from all along the column."""
        sample = _fold(_spread(self.cells)).drop_null()
        return sample if len(sample) > _SAMPLE_SIZE // 2 else _spread(self._folded.drop_null())

    def _mostly(self, pattern: str) -> bool:
        matches = np.asarray(pc.match_substring_regex(self._sample, pattern))
        return bool(2 * matches.sum() >= len(matches) > 0)


def _spread(cells: pa.ChunkedArray) -> pa.ChunkedArray:
    if len(cells) <= _SAMPLE_SIZE:
        return cells
    return cells.take(np.linspace(0, len(cells) - 1, _SAMPLE_SIZE).astype(np.int64))


def _fold(cells: pa.ChunkedArray) -> pa.ChunkedArray:
    """Do as `spelling.fold` does to a whole column, with nulls for gaps."""
    if not pc.all(pc.string_is_ascii(cells), min_count=0).as_py():
        cells = pc.replace_substring(pc.utf8_normalize(cells, "NFKC"), "−", "-")
    cells = pc.ascii_lower(pc.utf8_trim(cells, _PADDING))
    return pc.if_else(pc.is_in(cells, _MISSING_NUMBER), None, cells)


def _contains(cells: pa.ChunkedArray, character: str) -> bool:
    return bool(pc.any(pc.match_substring(cells, character)).as_py())


def _count_gaps(numbers: Numbers) -> int:
    return int(np.isnan(numbers).sum())


def _cast(cells: pa.ChunkedArray) -> Numbers | None:
    with suppress(pa.ArrowInvalid):
        cells[:16].cast(pa.float64())  # Arrow is slow to fail on a long column of words
        return np.asarray(cells.cast(pa.float64()))
    return None


def _parse(cells: pa.ChunkedArray, mark: DecimalMark) -> Numbers:
    if mark == "." or not _contains(cells, "."):
        numbers = _cast(cells if mark == "." else pc.replace_substring(cells, ",", "."))
        if numbers is not None:
            return numbers
    truth = np.asarray(pc.index_in(cells, pa.array(["false", "true"])).cast(pa.float64()))
    cells = pc.if_else(pc.match_substring_regex(cells, f"^{number_pattern(mark)}$"), cells, None)
    # A regular expression is slow to replace with, so only cells with ornaments go through one.
    ornament = f"[^0-9e+{mark}-]"
    percent = np.zeros(len(cells), bool)
    if pc.any(pc.match_substring_regex(cells, ornament)).as_py():
        percent = np.asarray(pc.ends_with(cells, "%").fill_null(False))
        cells = pc.replace_substring_regex(cells, ornament, "")
    numbers = np.asarray(pc.replace_substring(cells, mark, ".").cast(pa.float64()))
    if percent.any():
        # Among percentages, 15 might be 15% or 1500%. Whichever form is rarer is a slip.
        is_usual = percent == (2 * percent.sum() > np.isfinite(numbers).sum())
        numbers = np.where(is_usual | (numbers == 0), numbers / np.where(percent, 100, 1), np.nan)
    return np.where(np.isnan(truth), numbers, truth)
