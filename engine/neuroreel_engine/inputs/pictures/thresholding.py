"""Cuts a gray picture to two tones: a drawing's marks, or a photograph's dark."""

from typing import TypeVar

import numpy as np
from numpy.typing import NDArray
from PIL import Image
from scipy.ndimage import grey_closing, morphological_gradient

from neuroreel_engine.arrays import Flags, Floats, Singles
from neuroreel_engine.inputs.pictures.sizes import Shape

Scalar = TypeVar("Scalar", bound=np.generic)

THUMBNAIL_SIDE = 128  # the lighting and the border are judged on a copy about this large

_MIN_CONTRAST = 6  # of 255; a smaller range is only the noise of blank paper
_RIM_PARTS = 20  # a scanner's dark edge is at most 1/20 of the picture's side


def binarize(gray: Image.Image, shape: Shape) -> Flags:
    """Resize the picture to `shape`, and return True for the foreground.

    Otsu's threshold separates dark from light. The one that fills most of the border is background.
    """
    thumbnail_shape = (min(gray.height, THUMBNAIL_SIDE), min(gray.width, THUMBNAIL_SIDE))
    # A picture with only two values has no noise or uneven light, even if they are 0 and 1.
    has_midtones = _has_midtones(gray)
    if has_midtones and _has_scanner_edge(_resample(gray, thumbnail_shape)):
        gray = _without_rim(gray)
    reduced, thumbnail = _resample(gray, shape), _resample(gray, thumbnail_shape)
    if np.ptp(reduced) < (_MIN_CONTRAST if has_midtones else 1e-3):
        return np.zeros(shape, bool)
    if has_midtones:
        lighting = _estimate_lighting(thumbnail)
        reduced, thumbnail = (
            reduced - _resample(Image.fromarray(lighting), shape),
            thumbnail - lighting,
        )

    threshold = otsu(reduced)[0]
    dark = reduced <= threshold
    dark_border_share = border(
        dark if reduced.size > thumbnail.size else thumbnail <= threshold
    ).mean()
    # If exactly half of the border is dark, the majority of the whole picture decides.
    is_background_dark = (dark.mean() if dark_border_share == 0.5 else dark_border_share) > 0.5
    return ~dark if is_background_dark else dark


def cut_level(gray: Singles) -> float:
    """Return the level that best parts a photograph into dark, which is on, and light."""
    return otsu(gray)[0] if np.ptp(gray) else 0.5


def cut_like_stored(gray: Singles, stored: Flags, cuts: Singles) -> Flags:
    """Cut a cue at the level of the stored photograph that it then agrees with most.

    Paint is flat, so flat areas have no say in the choice, and do not change how the rest is read.
    """
    counted = (morphological_gradient(np.nan_to_num(gray), 3) > 0) & ~np.isnan(gray)
    seen = gray[counted]
    agreement = [
        np.count_nonzero((seen <= cut) == bits[counted])
        for bits, cut in zip(stored, cuts, strict=True)
    ]
    dark: Flags = gray <= cuts[np.argmax(agreement)]
    return dark


def border(values: NDArray[Scalar]) -> NDArray[Scalar]:
    """Return the outermost pixels, each once."""
    is_border = np.ones(values.shape[:2], bool)
    is_border[1:-1, 1:-1] = False
    return values[is_border]


def _resample(gray: Image.Image, shape: Shape) -> Singles:
    return np.asarray(gray.resize(shape[::-1], Image.Resampling.BOX))


def _has_midtones(gray: Image.Image) -> bool:
    brightness = np.asarray(gray)
    return bool(((brightness > brightness.min()) & (brightness < brightness.max())).any())


def _has_scanner_edge(brightness: Singles) -> bool:
    """Tell whether a thin dark band runs along one or two sides, with blank paper inside it."""
    rim_height, rim_width = (side // _RIM_PARTS for side in brightness.shape)
    dark = brightness <= otsu(brightness)[0]
    darkest_side = max(side.mean() for side in (dark[0], dark[-1], dark[:, 0], dark[:, -1]))
    is_banded = min(rim_height, rim_width) > 2 and darkest_side > 0.9 and border(dark).mean() < 0.55
    return bool(is_banded and not border(dark[rim_height:-rim_height, rim_width:-rim_width]).any())


def _without_rim(gray: Image.Image) -> Image.Image:
    """Replace the outer band with copies of the pixels just inside it."""
    rim_height, rim_width = gray.height // _RIM_PARTS, gray.width // _RIM_PARTS
    inside = np.asarray(gray)[rim_height:-rim_height, rim_width:-rim_width]
    return Image.fromarray(
        np.pad(inside, [(rim_height, rim_height), (rim_width, rim_width)], "edge")
    )


def otsu(brightness: Singles) -> tuple[float, float]:
    """Return Otsu's threshold, and the share of the variance that is between dark and light."""
    low, spread = float(brightness.min()), float(np.ptp(brightness))
    if spread == 0:
        return low, 0.0
    counts = np.bincount(((brightness.ravel() - low) * (255 / spread) + 0.5).astype(np.intp))
    weights = counts / counts.sum()
    centered = np.arange(len(counts)) - weights @ np.arange(len(counts))
    below = np.cumsum(weights)[:-1]
    between = np.cumsum(weights * centered)[:-1] ** 2 / (below * (1 - below))
    # Thresholds in an empty part of the histogram are equally good. Take the middle one.
    level = np.flatnonzero(between == between.max()).mean() + 0.5
    return low + level * spread / 255, between.max() / (weights @ centered**2)


def _estimate_lighting(brightness: Singles) -> Singles:
    """Return the uneven light on photographed paper, or zeros if none is found."""
    # Erasing thin strokes leaves the paper. Use it if its edges are much softer than the strokes'.
    for sign in (1, -1):  # dark strokes on light, then light strokes on dark
        paper = sign * _erase_strokes(sign * brightness)
        if 4 * _steepest_step(paper) < _steepest_step(brightness - paper):
            return paper
    # A wide foreground hides the paper, so estimate the light from the border alone.
    quadratic = _fit_quadratic(brightness)
    is_clearer = otsu(brightness - quadratic)[1] > max(0.7, otsu(brightness)[1] + 0.03)
    return quadratic if is_clearer else np.zeros_like(brightness)


def _steepest_step(brightness: Singles) -> float:
    return max(float(np.abs(np.diff(brightness, axis=axis)).max(initial=0)) for axis in (0, 1))


def _erase_strokes(brightness: Singles) -> Singles:
    """Fill in what is dark and narrow, by a morphological closing."""
    radius = max(brightness.shape) // 16
    height, width = brightness.shape
    closed: Singles = grey_closing(
        np.pad(brightness, radius, "edge"), 2 * radius + 1, mode="nearest"
    )
    return closed[radius : radius + height, radius : radius + width]


def _fit_quadratic(brightness: Singles) -> Singles:
    """Fit a quadratic function of x and y to the border, and return its value at each pixel."""
    y, x = np.meshgrid(*(np.linspace(-1, 1, side) for side in brightness.shape), indexing="ij")
    terms = np.stack([np.ones_like(x), x, y, x * x, x * y, y * y], axis=-1)
    known_terms, known = border(terms), border(brightness)
    coefficients = np.linalg.lstsq(known_terms, known)[0]
    # Fit again without the worst fifth, where the foreground may touch the border.
    residuals = np.abs(known_terms @ coefficients - known)
    close = residuals <= np.quantile(residuals, 0.8)
    quadratic: Floats = terms @ np.linalg.lstsq(known_terms[close], known[close])[0]
    return quadratic.astype(np.float32)
