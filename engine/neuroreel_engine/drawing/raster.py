"""Compiled loops that paint anti-aliased marks straight into a canvas's pixels.

Each takes `blends` from the canvas's palette, and stays inside `clip`. Indices are unsigned in the
inner loops, so that Numba does not test for negative ones.
"""

from functools import lru_cache
from math import ceil, floor, sqrt
from typing import Any

import numpy as np
from numba import njit
from numpy import uintp
from numpy.typing import NDArray

from neuroreel_engine.drawing.formats.animation import Pixels
from neuroreel_engine.drawing.palette import FULL
from neuroreel_engine.drawing.surface import ring_width

Bytes = NDArray[np.uint8]
Blends = NDArray[np.uint8] | NDArray[np.uint32]
Points = NDArray[np.float32]
Clip = tuple[int, int, int, int]

SUBPIXELS = 4


@lru_cache(maxsize=32)
def disc_stamps(radius: float) -> Bytes:
    """Return the coverage of a disc and of a ring, for each subpixel offset (y, x).

    The shape is (2, SUBPIXELS, SUBPIXELS, side, side).
    """
    side = ceil(2 * radius) + 1
    centers = radius + (np.arange(SUBPIXELS) + 0.5) / SUBPIXELS
    offsets = np.arange(side) + 0.5 - centers[:, None]
    distances = np.hypot(offsets[:, None, :, None], offsets[None, :, None, :])
    disc, hole = (np.clip(r + 0.5 - distances, 0, 1) for r in (radius, radius - ring_width(radius)))
    return (np.array([disc, disc - hole]) * FULL).round().astype(np.uint8)


@njit(cache=True, nogil=True)
def mixed(start: Any, end: Any, share: Any) -> Any:
    """Return the true color that is `share` ÷ 256 of the way. Two channels are mixed at a time."""
    start, end, share, pair = np.int64(start), np.int64(end), np.int64(share), 0x00FF00FF
    even = (start & pair) * (256 - share) + (end & pair) * share + 0x00800080
    odd = (start >> 8 & pair) * (256 - share) + (end >> 8 & pair) * share + 0x00800080
    return np.uint32(even >> 8 & pair | odd & pair << 8)


@njit(cache=True, nogil=True)
def _painted(before: Any, blends: Any, ink: Any, coverage: Any) -> Any:
    if blends.ndim == 1:  # Numba decides this when it compiles.
        return mixed(before, blends[ink], np.int64(coverage) * 256 // FULL)
    return blends[ink, coverage, before]


@njit(cache=True, nogil=True)
def paint_dots(
    pixels: Pixels,
    clip: Clip,
    points: Points,
    labels: Bytes,
    hollow: Bytes,
    radius: float,
    stamps: Bytes,
    blends: Blends,
) -> None:
    left, top, right, bottom = clip
    side = stamps.shape[3]
    last = (0, 0, -1, 0)
    for point in range(len(points)):
        x, y = points[point, 0] - radius, points[point, 1] - radius
        if not (left - side < x < right and top - side < y < bottom):
            continue
        fine_x, fine_y, label = floor(x * SUBPIXELS), floor(y * SUBPIXELS), int(labels[point])
        shape = int(hollow[point])
        if (fine_x, fine_y, label, shape) == last:
            continue
        last = (fine_x, fine_y, label, shape)
        x0, y0 = fine_x // SUBPIXELS, fine_y // SUBPIXELS
        part_x, part_y = uintp(fine_x % SUBPIXELS), uintp(fine_y % SUBPIXELS)
        for row in range(max(top - y0, 0), min(bottom - y0, side)):
            for column in range(max(left - x0, 0), min(right - x0, side)):
                at = uintp(y0 + row), uintp(x0 + column)
                coverage = stamps[uintp(shape), part_y, part_x, uintp(row), uintp(column)]
                pixels[at] = _painted(pixels[at], blends, uintp(label), coverage)


@njit(cache=True, nogil=True, error_model="numpy")
def paint_lines(
    pixels: Pixels, clip: Clip, points: Points, width: float, opacity: float, blends: Blends
) -> None:
    left, top, right, bottom = clip
    reach = width / 2 + 0.5
    for point in range(len(points) - 1):
        # Shifted by half a pixel, so that pixel centers are whole numbers.
        x0, y0 = points[point, 0] - 0.5, points[point, 1] - 0.5
        dx, dy = points[point + 1, 0] - 0.5 - x0, points[point + 1, 1] - 0.5 - y0
        if not np.isfinite(dx + dy):
            continue
        inverse_squared_length = 1 / (dx * dx + dy * dy + 1e-12)
        inverse_dy = 1 / dy if abs(dy) > 1e-9 else 1e9
        first_row = min(max(min(y0, y0 + dy) - reach, top), bottom)
        last_row = max(min(max(y0, y0 + dy) + reach, bottom - 1), top - 1)
        for row in range(ceil(first_row), floor(last_row) + 1):
            # Only the part of the segment within reach of this row can touch it.
            xa = x0 + dx * min(max((row - reach - y0) * inverse_dy, 0), 1)
            xb = x0 + dx * min(max((row + reach - y0) * inverse_dy, 0), 1)
            first = min(max(min(xa, xb) - reach, left), right)
            last = max(min(max(xa, xb) + reach, right - 1), left - 1)
            for column in range(ceil(first), floor(last) + 1):
                px, py = column - x0, row - y0
                along = min(max((px * dx + py * dy) * inverse_squared_length, 0), 1)
                distance = sqrt((px - along * dx) ** 2 + (py - along * dy) ** 2)
                coverage = min(max(reach - distance, 0), 1) * opacity
                at = uintp(row), uintp(column)
                pixels[at] = _painted(pixels[at], blends, 0, uintp(coverage * FULL + 0.5))


@njit(cache=True, nogil=True)
def polygon_mask(corners: Points, width: int, height: int, opacity: float) -> Bytes:
    """Return coverage from 0 to 255. An edge adds or removes some, for all pixels to its right."""
    steps = np.zeros((height, width + 2), np.int16)
    for corner in range(len(corners)):
        x0, y0 = corners[corner - 1, 0], corners[corner - 1, 1] * SUBPIXELS - 0.5
        x1, y1 = corners[corner, 0], corners[corner, 1] * SUBPIXELS - 0.5
        first, last = max(min(y0, y1), 0), min(max(y0, y1), height * SUBPIXELS)
        step = 256 // SUBPIXELS if y1 > y0 else -256 // SUBPIXELS
        for line in range(ceil(first), ceil(last)):
            x = min(max(x0 + (line - y0) * (x1 - x0) / (y1 - y0), 0), width)
            later = round(step * (x % 1))
            steps[line // SUBPIXELS, int(x)] += step - later
            steps[line // SUBPIXELS, int(x) + 1] += later
    mask, full = np.empty((height, width), np.uint8), round(255 * opacity)
    for row in range(height):
        total = 0
        for column in range(width):
            total += steps[row, column]
            mask[row, column] = min(abs(total), 256) * full >> 8
    return mask


@njit(cache=True, nogil=True)
def paint_mask(pixels: Pixels, clip: Clip, x0: int, y0: int, mask: Bytes, blends: Blends) -> None:
    """Paint coverage from 0 to 255, with its top left corner at (x0, y0)."""
    left, top, right, bottom = clip
    for row in range(max(top - y0, 0), min(bottom - y0, mask.shape[0])):
        for column in range(max(left - x0, 0), min(right - x0, mask.shape[1])):
            at = uintp(y0 + row), uintp(x0 + column)
            coverage = (mask[uintp(row), uintp(column)] * FULL + 127) // 255
            pixels[at] = _painted(pixels[at], blends, 0, uintp(coverage))


@njit(cache=True, nogil=True)
def paint_cells(pixels: Pixels, x0: int, y0: int, cells: NDArray[np.uint16], inks: Pixels) -> None:
    """Paint one pixel for each cell, with the top left one at (x0, y0). All must be visible."""
    for row in range(cells.shape[0]):
        for column in range(cells.shape[1]):
            pixels[uintp(y0 + row), uintp(x0 + column)] = inks[cells[uintp(row), uintp(column)]]


@njit(cache=True, nogil=True)
def cross_fade(start: Pixels, end: Pixels, share: float) -> Pixels:
    """Mix two pictures in true color."""
    pixels = np.empty_like(start)
    for row in range(len(pixels)):
        for column in range(pixels.shape[1]):
            pixels[row, column] = mixed(start[row, column], end[row, column], round(share * 256))
    return pixels
