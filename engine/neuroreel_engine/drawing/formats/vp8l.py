"""WebP's lossless compression (VP8L, RFC 9649), for pictures that already have a palette.

libwebp takes only RGB, so it spends most of its time finding the palette again and searching far
for repeats. In a drawing, nearly all repeats are of the pixel to the left or the row above.
"""

import numpy as np
from numba import njit
from numba.extending import register_jitable
from numpy import uint8, uint32, uintp
from numpy.typing import NDArray

from neuroreel_engine.arrays import Bytes, Indices

Words = NDArray[uint32]
Field = tuple[int, int]  # A number, and how many bits it takes. The lowest bit is written first.

FEWEST_COLORS = 17  # With fewer, the format packs several pixels into one.
N_VALUES, N_SYMBOLS = 256, 280  # A symbol is a pixel's value, or the length of a repeat.
ABOVE, LEFT = 0, 1  # The symbols of a repeat's two distances.
SHORTEST_REPEAT, LONGEST_REPEAT, LONGEST_CODE = 4, 4096, 15
SIZES_ORDER = 17, 18, 0, 1, 2, 3, 4, 5, 16, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15


def _joined(*fields: Field) -> Field:
    number = at = 0
    for value, size in fields:
        number, at = number | value << at, at + size
    return number, at


def _sizes_code(sizes: dict[int, int]) -> Field:
    """A prefix code is given by its symbols' sizes. Describe the code that those are written in."""
    return _joined((0, 1), (15, 4), *((sizes.get(size, 0), 3) for size in SIZES_ORDER))


# A picture has five prefix codes: for green or a length, red, blue, alpha, and a distance.
EIGHT_BITS_EACH = _joined(_sizes_code({8: 1}), (1, 1), (3, 3), (N_VALUES - 2, 8))
ONLY_ZERO, ABOVE_OR_LEFT = (0b0001, 4), _joined((0b0011, 4), (LEFT, 8))
# For green, the size 0 of an unused symbol takes one bit, and any other size takes five.
GREEN_SIZES = _joined(_sizes_code({0: 1} | dict.fromkeys(range(1, 17), 5)), (0, 1))
AFTER_GREEN = _joined(ONLY_ZERO, ONLY_ZERO, ONLY_ZERO, ABOVE_OR_LEFT)


def compress(indices: NDArray[np.unsignedinteger], colors: Bytes) -> bytes:
    """Return the body of a VP8L chunk. `colors` is (n_colors, 3), in RGB."""
    height, width = indices.shape
    header, at = _joined(
        *((0x2F, 8), (width - 1, 14), (height - 1, 14), (0, 4)),  # The last is alpha and version.
        _palette(colors),
        (0, 3),  # No further transform, no color cache, and one set of codes.
        GREEN_SIZES,
    )
    tokens, out = np.empty((indices.size, 4), np.int16), np.empty(indices.size + 1024, uint32)
    out[: at // 32 + 1] = np.frombuffer(header.to_bytes(at // 32 * 4 + 4, "little"), uint32)
    at = _encode(indices.flatten(), width, tokens, out, at)
    return out.view(uint8)[: (at + 15) // 16 * 2].tobytes()  # A chunk has an even length.


def _palette(colors: Bytes) -> Field:
    """Return the transform that holds the palette, as each color's step from the one before."""
    palette = np.full((max(len(colors), FEWEST_COLORS), 4), 255, uint8)
    palette[: len(colors), :3] = colors[:, [1, 0, 2]]  # Green, red, blue and alpha.
    palette[1:] -= palette[:-1]
    codes = np.packbits(np.unpackbits(palette), bitorder="little")  # Their highest bits go first.
    return _joined(
        *((1, 1), (3, 2), (len(palette) - 1, 8), (0, 1)),  # A transform, its kind, size, no cache.
        *[EIGHT_BITS_EACH] * 4,
        ONLY_ZERO,
        (int.from_bytes(codes.tobytes(), "little"), 8 * len(codes)),
    )


@njit(cache=True, nogil=True)
def _encode(pixels: Bytes, width: int, tokens: NDArray[np.int16], out: Words, at: int) -> int:
    """Write the codes and the pixels from the bit `at` on, and return where they end."""
    counts, sizes = np.zeros(N_SYMBOLS, np.intp), np.zeros(N_SYMBOLS, np.intp)
    counts[0] = counts[1] = 1  # A code needs two symbols.
    n_tokens = _tokenize(pixels, width, tokens, counts)
    _huffman_sizes(counts, sizes)
    codes, code = np.zeros(N_SYMBOLS, np.intp), 0
    for size in range(1, LONGEST_CODE + 1):
        code *= 2
        for symbol in range(N_SYMBOLS):
            if sizes[symbol] == size:
                codes[symbol], code = _reversed(code, size), code + 1
    for symbol in range(N_SYMBOLS):
        size = sizes[symbol]
        at = _put(out, at, _reversed(15 + size, 5) if size else 0, 5 if size else 1)
    at = _put(out, at, *AFTER_GREEN)
    for token in range(n_tokens):
        symbol = tokens[token, 0]
        at = _put(out, at, codes[symbol], sizes[symbol])
        if symbol >= N_VALUES:
            extra, extra_size, distance = tokens[token, 1], tokens[token, 2], tokens[token, 3]
            at = _put(out, at, extra | distance << extra_size, extra_size + 1)
    return at


@register_jitable
def _tokenize(pixels: Bytes, width: int, tokens: NDArray[np.int16], counts: Indices) -> int:
    """Fill a row for each pixel or repeat: its symbol, extra bits, their number, the distance."""
    count = at = 0
    while at < len(pixels):
        above, left = _repeat(pixels, at, width), _repeat(pixels, at, 1)
        length, symbol, extra_size = max(above, left), pixels[at], 0
        if length < SHORTEST_REPEAT:
            length = 1
        else:  # The symbol holds the two highest bits of length − 1, and how many follow.
            while (length - 1) >> extra_size > 3:
                extra_size += 1
            symbol = N_VALUES + 2 * extra_size + ((length - 1) >> extra_size)
        tokens[count, 0], tokens[count, 1] = symbol, (length - 1) & ((1 << extra_size) - 1)
        tokens[count, 2], tokens[count, 3] = extra_size, ABOVE if above > left else LEFT
        counts[symbol] += 1
        count, at = count + 1, at + length
    return count


@register_jitable
def _repeat(pixels: Bytes, start: int, distance: int) -> int:
    """Return how many pixels from `start` on equal those `distance` before them."""
    at, stop = start, min(start + LONGEST_REPEAT, len(pixels)) if start >= distance else start
    while at < stop and pixels[uintp(at)] == pixels[uintp(at - distance)]:
        at += 1
    return at - start


@register_jitable
def _huffman_sizes(counts: Indices, sizes: Indices) -> None:
    """Join the two lightest groups of symbols until one is left. Each join adds a bit."""
    weights, groups = np.zeros(N_SYMBOLS, np.intp), np.zeros(N_SYMBOLS, np.intp)
    least, longest = 1, LONGEST_CODE + 1
    while longest > LONGEST_CODE:  # Rare symbols count for more, until all codes fit.
        for symbol in range(N_SYMBOLS):
            weights[symbol] = max(counts[symbol], least) if counts[symbol] else 0
            groups[symbol], sizes[symbol] = symbol, 0
        least, longest = 2 * least, 0
        joined, kept = _two_lightest(weights)
        while kept >= 0:
            weights[joined], weights[kept] = 0, weights[joined] + weights[kept]
            for symbol in range(N_SYMBOLS):
                if groups[symbol] == joined or groups[symbol] == kept:
                    groups[symbol], sizes[symbol] = kept, sizes[symbol] + 1
                    longest = max(longest, sizes[symbol])
            joined, kept = _two_lightest(weights)


@register_jitable
def _two_lightest(weights: Indices) -> tuple[int, int]:
    """Return the places of the two least weights that are not 0. A missing one is −1."""
    first, second, least, next_least = -1, -1, 2**62, 2**62
    for symbol in range(N_SYMBOLS):
        if 0 < weights[symbol] < least:
            first, second, least, next_least = symbol, first, weights[symbol], least
        elif 0 < weights[symbol] < next_least:
            second, next_least = symbol, weights[symbol]
    return first, second


@register_jitable
def _reversed(code: int, size: int) -> int:
    bits = 0
    for bit in range(size):
        bits = bits << 1 | code >> bit & 1
    return bits


@register_jitable
def _put(out: Words, at: int, value: int, size: int) -> int:
    """Write `size` bits at the bit `at`, and return the next."""
    bits = value << (at & 31)
    out[uintp(at >> 5)] |= bits & 0xFFFFFFFF
    out[uintp((at >> 5) + 1)] = bits >> 32
    return at + size
