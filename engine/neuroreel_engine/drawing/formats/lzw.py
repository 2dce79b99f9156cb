"""GIF's LZW compression, for pictures that are mostly plain background.

Pillow's coder looks every pixel up in its table. This one makes the same choices, but in a run of
one color it skips to the longest such run in the table. So it takes about a third of the time.
"""

import numpy as np
from numba import njit
from numpy import uint8, uint16, uint32, uint64, uintp
from numpy.typing import NDArray

from neuroreel_engine.arrays import Bytes
from neuroreel_engine.drawing.box import Box
from neuroreel_engine.drawing.formats.animation import Pixels

CODES = 4096
BLOCK = 255
EVERY_BYTE = uint64(0x0101010101010101)


class Compressor:
    """Compresses indices below 2 ** `bits`. It keeps its large tables from frame to frame."""

    def __init__(self, bits: int) -> None:
        self._bits = bits
        self._extended = np.zeros(CODES << bits, uint16)
        self._runs = np.zeros((1 << bits, CODES), uint16)

    def __call__(self, pixels: Pixels, box: Box) -> bytes:
        """Return the part in the box, as GIF's blocks."""
        left, top, width, height = map(int, (box.left, box.top, box.width, box.height))
        words, out = (
            np.empty(width * height // 8 + 1, uint64),
            np.empty(width * height // 2 + 8, uint32),
        )
        flat, tables = words.view(uint8)[: width * height], (self._extended, self._runs)
        size = _compress(pixels, left, top, width, flat, words, self._bits, *tables, out)
        data = out.view(uint8)[:size].tobytes()
        # Each block starts with its length, and the last is empty.
        blocks = (data[start : start + BLOCK] for start in range(0, size, BLOCK))
        return b"".join(bytes([len(block)]) + block for block in (*blocks, b""))


@njit(cache=True, nogil=True)
def _compress(
    frame: Pixels,
    left: int,
    top: int,
    width: int,
    pixels: Bytes,  # room for the part of the frame that is compressed
    words: NDArray[uint64],  # the same pixels, eight at a time
    bits: int,
    extended: NDArray[uint16],  # at color · CODES + code: the code of that string plus the color
    runs: NDArray[uint16],  # at [color, length]: the code of that run
    out: NDArray[uint32],
) -> int:
    """Return how many bytes of `out` are filled."""
    # The part is copied here, so that this thread asks for the interpreter's lock only once.
    for row in range(len(pixels) // width):
        for column in range(width):
            pixels[uintp(row * width + column)] = frame[uintp(top + row), uintp(left + column)]
    clear = 1 << bits  # the code that empties the table; the next one ends the picture
    slots, longest_run = np.zeros(CODES, np.int64), np.zeros(clear, np.int64)
    next_code, code_bits, at, n_out = clear + 2, bits + 1, 0, 0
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
