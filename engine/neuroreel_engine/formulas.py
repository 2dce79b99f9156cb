"""Keeps a spreadsheet from running a cell's text as a formula."""

import re

# A spreadsheet set to split on semicolons or tabs starts a cell after those too.
_FORMULA_START = re.compile(r"""(?:^|(?<=[;\t\r\n]))(?=[\s"]{0,255}[=+\-@＝＋－＠])""")
_SIGNED_NUMBER = re.compile(r"[+-][0-9]+(\.[0-9]+)?")


def escape_formulas(text: str) -> str:
    """Put an apostrophe wherever a spreadsheet could see the start of a formula."""
    return text if _SIGNED_NUMBER.fullmatch(text) else _FORMULA_START.sub("'", text)
