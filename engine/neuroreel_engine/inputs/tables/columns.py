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
    MISSING_NUMBER,
    NUMBER,
    DecimalMark,
    class_names,
    fold,
    number_regex,
    tidy,
)
from neuroreel_engine.phrases import name_position

Numbers = NDArray[np.float64]
Mask = NDArray[np.bool_]

FEW = 20  # more distinct numbers than this are amounts, not the names of classes

_SAMPLE_SIZE = 256
_PADDING = " \t\r\n\0\u200b\ufeff"
_MISSING_NUMBER = pa.array(sorted(MISSING_NUMBER))
_WORD = re.compile(r"[^\W_]+|#")
_CAMEL_HUMP = re.compile(r"(?<=[a-z])(?=[A-Z])")
_MEASUREMENT = r"^[<>~≈]? ?-?[0-9]+[.,][0-9]+ ?[^0-9]{0,6}$"  # such as 3.5 kg
_DATE = r"^(?:[0-9]{1,4}[-/.][0-9]{1,2}[-/.][0-9]{1,4}|[0-9]{1,2}:[0-9]{2})"


@dataclass(eq=False)
class Column:
    position: int
    header: str  # empty if it has none
    cells: pa.ChunkedArray
    parts: tuple["Column", ...] = ()  # the one-hot columns that this one was made from
    _classes: dict[tuple[str, ...], tuple[list[str], NDArray[np.intp]]] = field(
        default_factory=dict
    )
    _numbers_by_mark: dict[DecimalMark, Numbers] = field(default_factory=dict)

    @property
    def name(self) -> str:
        return self.header or name_position(self.position)

    def text(self, index: int) -> str:
        return tidy(self.cells[index].as_py())

    @cached_property
    def plain_numbers(self) -> Numbers | None:
        """The values, if every cell is a number as programs write it."""
        return _cast(self.cells)

    @cached_property
    def is_empty(self) -> bool:
        return len(self._sample) == 0 if self.plain_numbers is None else bool(self.missing.all())

    @cached_property
    def is_numeric(self) -> bool:
        """Whether at least half of the sampled cells are numbers. The rest count as mistakes."""
        return self.plain_numbers is not None or self._mostly_matches(f"{NUMBER}|{_MEASUREMENT}")

    @cached_property
    def is_mixed(self) -> bool:
        """Whether whole numbers stand among more words than mistakes explain: 1, 2, "3+"."""
        if self.plain_numbers is not None or not self.is_numeric:
            return False
        words = len(self._sample) - self._count_matches(f"{NUMBER}|{_MEASUREMENT}")
        return words > max(1, len(self._sample) / 20) and self.is_whole

    @cached_property
    def holds_words(self) -> bool:
        return not self.is_numeric or (self.is_mixed and self.spelling_count <= FEW // 2)

    @property
    def holds_dates(self) -> bool:
        return self._mostly_matches(_DATE)

    @cached_property
    def holds_commas(self) -> bool:
        return self.plain_numbers is None and _contains(self._folded, ",")

    @cached_property
    def evident_mark(self) -> DecimalMark | None:
        """The decimal mark with which more cells are numbers, or None if both do equally well."""
        point_advantage = _count_nan(_parse(self._sample, ",")) - _count_nan(
            _parse(self._sample, ".")
        )
        point_advantage = point_advantage or _count_nan(self.numbers(",")) - _count_nan(
            self.numbers(".")
        )
        return None if point_advantage == 0 else "." if point_advantage > 0 else ","

    @cached_property
    def is_whole(self) -> bool:
        values = self.numbers("," if self.holds_commas else ".")
        return not any((part > np.floor(part)).any() for part in (values[:_SAMPLE_SIZE], values))

    @cached_property
    def missing(self) -> Mask:
        """Which rows have no value, if the column is read as numbers. Shape (n_rows,)."""
        if self.plain_numbers is not None:
            return np.isnan(self.plain_numbers)
        return np.asarray(pc.is_null(self._folded))

    def numbers(self, mark: DecimalMark) -> Numbers:
        """Read the cells with this decimal mark. NaN stands for any that is not a number."""
        if mark == "." and self.plain_numbers is not None:
            return self.plain_numbers
        if mark not in self._numbers_by_mark:
            self._numbers_by_mark[mark] = _parse(self._folded, mark)
        return self._numbers_by_mark[mark]

    @cached_property
    def spelling_count(self) -> int:
        """The number of distinct cells, before they are tidied."""
        return len(pc.unique(self.cells) if self.is_numeric else self._encoded.dictionary)

    def classes(self, known: tuple[str, ...] = ()) -> tuple[list[str], NDArray[np.intp]]:
        """Return the classes in order of appearance, and each row's index (−1 for a gap)."""
        if known in self._classes:
            return self._classes[known]
        names: dict[str, int] = {}
        indices = [
            -1 if name is None else names.setdefault(name, len(names))
            for name in class_names(self._encoded.dictionary.to_pylist(), known)
        ]
        labels = np.array(indices, np.intp).take(np.asarray(self._encoded.indices))
        return self._classes.setdefault(known, (list(names), labels))

    @cached_property
    def header_words(self) -> str:
        """The header's words in lower case, with one space between: "PassengerId" has two."""
        return " ".join(_WORD.findall(fold(_CAMEL_HUMP.sub(" ", self.header))))

    @cached_property
    def _encoded(self) -> pa.DictionaryArray:
        return self.cells.dictionary_encode().combine_chunks()

    @cached_property
    def _folded(self) -> pa.ChunkedArray:
        folded = _fold(self.cells)
        return self.cells if folded.equals(self.cells) else folded  # saves memory

    @cached_property
    def _sample(self) -> pa.ChunkedArray:
        """Some cells that have a value, folded, and evenly spaced along the column."""
        sample = _fold(_even_sample(self.cells)).drop_null()
        return sample if len(sample) > _SAMPLE_SIZE // 2 else _even_sample(self._folded.drop_null())

    def _mostly_matches(self, regex: str) -> bool:
        return 2 * self._count_matches(regex) >= len(self._sample) > 0

    def _count_matches(self, regex: str) -> int:
        return int(np.asarray(pc.match_substring_regex(self._sample, regex)).sum())


def _even_sample(cells: pa.ChunkedArray) -> pa.ChunkedArray:
    if len(cells) <= _SAMPLE_SIZE:
        return cells
    return cells.take(np.linspace(0, len(cells) - 1, _SAMPLE_SIZE).astype(np.int64))


def _fold(cells: pa.ChunkedArray) -> pa.ChunkedArray:
    """Fold a whole column, much as `spelling.fold` does. Missing values become null."""
    if not pc.all(pc.string_is_ascii(cells), min_count=0).as_py():
        cells = pc.replace_substring(pc.utf8_normalize(cells, "NFKC"), "−", "-")
    cells = pc.ascii_lower(pc.utf8_trim(cells, _PADDING))
    return pc.if_else(pc.is_in(cells, _MISSING_NUMBER), None, cells)


def _contains(cells: pa.ChunkedArray, character: str) -> bool:
    return any(pc.any(pc.match_substring(chunk, character)).as_py() for chunk in cells.chunks)


def _count_nan(numbers: Numbers) -> int:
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
    booleans = np.asarray(pc.index_in(cells, pa.array(["false", "true"])).cast(pa.float64()))
    cells = pc.if_else(pc.match_substring_regex(cells, f"^{number_regex(mark)}$"), cells, None)
    # Remove currency signs, % and thousands separators. That is slow, so first check for any.
    decoration = f"[^0-9e+{mark}-]"
    percent = np.zeros(len(cells), bool)
    if pc.any(pc.match_substring_regex(cells, decoration)).as_py():
        percent = np.asarray(pc.ends_with(cells, "%").fill_null(False))
        cells = pc.replace_substring_regex(cells, decoration, "")
    numbers = np.asarray(pc.replace_substring(cells, mark, ".").cast(pa.float64()))
    if percent.any():
        # Among percentages, 15 might be 15% or 1500%. The rarer form counts as a mistake.
        is_usual = percent == (2 * percent.sum() > np.isfinite(numbers).sum())
        numbers = np.where(is_usual | (numbers == 0), numbers / np.where(percent, 100, 1), np.nan)
    return np.where(np.isnan(booleans), numbers, booleans)
