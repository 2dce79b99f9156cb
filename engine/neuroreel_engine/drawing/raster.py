"""Compiled loops that paint anti-aliased marks straight into a canvas's pixels.

Each takes `blends` from the canvas's palette, and stays inside `clip`. Indices are unsigned in the
inner loops, so that Numba does not test for negative ones.
"""

from functools import lru_cache
from math import ceil, floor, sqrt
from typing import Any

import numpy as np
from numba import njit
from numba.extending import register_jitable
from numpy import float32, uintp
from numpy.typing import NDArray

from neuroreel_engine.arrays import Bytes, Indices, Singles
from neuroreel_engine.drawing.formats.animation import Pixels
from neuroreel_engine.drawing.palette import FULL
from neuroreel_engine.drawing.surface import ring_width

Blends = Bytes | NDArray[np.uint32]
Points = Singles  # (2, n): each x, and then each y
Stamps = NDArray[Any]  # Of `STAMP_PIXEL`
Clip = tuple[int, int, int, int]

SUBPIXELS = 4
STAMP_PIXEL = np.dtype([(name, np.uint32) for name in ("row", "column", "offset", "coverage")])
# A joint is not rounded if the line is this thin, and its edge opens by less than this many pixels.
THIN, NARROW_GAP = 2, 0.3


@lru_cache(maxsize=32)
def disc_stamps(radius: float, width: int) -> Stamps:
    """Return the pixels that a disc and a ring cover, on a canvas of this width.

    There is a row for each shape and each subpixel offset (y, x).
    """
    side = ceil(2 * radius) + 1
    centers = radius + (np.arange(SUBPIXELS) + 0.5) / SUBPIXELS
    offsets = np.arange(side) + 0.5 - centers[:, None]
    distances = np.hypot(offsets[:, None, :, None], offsets[None, :, None, :])
    disc, hole = (np.clip(r + 0.5 - distances, 0, 1) for r in (radius, radius - ring_width(radius)))
    coverage = (np.array([disc, disc - hole]) * FULL).round().reshape(-1, side * side)
    covered = np.argsort(coverage == 0, kind="stable")[:, : np.count_nonzero(coverage, 1).max()]
    stamps = np.empty(covered.shape, STAMP_PIXEL)
    stamps["row"], stamps["column"] = rows, columns = divmod(covered, side)
    stamps["offset"] = rows * width + columns
    stamps["coverage"] = np.take_along_axis(coverage, covered, axis=1)
    return stamps


@register_jitable
def _mixed(start: Any, end: Any, share: Any) -> Any:
    """Return the true color that is `share` ÷ 256 of the way. Two channels are mixed at a time."""
    start, end, share, pair = np.int64(start), np.int64(end), np.int64(share), 0x00FF00FF
    even = (start & pair) * (256 - share) + (end & pair) * share + 0x00800080
    odd = (start >> 8 & pair) * (256 - share) + (end >> 8 & pair) * share + 0x00800080
    return np.uint32(even >> 8 & pair | odd & pair << 8)


@register_jitable
def _painted(before: Any, blends: Any, ink: Any, coverage: Any) -> Any:
    if blends.ndim == 1:  # Numba decides this when it compiles.
        return _mixed(before, blends[ink], np.int64(coverage) * 256 // FULL)
    return blends[ink, coverage, before]


@njit(cache=True, nogil=True)
def paint_dots(
    pixels: Pixels,
    clip: Clip,
    points: Points,
    labels: Bytes,
    hollow: Bytes,
    radius: float,
    stamps: Stamps,
    blends: Blends,
) -> None:
    (left, top, right, bottom), side = clip, ceil(2 * radius) + 1
    keys, flat, width = np.empty(len(labels), np.int64), pixels.ravel(), pixels.shape[1]
    for key in keys[: _dots_to_paint(clip, points, labels, hollow, radius, keys)]:
        x, y, label, shape = key >> 36, key >> 16 & 0xFFFFF, uintp(key >> 8 & 255), key & 1
        x0, y0 = x // SUBPIXELS - side, y // SUBPIXELS - side
        stamp = (shape * SUBPIXELS + y % SUBPIXELS) * SUBPIXELS + x % SUBPIXELS
        is_whole = left <= x0 <= right - side and top <= y0 <= bottom - side
        for index in range(stamps.shape[1]):
            pixel = stamps[uintp(stamp), index]
            if is_whole or (left <= x0 + pixel.column < right and top <= y0 + pixel.row < bottom):
                at = uintp(y0 * width + x0 + pixel.offset)
                flat[at] = _painted(flat[at], blends, label, pixel.coverage)


@register_jitable
def _dots_to_paint(
    clip: Clip, points: Points, labels: Bytes, hollow: Bytes, radius: float, keys: Indices
) -> int:
    """Pack the subpixel, label and shape of each dot into a key. Return how many keys there are.

    A dot is left out if it is out of sight, or the same as the one before. Neither loop branches,
    because which dots those are cannot be foreseen.
    """
    # All is in float32, so that the first loop runs on eight dots at a time.
    side, fine = ceil(2 * radius) + 1, float32(SUBPIXELS)
    left, top, shift = float32(clip[0]), float32(clip[1]), float32(side - radius)
    right, bottom = float32(clip[2] + side), float32(clip[3] + side)
    for point in range(len(keys)):
        # The stamp's bottom right corner, which is positive wherever the dot is in sight.
        x, y = points[0, point] + shift, points[1, point] + shift
        is_seen = (left < x) & (x < right) & (top < y) & (y < bottom)
        place = np.int64(np.int32(x * fine)) << 36 | np.int64(np.int32(y * fine)) << 16
        keys[point] = place | labels[point] << 8 | hollow[point] if is_seen else -1
    count, last = 0, -1
    for point in range(len(keys)):
        key = keys[uintp(count)] = keys[point]
        count, last = count + ((key >= 0) & (key != last)), key
    return count


@njit(cache=True, nogil=True, error_model="numpy")
def paint_lines(
    pixels: Pixels, clip: Clip, points: Points, width: float, opacity: float, blends: Bytes
) -> None:
    """Walk along each piece's longer axis, u, and paint the few pixels across it, along v."""
    flat, reach, stop_cap = pixels.ravel(), width / 2 + 0.5, width / 2 + 0.5
    for point in range(points.shape[1] - 1):
        # How far a round cap reaches past each end.
        cap0, stop_cap = stop_cap, 0 if _is_gentle_joint(points, point + 1, width) else reach
        # Shifted by half a pixel, so that pixel centers are whole numbers.
        u0, v0, cap1 = points[0, point] - 0.5, points[1, point] - 0.5, stop_cap
        u1, v1 = points[0, point + 1] - 0.5, points[1, point + 1] - 0.5
        if not abs(u1 - u0) + abs(v1 - v0) < np.inf:
            continue
        (u_low, v_low, u_high, v_high), u_step, v_step = clip, 1, pixels.shape[1]
        if abs(v1 - v0) > abs(u1 - u0):
            u0, v0, u1, v1, u_step, v_step = v0, u0, v1, u1, v_step, u_step
            v_low, u_low, v_high, u_high = clip
        if u1 < u0:
            u0, v0, cap0, u1, v1, cap1 = u1, v1, cap1, u0, v0, cap0
        slope = (v1 - v0) / (u1 - u0 + 1e-12)
        secant = sqrt(1 + slope * slope)
        cosine, n_across = 1 / secant, int(2 * reach * secant) + 1
        first = ceil(min(max(u0 - cap0, u_low), u_high))
        for u in range(first, floor(min(max(u1 + cap1, u_low - 1), u_high - 1)) + 1):
            middle, is_near_cap = v0 + slope * (u - u0), not u0 + cap0 <= u <= u1 - cap1
            edge = ceil(min(max(middle - reach * secant, v_low), v_high))
            for v in range(edge, min(edge + n_across, v_high)):
                distance = abs(v - middle) * cosine
                if is_near_cap and cap0 and u - u0 + slope * (v - v0) < 0:
                    distance = sqrt((u - u0) ** 2 + (v - v0) ** 2)
                elif is_near_cap and cap1 and u - u1 + slope * (v - v1) > 0:
                    distance = sqrt((u - u1) ** 2 + (v - v1) ** 2)
                coverage = int(min(max(reach - distance, 0), 1) * (opacity * FULL) + 0.5)
                at = uintp(u * u_step + v * v_step)
                flat[at] = blends[0, uintp(coverage), flat[at]]


@register_jitable
def _is_gentle_joint(points: Points, at: int, width: float) -> bool:
    """Tell whether the two pieces that meet at this point need no caps there."""
    if width > THIN or at + 1 == points.shape[1]:
        return False
    x0, y0 = points[0, at] - points[0, at - 1], points[1, at] - points[1, at - 1]
    x1, y1 = points[0, at + 1] - points[0, at], points[1, at + 1] - points[1, at]
    is_narrow: bool = abs(x0 * y1 - y0 * x1) * (width + 1) / 2 < NARROW_GAP * (x0 * x1 + y0 * y1)
    return is_narrow and (abs(x0) < abs(y0)) == (abs(x1) < abs(y1))


@njit(cache=True, nogil=True)
def add_edges(corners: Points, steps: NDArray[np.int16]) -> None:
    """Add up how much a polygon's coverage, from 0 to 256, changes at each pixel along its row.

    `steps` has two spare columns.
    """
    height, width = steps.shape[0], steps.shape[1] - 2
    for corner in range(corners.shape[1]):
        x0, y0 = corners[0, corner - 1], corners[1, corner - 1] * SUBPIXELS - 0.5
        x1, y1 = corners[0, corner], corners[1, corner] * SUBPIXELS - 0.5
        first, last = max(min(y0, y1), 0), min(max(y0, y1), height * SUBPIXELS)
        step = 256 // SUBPIXELS if y1 > y0 else -256 // SUBPIXELS
        for line in range(ceil(first), ceil(last)):
            x = min(max(x0 + (line - y0) * (x1 - x0) / (y1 - y0), 0), width)
            later = round(step * (x - int(x)))
            steps[line // SUBPIXELS, int(x)] += step - later
            steps[line // SUBPIXELS, int(x) + 1] += later


@njit(cache=True, nogil=True)
def paint_steps(
    pixels: Pixels, x0: int, y0: int, steps: NDArray[np.int16], opacity: float, blends: Blends
) -> None:
    """Paint what `add_edges` gave, in runs of one coverage. All of it must be visible."""
    width, solid = steps.shape[1] - 2, _painted(0, blends, 0, FULL)
    for row in range(len(steps)):
        total = stop = 0
        while stop < width:
            start, total, stop = stop, total + steps[row, stop], stop + 1
            while stop < width and not steps[row, uintp(stop)]:
                stop += 1
            coverage = int(min(abs(total), 256) / 256 * opacity * FULL + 0.5)
            for column in range(start, stop if coverage else start):
                at = uintp(y0 + row), uintp(x0 + column)
                if coverage == FULL:
                    pixels[at] = solid
                else:
                    pixels[at] = _painted(pixels[at], blends, 0, uintp(coverage))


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
def cross_fade(start: Pixels, end: Pixels, share: float, pixels: Pixels) -> None:
    """Mix two pictures in true color."""
    for row in range(len(pixels)):
        for column in range(pixels.shape[1]):
            pixels[row, column] = _mixed(start[row, column], end[row, column], round(share * 256))
