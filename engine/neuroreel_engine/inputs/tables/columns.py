"""One column of a table, and its cells as numbers or as classes."""

import re
from contextlib import suppress
from dataclasses import dataclass, field
from functools import cached_property, partial
from typing import get_args

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from neuroreel_engine.arrays import Flags, evenly_spaced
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

FEW = 20  # more distinct numbers than this are amounts, not the names of classes

_SAMPLE_SIZE = 256
_PADDING = " \t\r\n\0\u200b\ufeff"
_MISSING_NUMBER = pa.array(sorted(MISSING_NUMBER))
_TO_FLOATS, _TO_INTEGERS = pc.CastOptions(pa.float64()), pc.CastOptions(pa.int32())
_WORD = re.compile(r"[^\W_]+|#")
_CAMEL_HUMP = re.compile(r"(?<=[a-z])(?=[A-Z])")
_NUMERIC = NUMBER + r"|^[<>~≈]? ?-?[0-9]+[.,][0-9]+ ?[^0-9]{0,6}$"  # or such as 3.5 kg
_DATE = r"^(?:[0-9]{1,4}[-/.][0-9]{1,2}[-/.][0-9]{1,4}|[0-9]{1,2}:[0-9]{2})"


@dataclass(eq=False)
class Column:
    position: int
    header: str  # empty if it has none
    cells: pa.ChunkedArray
    parts: tuple["Column", ...] = ()  # the one-hot columns that this one was made from
    has_nulls: bool = False  # if its format marks gaps in a way of its own
    seems_whole: bool = False  # a hint: integers are parsed faster
    _numbers_by_mark: dict[DecimalMark, Numbers] = field(default_factory=dict)

    @property
    def name(self) -> str:
        return self.header or name_position(self.position)

    def text(self, index: int) -> str:
        return tidy(self.cells[index].as_py())

    @property
    def plain_numbers(self) -> Numbers | None:
        """The values, if every cell is a number as programs write it."""
        return next(iter(self._plain.values()), None)

    @cached_property
    def is_empty(self) -> bool:
        return bool(self.missing.all()) if self._plain else len(self._sample) == 0

    @cached_property
    def is_numeric(self) -> bool:
        """Whether at least half of the sampled cells are numbers. The rest count as mistakes."""
        return bool(self._plain) or self._share_matching(_NUMERIC) >= 0.5

    @cached_property
    def is_mixed(self) -> bool:
        """Whether whole numbers stand among more words than mistakes explain: 1, 2, "3+"."""
        if self._plain or not self.is_numeric:
            return False
        share_of_words = 1 - self._share_matching(_NUMERIC)
        return share_of_words > max(1.5 / len(self._sample), 0.05) and self.is_whole

    @cached_property
    def holds_words(self) -> bool:
        return not self.is_numeric or (self.is_mixed and self.spelling_count <= FEW // 2)

    @property
    def holds_dates(self) -> bool:
        return self._share_matching(_DATE) >= 0.5

    @cached_property
    def holds_commas(self) -> bool:
        return "," in self._plain if self._plain else _contains(self._folded, ",")

    @cached_property
    def evident_mark(self) -> DecimalMark | None:
        """The decimal mark with which more cells are numbers, or None if both do equally well."""
        for read in (partial(_parse, self._sample), self.numbers):  # The sample is faster.
            if advantage := np.isnan(read(",")).sum() - np.isnan(read(".")).sum():
                return "." if advantage > 0 else ","
        return None

    @cached_property
    def is_whole(self) -> bool:
        values = self.numbers("," if self.holds_commas else ".")
        return not any((part > np.floor(part)).any() for part in (values[:_SAMPLE_SIZE], values))

    @cached_property
    def missing(self) -> Flags:
        """Which rows have no value, if the column is read as numbers. Shape (n_rows,)."""
        values = self.plain_numbers
        return np.asarray(pc.is_null(self._folded)) if values is None else np.isnan(values)

    def numbers(self, mark: DecimalMark) -> Numbers:
        """Read the cells with this decimal mark. NaN stands for any that is not a number."""
        if mark in self._plain:
            return self._plain[mark]
        if mark not in self._numbers_by_mark:
            self._numbers_by_mark[mark] = _parse(self._folded, mark)
        return self._numbers_by_mark[mark]

    @cached_property
    def spelling_count(self) -> int:
        """The number of distinct cells, before they are tidied."""
        return len(pc.unique(self.cells) if self.is_numeric else self._encoded.dictionary)

    def classes(self, known: tuple[str, ...] = ()) -> tuple[list[str], NDArray[np.intp]]:
        """Return the classes in order of appearance, and each row's index (−1 for a gap)."""
        names: dict[str, int] = {}
        spelled = class_names(self._encoded.dictionary.to_pylist(), known, self.has_nulls)
        indices = [-1 if name is None else names.setdefault(name, len(names)) for name in spelled]
        return list(names), np.array(indices, np.intp).take(np.asarray(self._encoded.indices))

    @cached_property
    def header_words(self) -> str:
        """The header's words in lower case, with one space between: "PassengerId" has two."""
        return " ".join(_WORD.findall(fold(_CAMEL_HUMP.sub(" ", self.header))))

    @cached_property
    def _plain(self) -> dict[DecimalMark, Numbers]:
        """The first decimal mark that reads every cell as it stands, with the values."""
        if self.seems_whole and (values := _cast(self.cells, ".", _TO_INTEGERS)) is not None:
            return {".": values}
        for mark in get_args(DecimalMark):
            if (values := _cast(self.cells, mark)) is not None:
                return {mark: values}
        return {}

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

    def _share_matching(self, regex: str) -> float:
        return pc.mean(pc.match_substring_regex(self._sample, regex)).as_py() or 0


def _even_sample(cells: pa.ChunkedArray) -> pa.ChunkedArray:
    return cells.take(evenly_spaced(len(cells), _SAMPLE_SIZE))


def _fold(cells: pa.ChunkedArray) -> pa.ChunkedArray:
    """Fold a whole column, much as `spelling.fold` does. Missing values become null."""
    if not pc.all(pc.string_is_ascii(cells), min_count=0).as_py():
        cells = pc.replace_substring(pc.utf8_normalize(cells, "NFKC"), "−", "-")
    cells = pc.ascii_lower(pc.utf8_trim(cells, _PADDING))
    return pc.if_else(pc.is_in(cells, _MISSING_NUMBER), None, cells)


def _contains(cells: pa.ChunkedArray, character: str) -> bool:
    return any(pc.any(pc.match_substring(chunk, character)).as_py() for chunk in cells.chunks)


def _cast(
    cells: pa.ChunkedArray, mark: DecimalMark, to: pc.CastOptions = _TO_FLOATS
) -> Numbers | None:
    with suppress(ValueError, IndexError):
        for text in (cells[0].as_py(), cells[-1].as_py()):  # Arrow is slow to fail on many words.
            float(0 if text is None else text.replace(mark, "."))
        if mark == ".":
            return np.asarray(pc.call_function("cast", [cells], to).to_numpy(), float)
        if not _contains(cells, "."):
            return _cast(pc.replace_substring(cells, ",", "."), ".")
    return None


def _parse(cells: pa.ChunkedArray, mark: DecimalMark) -> Numbers:
    if (numbers := _cast(cells, mark)) is not None:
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
