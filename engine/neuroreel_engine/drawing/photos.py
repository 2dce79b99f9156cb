"""Photographs: scaled to a box, and shown in the few colors of a GIF."""

from collections.abc import Sequence

import numpy as np
from numba import njit
from numpy.typing import NDArray
from PIL import Image

from neuroreel_engine.arrays import Bytes, Flags, Floats, Indices
from neuroreel_engine.drawing.theme import Color

Photo = Bytes  # (height, width) in gray, or (height, width, 3) in RGB
Channels = NDArray[np.int32]  # red, green and blue along one axis

BLOCKY = 4  # A photograph enlarged this much shows its pixels as squares.
SAMPLES = 40_000
FITTING_ROUNDS = 8
ROUGH = 12  # A pixel this far from its neighbor counts half in the fit.
CELL_BITS = 6  # Colors that agree in this many bits of each channel share one recipe.
FIRST_GRAY_CELL = 2 ** (3 * CELL_BITS)  # Each pure gray has a cell of its own, after the others.
INGREDIENTS = 8
PASSED_ON = 0.8  # The whole error would bring in far colors, which look like grain.
# Bayer's matrix: each level is spread as evenly as it can be.
BAYER = np.array([[0, 8, 2, 10], [12, 4, 14, 6], [3, 11, 1, 9], [15, 7, 13, 5]])
# A channel's top bits, by [column, row, level]: the pattern, on its side, dithers the rounding too.
ROUNDED = ((np.arange(256) * (2**CELL_BITS - 1) + BAYER[..., None] * 16 + 8) // 255).astype("u1")


def is_blocky(photo: Photo, width: int, height: int) -> bool:
    return bool(width >= BLOCKY * photo.shape[1] and height >= BLOCKY * photo.shape[0])


def scaled(photo: Photo, width: int, height: int, smooth: bool) -> Bytes:
    """Return opaque RGBA, shape (height, width, 4)."""
    method = Image.Resampling.BICUBIC if smooth else Image.Resampling.NEAREST
    image = Image.fromarray(photo).resize((width, height), method, reducing_gap=2)
    return np.array(image.convert("RGBA"))


def fitted_colors(photos: Sequence[Photo], count: int) -> list[Color]:
    """Return at most `count` colors near those of the photographs, by k-means."""
    colors, weights = _sampled_colors(photos)
    centers = _spread_out(colors, weights, count - 2)
    for _ in range(FITTING_ROUNDS):
        nearest = _nearest_to_each(colors, centers.T.copy())
        sizes = np.bincount(nearest, weights)
        sums = np.array([np.bincount(nearest, channel * weights) for channel in colors.T]).T
        centers = (sums[sizes > 0] / sizes[sizes > 0, None]).round().astype(np.int32)
    return list(dict.fromkeys([(0, 0, 0), (255, 255, 255), *map(tuple, centers.tolist())]))


def _sampled_colors(photos: Sequence[Photo]) -> tuple[Channels, Floats]:
    """Return one color for each group of like pixels, shape (n, 3), and its weight."""
    generator, pairs = np.random.default_rng(0), []
    for photo in photos:
        rows, columns = generator.integers(photo.shape[:2], size=(SAMPLES // len(photos) + 1, 2)).T
        pair = photo[rows, [columns, columns - 1]].reshape(2, len(rows), -1)
        pairs.append(np.broadcast_to(pair, (2, len(rows), 3)))
    sample, neighbors = np.concatenate(pairs, axis=1).astype(np.int32)
    # A wrong color shows in a smooth area, such as sky or skin. In noise it does not.
    smoothness = 1 / (1 + np.square((sample - neighbors) / ROUGH).sum(axis=1))
    cells = (sample >> 8 - CELL_BITS) @ (1, 1 << 8, 1 << 16)
    cells = np.where(np.ptp(sample, axis=1), cells, -1 - sample[:, 0])
    _, firsts, groups, counts = np.unique(
        cells, return_index=True, return_inverse=True, return_counts=True
    )
    # The root keeps a large wall from taking the colors that a small eye needs.
    return sample[firsts], np.bincount(groups, smoothness) / np.sqrt(counts)


@njit(cache=True, nogil=True)
def _spread_out(colors: Channels, weights: Floats, count: int) -> Channels:
    """Choose colors one by one, each time the one that those so far serve worst."""
    chosen, errors = [weights.argmax()], np.full(len(colors), np.inf)
    while len(chosen) < count:
        red, green, blue = colors[chosen[-1]]
        for i in range(len(colors)):
            distance = _distance(colors[i, 0] - red, colors[i, 1] - green, colors[i, 2] - blue)
            errors[i] = min(errors[i], weights[i] * distance)
        chosen.append(errors.argmax())
    return colors[np.array(chosen)]


class Ditherer:
    """Mixes each color from a few of the palette's, in a fixed pattern.

    A pixel depends only on its own color and place. So what does not change in a photograph does
    not change in the GIF, where error diffusion would make it flicker.
    """

    def __init__(self, colors: Sequence[Color], indices: Bytes) -> None:
        self._channels, self._indices = np.array(colors, np.int32).T.copy(), indices
        self._recipes = np.zeros((FIRST_GRAY_CELL + 256, INGREDIENTS), np.uint8)
        self._is_known = np.zeros(len(self._recipes), np.bool_)

    def __call__(self, rgba: Bytes) -> Bytes:
        return self._indices.take(_dither(rgba, self._channels, self._recipes, self._is_known))


@njit(cache=True, nogil=True)
def _dither(
    rgba: Bytes,
    channels: Channels,
    recipes: Bytes,
    is_known: Flags,
) -> Bytes:
    chosen = np.empty(rgba.shape[:2], np.uint8)
    for row in range(rgba.shape[0]):
        for column in range(rgba.shape[1]):
            red, green, blue = rgba[row, column, 0], rgba[row, column, 1], rgba[row, column, 2]
            y, x, cell = row & 3, column & 3, 0
            for level in red, green, blue:
                cell = cell << CELL_BITS | ROUNDED[x, y, level]
            if red == green == blue:
                cell = FIRST_GRAY_CELL + red
            if not is_known[cell]:
                _write_recipe(recipes[cell], _color_of(cell), channels)
                is_known[cell] = True
            chosen[row, column] = recipes[cell, BAYER[y, x] * INGREDIENTS >> 4]
    return chosen


@njit(cache=True, nogil=True)
def _color_of(cell: int) -> Color:
    gray = cell - FIRST_GRAY_CELL
    if gray >= 0:
        return gray, gray, gray
    top = 2**CELL_BITS - 1
    red, green, blue = cell >> 2 * CELL_BITS, cell >> CELL_BITS & top, cell & top
    return round(red * 255 / top), round(green * 255 / top), round(blue * 255 / top)


@njit(cache=True, nogil=True)
def _write_recipe(recipe: Bytes, color: Color, channels: Channels) -> None:
    """Choose colors whose mean is near `color`. Each makes up for the error of those before it."""
    red, green, blue = color
    for place in range(INGREDIENTS):
        recipe[place] = nearest = _nearest(red, green, blue, channels)
        red = color[0] + int((red - channels[0, nearest]) * PASSED_ON)
        green = color[1] + int((green - channels[1, nearest]) * PASSED_ON)
        blue = color[2] + int((blue - channels[2, nearest]) * PASSED_ON)


@njit(cache=True, nogil=True)
def _nearest_to_each(colors: Channels, channels: Channels) -> Indices:
    return np.array([_nearest(color[0], color[1], color[2], channels) for color in colors])


@njit(cache=True, nogil=True)
def _nearest(red: int, green: int, blue: int, channels: Channels) -> int:
    # With the index in the distance's low byte, the loop is a plain minimum, which vectorizes.
    best = np.int32(2**31 - 1)
    for index in range(channels.shape[1]):
        r, g, b = channels[0, index] - red, channels[1, index] - green, channels[2, index] - blue
        best = min(best, np.int32(_distance(r, g, b) << 8 | index))
    return int(best & 255)


@njit(cache=True, nogil=True)
def _distance(red: int, green: int, blue: int) -> int:
    return 3 * red * red + 4 * green * green + 2 * blue * blue
