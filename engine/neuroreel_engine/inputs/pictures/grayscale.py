"""Turns colors and transparency into a gray image in which the foreground is easy to see."""

from functools import reduce

import numpy as np
from numpy.typing import NDArray
from PIL import Image, ImageChops, ImageStat
from scipy.ndimage import binary_erosion

from neuroreel_engine.arrays import Bytes
from neuroreel_engine.inputs.pictures.thresholding import THUMBNAIL_SIDE, border

_BACKDROPS = (255, 0, 128)  # gray levels to put behind transparency, in order of preference
_COLOR_TOLERANCE = 40  # colors count as the same if no channel differs by more than this


def as_gray(image: Image.Image) -> Image.Image:
    """Return brightness from 0 to 255, in mode F. The image has mode F, L, RGB or RGBA."""
    if image.mode == "F":
        # A 16-bit or float picture may use only part of its range, such as 12 bits or 0 to 1.
        values = np.nan_to_num(np.asarray(image, np.float64), posinf=0, neginf=0)
        stretched = (values - values.min()) * (255 / (np.ptp(values) or 1))
        return Image.fromarray(stretched.astype(np.float32))
    if image.mode == "RGBA":
        backdrop = Image.new("RGB", image.size, _backdrop_color(np.asarray(_thumbnail(image))))
        backdrop.paste(image, mask=image)
        image = backdrop
    return _to_one_channel(image).convert("F")


def _thumbnail(image: Image.Image) -> Image.Image:
    return image.reduce(max(1, min(image.size) // THUMBNAIL_SIDE))


def _backdrop_color(pixels: Bytes) -> tuple[int, ...]:
    """Choose the color to put behind RGBA pixels, so that the foreground is visible on it."""
    alpha = pixels[..., 3]
    opaque = alpha > alpha.max() // 2
    edge = border(pixels)[border(opaque), :3]
    if 2 * len(edge) > len(border(opaque)):
        background = np.median(edge, axis=0).astype(np.int16)
        if _share_similar(pixels[opaque, :3], background) < 0.98:
            # The opaque part has its own background, so the transparent part gets that color.
            return tuple(background.tolist())
    # Only the outline must differ from the backdrop. White letters inside a badge may match it.
    outline = pixels[opaque & ~binary_erosion(opaque, border_value=1), :3]
    level = min(_BACKDROPS, key=lambda level: max(_share_similar(outline, np.int16(level)), 0.05))
    return level, level, level


def _to_one_channel(image: Image.Image) -> Image.Image:
    thumbnail = _thumbnail(image)
    edge = border(np.atleast_3d(np.asarray(thumbnail)))
    background = np.median(edge, axis=0).astype(np.int16)
    if _share_similar(edge, background, _COLOR_TOLERANCE // 4) > 0.8:
        # On a plain background every other color is foreground, even a light one such as yellow.
        # So use the distance from the background color, unless that loses edges: black letters
        # and the yellow disc under them are equally far from white.
        by_brightness, by_color = (
            _edge_strengths(thumbnail.convert("L")),
            _edge_strengths(_similarity(thumbnail, background)),
        )
        if np.maximum(by_brightness - by_color, 0).sum() <= 0.1 * by_brightness.sum():
            return _similarity(image, background)
    # Red and green may have the same brightness, but they differ in a single channel.
    spreads = ImageStat.Stat(thumbnail).stddev
    if max(spreads) > 3 * ImageStat.Stat(thumbnail.convert("L")).stddev[0]:
        return image.getchannel(spreads.index(max(spreads)))
    return image.convert("L")


def _similarity(image: Image.Image, background: NDArray[np.int16]) -> Image.Image:
    """Return white where the image has this color, and darker the more a channel differs."""
    channels = (
        ImageChops.difference(channel, ImageChops.constant(channel, level))
        for channel, level in zip(image.split(), background.tolist(), strict=True)
    )
    return ImageChops.invert(reduce(ImageChops.lighter, channels))


def _share_similar(
    colors: Bytes,
    color: NDArray[np.int16] | np.int16,
    tolerance: int = _COLOR_TOLERANCE,
) -> float:
    """Return the share of `colors`, shape (n, channels), that are close to `color`."""
    is_similar = (np.abs(colors - color) <= tolerance).all(axis=1)
    return np.count_nonzero(is_similar) / max(len(colors), 1)


def _edge_strengths(gray: Image.Image) -> NDArray[np.int16]:
    brightness = np.asarray(gray, np.int16)
    return np.concatenate([np.abs(np.diff(brightness, axis=axis)).ravel() for axis in (0, 1)])
