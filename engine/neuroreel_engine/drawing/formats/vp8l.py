"""WebP's lossless compression (VP8L, RFC 9649), for pictures that already have a palette.

libwebp takes only RGB, so it spends most of its time finding the palette again and searching far
for repeats. In a drawing, nearly all repeats are of the pixel to the left or the row above.
"""

from typing import Any

import numpy as np
from numba import njit
from numpy import uint8, uint32, uintp
from numpy.typing import NDArray

from neuroreel_engine.arrays import Indices

Bytes = NDArray[uint8]
Words = NDArray[uint32]
# Constants are passed as this, or Numba would compile a function again for each one.
int64: Any = np.int64

SIGNATURE, PALETTE_TRANSFORM = 0x2F, 3
# In bits: signature, width, height, alpha and version; a transform, its kind, its colors; no cache.
HEADER_SIZES = (8, 14, 14, 4, 1, 2, 8, 1)
FEWEST_COLORS = 17  # With fewer, the format packs several pixels into one.
# Five prefix codes: for green or a repeat's length, red, blue, alpha, and a repeat's distance.
N_SYMBOLS, N_VALUES = (280, 256, 256, 256, 40), 256
ABOVE, LEFT = 0, 1  # The symbols of those two distances.
SHORTEST_REPEAT, LONGEST_REPEAT = 4, 4096
SIZES_ORDER = np.array([17, 18, 0, 1, 2, 3, 4, 5, 16, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15])


def compress(indices: NDArray[np.unsignedinteger], colors: Bytes) -> bytes:
    """Return the body of a VP8L chunk. `colors` is (n_colors, 3), in RGB."""
    palette = np.full((max(len(colors), FEWEST_COLORS), 4), 255, uint8)
    palette[: len(colors), :3] = colors[:, [1, 0, 2]]  # Green, red, blue and alpha.
    steps = np.diff(palette, axis=0, prepend=uint8(0))
    return _encode(indices.flatten(), indices.shape[1], steps).tobytes()


@njit(cache=True, nogil=True)
def _encode(pixels: Bytes, width: int, palette_steps: Bytes) -> Bytes:
    tokens = _tokens(pixels, width)
    out, at = np.zeros(len(tokens) + 2048, uint32), int64(0)
    height, n_colors = len(pixels) // width, len(palette_steps)
    header = SIGNATURE, width - 1, height - 1, 0, 1, PALETTE_TRANSFORM, n_colors - 1, 0
    for field, size in enumerate(HEADER_SIZES):
        at = _put(out, at, header[field], size)
    counts = np.zeros((5, N_SYMBOLS[0]), np.intp)
    for step in palette_steps:
        for channel in range(4):
            counts[channel, step[channel]] += 1
    at, codes, sizes = _put_codes(out, at, counts)
    for step in palette_steps:
        for channel in range(4):
            at = _put(out, at, codes[channel, step[channel]], sizes[channel, step[channel]])

    counts[:] = 0
    for token in range(len(tokens)):
        counts[0, tokens[token, 0]] += 1
        counts[4, tokens[token, 3]] += tokens[token, 0] >= N_VALUES
    # Three bits of 0: no further transform, no color cache, and one set of codes.
    at, codes, sizes = _put_codes(out, at + 3, counts)
    for token in range(len(tokens)):
        symbol, distance = tokens[token, 0], tokens[token, 3]
        at = _put(out, at, codes[0, symbol], sizes[0, symbol])
        if symbol >= N_VALUES:
            at = _put(out, at, tokens[token, 1], tokens[token, 2])
            at = _put(out, at, codes[4, distance], sizes[4, distance])
    return out.view(uint8)[: (at + 15) // 16 * 2]  # A chunk has an even length.


@njit(cache=True, nogil=True)
def _tokens(pixels: Bytes, width: int) -> NDArray[np.int16]:
    """Return a row for each pixel or repeat: its symbol, extra bits, their number, the distance."""
    tokens, count, at = np.empty((len(pixels), 4), np.int16), 0, int64(0)
    while at < len(pixels):
        above, left = _repeat(pixels, at, width), _repeat(pixels, at, int64(1))
        length, symbol, extra_size = max(above, left), int64(pixels[at]), 0
        if length < SHORTEST_REPEAT:
            length = 1
        else:  # The symbol holds the two highest bits of length − 1, and how many follow.
            while (length - 1) >> extra_size > 3:
                extra_size += 1
            symbol = N_VALUES + 2 * extra_size + ((length - 1) >> extra_size)
        tokens[count, 0], tokens[count, 1] = symbol, (length - 1) & ((1 << extra_size) - 1)
        tokens[count, 2], tokens[count, 3] = extra_size, ABOVE if above > left else LEFT
        count, at = count + 1, at + length
    return tokens[:count]


@njit(inline="always")
def _repeat(pixels: Bytes, start: int, distance: int) -> int:
    """Return how many pixels from `start` on equal those `distance` before them."""
    at, stop = start, min(start + LONGEST_REPEAT, len(pixels)) if start >= distance else start
    while at < stop and pixels[uintp(at)] == pixels[uintp(at - distance)]:
        at += 1
    return at - start


@njit(cache=True, nogil=True)
def _put_codes(out: Words, at: int, counts: Indices) -> tuple[int, Indices, Indices]:
    """Write the five codes for symbols of these counts. Return each symbol's code and its size."""
    codes, sizes = np.zeros_like(counts), np.zeros_like(counts)
    for index, n_symbols in enumerate(N_SYMBOLS):
        if counts[index].max() == counts[index].sum():  # A lone symbol is named, and takes no bits.
            at = _put(out, at, 0b101 | counts[index].argmax() << 3, int64(11))
            continue
        _huffman(counts[index], int64(15), codes[index], sizes[index])
        # The sizes are written in a code of their own.
        size_counts, size_codes, size_sizes = np.zeros((3, len(SIZES_ORDER)), np.intp)
        for size in sizes[index, :n_symbols]:
            size_counts[size] += 1
        size_counts[:2] += 1  # So that it has at least two symbols.
        _huffman(size_counts, int64(7), size_codes, size_sizes)
        at = _put(out, at + 1, len(SIZES_ORDER) - 4, int64(4))
        for size in SIZES_ORDER:
            at = _put(out, at, size_sizes[size], int64(3))
        at += 1  # A bit of 0: every symbol's size follows.
        for size in sizes[index, :n_symbols]:
            at = _put(out, at, size_codes[size], size_sizes[size])
    return at, codes, sizes


@njit(cache=True, nogil=True)
def _huffman(counts: Indices, longest: int, codes: Indices, sizes: Indices) -> None:
    """Fill in the canonical code of two or more symbols, each code with its first bit lowest."""
    (used,), least = np.nonzero(counts), 1
    while not 0 < sizes.max() <= longest:  # Rare symbols count for more, until all codes fit.
        weights, groups = np.maximum(counts[used], least), np.arange(len(used))
        sizes[:], least = 0, 2 * least
        for _ in range(len(used) - 1):
            joined = weights.argmin()
            weight, weights[joined] = weights[joined], 2**62
            kept = weights.argmin()
            weights[kept] += weight
            for place, group in enumerate(groups):
                if group in (joined, kept):
                    groups[place] = kept
                    sizes[used[place]] += 1
    code = 0
    for size in range(1, longest + 1):
        code *= 2
        for symbol in used:
            if sizes[symbol] == size:
                for bit in range(size):
                    codes[symbol] = codes[symbol] << 1 | code >> bit & 1
                code += 1


@njit(cache=True, nogil=True)
def _put(out: Words, at: int, value: int, size: int) -> int:
    """Write `size` bits at the bit `at`, and return the next."""
    bits = int64(value) << (at & 31)
    out[uintp(at >> 5)] |= bits & 0xFFFFFFFF
    out[uintp((at >> 5) + 1)] |= bits >> 32
    return at + size
