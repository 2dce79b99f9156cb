"""Tells the mark from the background in a gray picture, by one threshold and with no dithering."""

from typing import TypeVar

import numpy as np
from numpy.typing import NDArray
from PIL import Image
from scipy.ndimage import grey_closing

from neuroreel_engine.inputs.pictures.sizes import Shape

Shades = NDArray[np.float32]
Scalar = TypeVar("Scalar", bound=np.generic)

SURVEY_SIDE = 128  # the lighting and the border are judged on a copy about this large

_FAINTEST_MARK = 6  # of 255; less is the grain of a blank page
_RIM = 20  # a scanner's dark edge is no wider than one part in this many


def silhouette(gray: Image.Image, shape: Shape) -> NDArray[np.bool_]:
    """Average the picture over `shape` cells, and turn on those that differ from its border."""
    survey_shape = (min(gray.height, SURVEY_SIDE), min(gray.width, SURVEY_SIDE))
    # Just two shades are never grain or lighting, even if they are a mask's 0 and 1.
    is_shaded = _is_shaded(gray)
    if is_shaded and _has_scanner_edge(_resample(gray, survey_shape)):
        gray = _without_rim(gray)
    cells, survey = _resample(gray, shape), _resample(gray, survey_shape)
    if np.ptp(cells) < (_FAINTEST_MARK if is_shaded else 1e-3):
        return np.zeros(shape, bool)
    if is_shaded:
        lighting = _find_lighting(survey)
        cells, survey = cells - _resample(Image.fromarray(lighting), shape), survey - lighting

    threshold = _otsu(cells)[0]
    dark = cells <= threshold
    dark_border = border(dark if cells.size > survey.size else survey <= threshold).mean()
    # A border that is half and half leaves it to the whole picture.
    is_ground_dark = (dark.mean() if dark_border == 0.5 else dark_border) > 0.5
    return ~dark if is_ground_dark else dark


def border(values: NDArray[Scalar]) -> NDArray[Scalar]:
    """Return the outermost pixels, each once."""
    is_border = np.ones(values.shape[:2], bool)
    is_border[1:-1, 1:-1] = False
    return values[is_border]


def _resample(gray: Image.Image, shape: Shape) -> Shades:
    return np.asarray(gray.resize(shape[::-1], Image.Resampling.BOX))


def _is_shaded(gray: Image.Image) -> bool:
    shades = np.asarray(gray)
    return bool(((shades > shades.min()) & (shades < shades.max())).any())


def _has_scanner_edge(shades: Shades) -> bool:
    """Tell whether a thin dark band runs along a side or two, with clear paper all round inside."""
    down, across = (side // _RIM for side in shades.shape)
    dark = shades <= _otsu(shades)[0]
    darkest_side = max(side.mean() for side in (dark[0], dark[-1], dark[:, 0], dark[:, -1]))
    is_banded = min(down, across) > 2 and darkest_side > 0.9 and border(dark).mean() < 0.55
    return bool(is_banded and not border(dark[down:-down, across:-across]).any())


def _without_rim(gray: Image.Image) -> Image.Image:
    down, across = gray.height // _RIM, gray.width // _RIM
    page = np.asarray(gray)[down:-down, across:-across]
    return Image.fromarray(np.pad(page, [(down, down), (across, across)], "edge"))


def _otsu(shades: Shades) -> tuple[float, float]:
    """Return Otsu's threshold, and the share of the variance that lies between its two sides."""
    low, spread = float(shades.min()), float(np.ptp(shades))
    if spread == 0:
        return low, 0.0
    counts = np.bincount(((shades.ravel() - low) * (255 / spread) + 0.5).astype(np.intp))
    weights = counts / counts.sum()
    centered = np.arange(len(counts)) - weights @ np.arange(len(counts))
    below = np.cumsum(weights)[:-1]
    between = np.cumsum(weights * centered)[:-1] ** 2 / (below * (1 - below))
    # All the thresholds in an empty stretch tie. Take the middle one.
    level = np.flatnonzero(between == between.max()).mean() + 0.5
    return low + level * spread / 255, between.max() / (weights @ centered**2)


def _find_lighting(shades: Shades) -> Shades:
    """Return the uneven light on a photographed page, or zeros if the picture is no such thing."""
    # Under thin strokes, the paper shows any shadow whose edge is far softer than theirs.
    for sign in (1, -1):  # ink, then chalk
        paper = sign * _erase_strokes(sign * shades)
        if 4 * _steepest_step(paper) < _steepest_step(shades - paper):
            return paper
    # A broad mark hides the paper, and leaves only the border to go by.
    surface = _fit_surface(shades)
    is_clearer = _otsu(shades - surface)[1] > max(0.7, _otsu(shades)[1] + 0.03)
    return surface if is_clearer else np.zeros_like(shades)


def _steepest_step(shades: Shades) -> float:
    return max(float(np.abs(np.diff(shades, axis=axis)).max(initial=0)) for axis in (0, 1))


def _erase_strokes(shades: Shades) -> Shades:
    """Fill in what is dark and narrow, by a morphological closing."""
    reach = max(shades.shape) // 16
    height, width = shades.shape
    closed: Shades = grey_closing(np.pad(shades, reach, "edge"), 2 * reach + 1, mode="nearest")
    return closed[reach : reach + height, reach : reach + width]


def _fit_surface(shades: Shades) -> Shades:
    """Fit a quadratic surface to the border."""
    y, x = np.meshgrid(*(np.linspace(-1, 1, side) for side in shades.shape), indexing="ij")
    terms = np.stack([np.ones_like(x), x, y, x * x, x * y, y * y], axis=-1)
    known_terms, known = border(terms), border(shades)
    coefficients = np.linalg.lstsq(known_terms, known)[0]
    # Fit again without the worst fifth, where the mark may touch the border.
    misfit = np.abs(known_terms @ coefficients - known)
    close = misfit <= np.quantile(misfit, 0.8)
    surface: NDArray[np.float64] = terms @ np.linalg.lstsq(known_terms[close], known[close])[0]
    return surface.astype(np.float32)
