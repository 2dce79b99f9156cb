"""Reads the header of a NumPy array, so that its size can be checked before it is unpacked."""

import io
from tokenize import TokenError
from typing import IO, Any, NamedTuple

import numpy as np

LONGEST_HEADER = 4096  # A header states its own length, maybe falsely.


class Header(NamedTuple):
    shape: tuple[int, ...]
    is_fortran: bool
    dtype: np.dtype[Any]
    length: int  # In bytes. The values follow.


def read_header(file: IO[bytes]) -> Header:
    """Raise `ValueError` unless a `.npy` file starts here."""
    start, npy = io.BytesIO(file.read(LONGEST_HEADER)), np.lib.format
    is_first = npy.read_magic(start) == (1, 0)
    read = npy.read_array_header_1_0 if is_first else npy.read_array_header_2_0
    try:
        return Header(*read(start), start.tell())
    except (OverflowError, SyntaxError, TokenError) as error:
        raise ValueError("The array's header is damaged.") from error
