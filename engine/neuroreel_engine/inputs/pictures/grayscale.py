"""Turns colors and transparency into one gray in which the mark stands out."""

from functools import reduce

import numpy as np
from numpy.typing import NDArray
from PIL import Image, ImageChops, ImageStat
from scipy.ndimage import binary_erosion

from neuroreel_engine.inputs.pictures.thresholding import SURVEY_SIDE, border

_BACKDROPS = (255, 0, 128)  # in order of preference
_SAME_COLOR = 40  # of 255, in every channel


def as_gray(image: Image.Image) -> Image.Image:
    """Return shades from 0 to 255, in mode F. The image has mode F, L, RGB or RGBA."""
    if image.mode == "F":
        # Deep pictures use any part of their range: 12 bits of 16, or floats from 0 to 1.
        values = np.nan_to_num(np.asarray(image, np.float64), posinf=0, neginf=0)
        stretched = (values - values.min()) * (255 / (np.ptp(values) or 1))
        return Image.fromarray(stretched.astype(np.float32))
    if image.mode == "RGBA":
        backdrop = Image.new("RGB", image.size, _backdrop_color(np.asarray(_survey(image))))
        backdrop.paste(image, mask=image)
        image = backdrop
    return _in_one_channel(image).convert("F")


def _survey(image: Image.Image) -> Image.Image:
    return image.reduce(max(1, min(image.size) // SURVEY_SIDE))


def _backdrop_color(pixels: NDArray[np.uint8]) -> tuple[int, ...]:
    """Choose a color for what is transparent, against which the mark shows."""
    alpha = pixels[..., 3]
    opaque = alpha > alpha.max() // 2
    edge = border(pixels)[border(opaque), :3]
    if 2 * len(edge) > len(border(opaque)):
        ground = np.median(edge, axis=0).astype(np.int16)
        if _share_like(pixels[opaque, :3], ground) < 0.98:
            # The opaque part has its own mark and background, so the holes are background too.
            return tuple(ground.tolist())
    # Only the outline has to show against it: white letters on a badge go with a white backdrop.
    outline = pixels[opaque & ~binary_erosion(opaque, border_value=1), :3]
    shade = min(_BACKDROPS, key=lambda shade: max(_share_like(outline, np.int16(shade)), 0.05))
    return shade, shade, shade


def _in_one_channel(image: Image.Image) -> Image.Image:
    survey = _survey(image)
    edge = border(np.atleast_3d(np.asarray(survey)))
    ground = np.median(edge, axis=0).astype(np.int16)
    if _share_like(edge, ground, _SAME_COLOR // 4) > 0.8:
        # On a flat ground, a logo's yellow is as much the mark as its blue. But black on a
        # yellow disc is no farther from white than the disc is, and only brightness shows it.
        by_brightness, by_color = _edges(survey.convert("L")), _edges(_likeness(survey, ground))
        if np.maximum(by_brightness - by_color, 0).sum() <= 0.1 * by_brightness.sum():
            return _likeness(image, ground)
    # Red on green may be all one gray, yet clear in one channel.
    spreads = ImageStat.Stat(survey).stddev
    if max(spreads) > 3 * ImageStat.Stat(survey.convert("L")).stddev[0]:
        return image.getchannel(spreads.index(max(spreads)))
    return image.convert("L")


def _likeness(image: Image.Image, ground: NDArray[np.int16]) -> Image.Image:
    """Return white where the image has this color, and darker the more a channel differs."""
    channels = (
        ImageChops.difference(channel, ImageChops.constant(channel, level))
        for channel, level in zip(image.split(), ground.tolist(), strict=True)
    )
    return ImageChops.invert(reduce(ImageChops.lighter, channels))


def _share_like(
    colors: NDArray[np.uint8], color: NDArray[np.int16] | np.int16, within: int = _SAME_COLOR
) -> float:
    is_like = (np.abs(colors - color) <= within).all(axis=1)
    return np.count_nonzero(is_like) / max(len(colors), 1)


def _edges(gray: Image.Image) -> NDArray[np.int16]:
    shades = np.asarray(gray, np.int16)
    return np.concatenate([np.abs(np.diff(shades, axis=axis)).ravel() for axis in (0, 1)])
