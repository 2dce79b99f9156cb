"""How messages, notes and captions write names, counts and shares."""

import re
from collections.abc import Collection, Sequence
from itertools import islice

_MOST_LISTED = 10
_LONGEST_QUOTE = 60
# Controls, line breaks, overrides of direction and lone surrogates. Not the invisible joiners,
# which Persian words and many emoji need.
_UNPRINTABLE = re.compile("[\x00-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069\ud800-\udfff]")


def printable(text: str) -> str:
    """Replace what could steer a terminal or break a line by spaces."""
    return _UNPRINTABLE.sub(" ", text)


def quote(text: str) -> str:
    """Put a user's text in quotation marks, on one line, and shorten it if it is long."""
    shown = printable(text[:_LONGEST_QUOTE])
    return f'"{shown}…"' if len(text) > _LONGEST_QUOTE else f'"{shown}"'


def quote_all(texts: Sequence[str]) -> str:
    return _join([quote(text) for text in texts[:_MOST_LISTED]], len(texts))


def counted(count: int, thing: str) -> str:
    """Write "1 row" or "2,000 rows"."""
    return f"{count:,} {thing}{'' if count == 1 else 's'}"


def percent(share: float) -> str:
    """Write a share as a percentage, rounded down, so that "100%" means every row."""
    return f"{int(share * 1000 + 1e-6) / 10:g}%"


def name_rows(rows: Collection[object]) -> str:
    numbers = _join([str(row) for row in islice(rows, _MOST_LISTED)], len(rows))
    return f"row {numbers}" if len(rows) == 1 else f"rows {numbers}"


def name_position(position: int) -> str:
    """Name a column as a spreadsheet does: 0 is "column A" and 26 is "column AA"."""
    letters = ""
    while position >= 0:
        letters = chr(ord("A") + position % 26) + letters
        position = position // 26 - 1
    return f"column {letters}"


def _join(shown: list[str], total: int) -> str:
    """Write "a, b and c", or "a, b and 7 more" where only some of `total` items are shown."""
    *most, last = shown if total == len(shown) else [*shown, f"{total - len(shown):,} more"]
    return f"{', '.join(most)} and {last}" if most else last
