"""The size and position of one rectangle inside another."""

from collections.abc import Sequence

from PIL import Image

Shape = tuple[int, int]  # height, width


def fitted(size: Sequence[float], shape: Shape) -> Shape:
    """Return the largest part of `shape` that has the proportions of `size`."""
    return scaled_shape(size, min(shape[0] / size[0], shape[1] / size[1]))


def scaled_shape(size: Sequence[float], scale: float) -> Shape:
    return max(1, round(size[0] * scale)), max(1, round(size[1] * scale))


def centered(inner: Shape, outer: Shape) -> tuple[slice, slice]:
    """Return the rows and the columns of `outer` that a centered `inner` covers."""
    top, left = (outer[0] - inner[0]) // 2, (outer[1] - inner[1]) // 2
    return slice(top, top + inner[0]), slice(left, left + inner[1])


def center_crop(image: Image.Image, proportions: Shape | None) -> Image.Image:
    size = image.height, image.width
    if not proportions or fitted(proportions, size) == size:
        return image
    rows, columns = centered(fitted(proportions, size), size)
    return image.crop((columns.start, rows.start, columns.stop, rows.stop))
