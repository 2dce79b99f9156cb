"""GIF's LZW compression, for pictures that are mostly plain background.

Pillow's coder looks every pixel up in its table. This one makes the same choices, but in a run of
one color it skips to the longest such run in the table. So it takes about a third of the time.
"""

import numpy as np
from numba import njit
from numba.extending import register_jitable
from numpy import uint8, uint16, uint32, uint64, uintp
from numpy.typing import NDArray

from neuroreel_engine.arrays import Bytes, Indices

Words = NDArray[uint64]

CODES = 4096
BLOCK = 255
EVERY_BYTE = uint64(0x0101010101010101)


class Compressor:
    """Compresses indices below 2 ** `bits`. It keeps its large tables from frame to frame."""

    def __init__(self, bits: int) -> None:
        self._bits = bits
        self._extended = np.zeros(CODES << bits, uint16)
        self._runs = np.zeros((1 << bits, CODES), uint16)

    def __call__(self, words: Words, starts: list[int]) -> list[bytes]:
        """Return each picture as GIF's blocks.

        Their pixels are the bytes of `words`, each from its start to the next one's.
        """
        out = np.empty(starts[-1] // 2 + 8 * len(starts), uint32)
        spans, tables = np.zeros((len(starts) - 1, 2), np.intp), (self._extended, self._runs)
        _compress_all(words.view(uint8), words, np.array(starts), self._bits, *tables, out, spans)
        data = out.data.cast("B")
        return [_in_blocks(data[start:stop]) for start, stop in spans.tolist()]


def _in_blocks(data: memoryview) -> bytes:
    """Each block starts with its length, and the last is empty."""
    *whole, rest = (data[start : start + BLOCK] for start in range(0, len(data), BLOCK))
    return bytes([BLOCK]).join([b"", *whole]) + bytes([len(rest)]) + rest + b"\0"


@njit(cache=True, nogil=True)
def _compress_all(
    pixels: Bytes,
    words: Words,
    starts: Indices,
    bits: int,
    extended: NDArray[uint16],
    runs: NDArray[uint16],
    out: NDArray[uint32],
    spans: Indices,
) -> None:
    """Fill in where each picture starts and stops among the bytes of `out`."""
    n_out = 0
    for index in range(len(spans)):
        own = pixels[: starts[index + 1]]
        size = _compress(own, words, starts[index], bits, extended, runs, out[n_out:])
        spans[index, 0], spans[index, 1] = 4 * n_out, 4 * n_out + size
        n_out += size // 4 + 1


@register_jitable
def _compress(
    pixels: Bytes,
    words: Words,  # the same pixels, eight at a time
    at: int,  # the picture's first pixel
    bits: int,
    extended: NDArray[uint16],  # at color · CODES + code: the code of that string plus the color
    runs: NDArray[uint16],  # at [color, length]: the code of that run
    out: NDArray[uint32],
) -> int:
    """Return how many bytes of `out` are filled."""
    clear = 1 << bits  # the code that empties the table; the next one ends the picture
    slots, longest_run = np.zeros(CODES, np.int64), np.zeros(clear, np.int64)
    next_code, code_bits, n_out = clear + 2, bits + 1, 0
    bit_buffer, n_buffered = np.int64(clear), code_bits
    while at < len(pixels):
        color, start = pixels[uintp(at)], at
        stop = min(start + longest_run[color], len(pixels))
        at += 1
        while at < stop and pixels[uintp(at)] == color:
            at += 1
            while at % 8 == 0 and at + 8 <= stop and words[uintp(at >> 3)] == EVERY_BYTE * color:
                at += 8
        run, slot = at - start, 0
        code = np.int64(runs[color, uintp(run)] if run > 1 else color)
        while at < len(pixels):
            slot = pixels[uintp(at)] * CODES + code
            if not extended[uintp(slot)]:
                break
            code, at = extended[uintp(slot)], at + 1

        bit_buffer, n_buffered = bit_buffer | code << n_buffered, n_buffered + code_bits
        code_bits += next_code == 1 << code_bits and next_code < CODES
        if next_code == CODES or at == len(pixels):
            bit_buffer, n_buffered = (
                bit_buffer | (clear + (at == len(pixels))) << n_buffered,
                n_buffered + code_bits,
            )
            for added in range(clear + 2, next_code):
                extended[slots[added]] = 0
            for index in range(clear):
                longest_run[index] = 0
            next_code, code_bits = clear + 2, bits + 1
        else:
            extended[uintp(slot)], slots[uintp(next_code)] = next_code, slot
            if at - start == run and pixels[uintp(at)] == color:
                runs[color, uintp(run + 1)], longest_run[color] = next_code, run + 1
            next_code += 1

        out[uintp(n_out)], filled = bit_buffer, n_buffered >> 5
        n_out, bit_buffer, n_buffered = n_out + filled, bit_buffer >> 32 * filled, n_buffered & 31
    out[n_out] = bit_buffer
    return 4 * n_out + (n_buffered + 7) // 8
