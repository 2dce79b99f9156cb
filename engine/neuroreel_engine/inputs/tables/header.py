"""Finds the header and the first row of data among a table's first rows."""

import re
from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass
from itertools import compress, count, pairwise, zip_longest

from neuroreel_engine.inputs.spelling import MISSING_NUMBER, fold, is_number, tidy

Row = list[str]

_UNIT = re.compile(r"[(\[].*[)\]]|.{0,4}")
_DASHES = re.compile(r"[-–—=:]*")


@dataclass(frozen=True)
class Layout:
    names: list[str] | None  # None without a header; a name may be empty
    width: int
    start: int  # how many rows lie above the data
    skipped: list[int]  # the rows above the data that are neither empty nor the header, from 1


def find_layout(head: list[Row]) -> Layout | None:
    """Return None if these rows hold nothing.

    The typical row shows which columns hold numbers. The header is above the first row that has
    numbers in all of those columns.
    """
    rows = {i: row for i, cells in enumerate(head) if any(row := list(map(tidy, cells)))}
    if not rows:
        return None
    numbers = {i: frozenset(compress(count(), map(is_number, row))) for i, row in rows.items()}
    counts = Counter(filter(None, numbers.values()))
    if not counts:  # Only words. A title fills fewer cells, and no name is a value as well.
        usual = commonest(sum(map(bool, row)) for row in rows.values())
        top = next(i for i in rows if sum(map(bool, rows[i])) >= max(usual - 1, min(usual, 2)))
        if _repeats_in_data(rows[top], [row for i, row in rows.items() if i > top]):
            return _layout(rows, None, start=top)
        return _layout(rows, top, start=top + 1)

    number_columns = max(
        counts, key=lambda positions: (counts[positions] * len(positions), len(positions))
    )
    first = next(i for i in rows if numbers[i] >= number_columns)
    below = [row for i, row in rows.items() if i > first]
    if below and _is_numbered_header(rows[first], below, numbers[first]):
        return _layout(rows, first, start=first + 1)

    data = [rows[first], *below]
    above = [i for i in rows if i < first and not _states_size(rows[i], data)]
    headers = [i for i in above if _could_be_header(rows[i], numbers[i], data, number_columns)]
    headers = [i for i in headers if not numbers[i] & number_columns] or headers
    if headers:
        return _layout(rows, _choose_header(rows, headers), start=headers[-1] + 1)
    # There is no header. Rows with missing values or mistakes are still data; a title has one cell.
    start = next((i for i in above if numbers[i] or _distinct_names(rows[i]) > 1), first)
    return _layout(rows, None, start)


def commonest(values: Iterable[int]) -> int:
    return max(Counter(values).items(), key=lambda item: item[::-1], default=(0, 0))[0]


def _layout(rows: dict[int, Row], header: int | None, start: int) -> Layout:
    while start in rows and all(map(_DASHES.fullmatch, rows[start])):  # a line, or empty units
        start += 1
    skipped = [i + 1 for i in rows if i < start and i != header]
    data = [row for i, row in rows.items() if i >= start]
    if header is None:
        return Layout(None, commonest(map(len, data)), start, skipped)
    names = rows[header]
    # NumPy starts its header with "# ", which becomes an extra cell if spaces separate cells.
    if names[0] == "#" and all(len(row) < len(names) for row in data):
        names = names[1:] or names
    # R writes no header cell over its row names.
    is_one_short = all(len(row) == len(names) + 1 and row[-1] for row in data)
    if data and is_one_short and _are_row_names([row[0] for row in data]):
        names = ["", *names]
    return Layout(names, len(names), start, skipped)


def _are_row_names(cells: list[str]) -> bool:
    """Recognize distinct words, or row numbers, from which some rows may have been removed."""
    if not all(cell.isdecimal() and len(cell) < 10 for cell in cells):
        return len(set(cells)) == len(cells) and not any(map(is_number, cells))
    return _steps(["0", *cells]) == {1} or (len(cells) >= 8 and min(_steps(cells)) > 0)


def _steps(cells: list[str]) -> set[int]:
    return {right - left for left, right in pairwise(map(int, cells))}


def _distinct_names(row: Row) -> int:
    return len(set(row) - {""})


def _repeats_in_data(row: Row, data: list[Row]) -> bool:
    """Tell whether this row's words are values of their columns. A few names may be, by chance."""
    columns = zip_longest(*(other for other in data if other != row))
    repeated = {cell for cell, column in zip(row, columns, strict=False) if cell in column}
    if not any(map(_is_word, repeated)):
        return False
    new_words = sum(cell not in repeated for cell in filter(_is_word, row))
    return 3 * new_words < 2 * len(row)


def _is_word(cell: str) -> bool:
    return not is_number(cell) and fold(cell) not in MISSING_NUMBER


def _states_size(row: Row, data: list[Row]) -> bool:
    """Recognize a line such as "150,4,setosa,…": the counts of rows and features, then classes."""
    has_counts = row[0].isdecimal() and row[1:2] == [str(len(data[0]) - 1)]
    return has_counts and not any(map(is_number, row[2:])) and not _repeats_in_data(row, data)


def _could_be_header(
    row: Row, numbers: frozenset[int], data: list[Row], number_columns: frozenset[int]
) -> bool:
    # R and pandas write no name over their row numbers, which may be the only numbers.
    is_over_row_numbers = number_columns == {0} and not row[0] and data[0][0].isdecimal()
    return (
        sum(map(bool, row)) >= min(2, sum(map(bool, data[0])))
        and (is_over_row_numbers or any(_is_word(row[i]) for i in number_columns if i < len(row)))
        and not all(map(_DASHES.fullmatch, row))
        and all(row[i].isdecimal() for i in numbers & number_columns)
        and not _repeats_in_data(row, data)
    )


def _choose_header(rows: dict[int, Row], candidates: list[int]) -> int:
    """Choose the row of names. It may have a row of groups above it, or of units below it."""
    lower = candidates[-1]
    upper = lower - 1
    if upper not in candidates:
        return lower
    extra_names = _distinct_names(rows[upper]) - _distinct_names(rows[lower])
    are_units = all(map(_UNIT.fullmatch, rows[lower]))
    return upper if extra_names > 0 or (extra_names == 0 and are_units) else lower


def _is_numbered_header(row: Row, below: list[Row], positions: frozenset[int]) -> bool:
    """Recognize names such as 0, 1, 2 (from pandas) or 2024, 2025."""
    cells = [row[position] for position in sorted(positions)]
    if len(cells) < 2 or not all(cell.isdecimal() and len(cell) < 6 for cell in cells):
        return False
    if _steps(cells) != {1} or _repeats_in_data(row, below):
        return False
    # Consecutive integers above fractions are names. Above other integers, a few may be data.
    under = [cell for other in below for cell in other if is_number(cell)]
    if len(row) == 2 and set(cells) & set(under):  # one feature, and a label of 0 or 1
        return False
    fractions = sum(not cell.lstrip("-").isdecimal() for cell in under)
    starts_well = cells[0] in ("0", "1") or len(cells[0]) == 4
    return starts_well and (len(cells) > 4 or (len(below) > 4 and 3 * fractions > len(under)))
