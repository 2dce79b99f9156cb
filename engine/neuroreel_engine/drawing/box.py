"""Rectangles in pixels, with y downwards, and ways to divide them."""

from itertools import accumulate, pairwise
from math import ceil
from typing import NamedTuple


class Box(NamedTuple):
    left: int
    top: int
    right: int
    bottom: int

    @property
    def width(self) -> int:
        return self.right - self.left

    @property
    def height(self) -> int:
        return self.bottom - self.top

    @property
    def center(self) -> tuple[float, float]:
        return (self.left + self.right) / 2, (self.top + self.bottom) / 2

    def inset(self, left: float = 0, top: float = 0, right: float = 0, bottom: float = 0) -> "Box":
        """Move each side inwards, but keep the box at least one pixel wide and high."""
        x, y = self.left + round(left), self.top + round(top)
        return Box(
            x, y, max(self.right - round(right), x + 1), max(self.bottom - round(bottom), y + 1)
        )

    def shrunk(self, margin: float) -> "Box":
        return self.inset(margin, margin, margin, margin)

    def fitted(self, aspect: float) -> "Box":
        """Return the largest centered box whose width ÷ height is `aspect`."""
        width = max(1, min(self.width, round(self.height * aspect)))
        height = max(1, min(self.height, round(self.width / aspect)))
        left, top = self.left + (self.width - width) // 2, self.top + (self.height - height) // 2
        return Box(left, top, left + width, top + height)

    def columns(self, *weights: float, gap: float = 0) -> list["Box"]:
        """Divide the box into columns whose widths are in proportion to the weights."""
        spans = _divide(self.left, self.right, weights, gap)
        return [Box(left, self.top, right, self.bottom) for left, right in spans]

    def rows(self, *weights: float, gap: float = 0) -> list["Box"]:
        """Divide the box into rows whose heights are in proportion to the weights."""
        spans = _divide(self.top, self.bottom, weights, gap)
        return [Box(self.left, top, self.right, bottom) for top, bottom in spans]

    def tiles(self, count: int, aspect: float = 1, gap: float = 0, label: float = 0) -> list["Box"]:
        """Lay out equal tiles in reading order, centered and as large as they can be.

        Each tile is `label` pixels of heading above a picture of the given aspect.
        """

        def picture_width(columns: int) -> float:
            rows = ceil(count / columns)
            picture_height = (self.height + gap) / rows - gap - label
            return min((self.width + gap) / columns - gap, picture_height * aspect)

        rows = ceil(count / max(range(1, count + 1), key=picture_width))
        columns = ceil(count / rows)
        width = max(1, int(picture_width(columns)))
        height = max(1, int(width / aspect)) + round(label)
        x_step, y_step = width + round(gap), height + round(gap)
        left = self.left + (self.width - columns * x_step + round(gap)) // 2
        top = self.top + (self.height - rows * y_step + round(gap)) // 2
        corners = ((left + i % columns * x_step, top + i // columns * y_step) for i in range(count))
        return [Box(x, y, x + width, y + height) for x, y in corners]


def _divide(start: int, stop: int, weights: tuple[float, ...], gap: float) -> list[tuple[int, int]]:
    unit = (stop - start + gap) / sum(weights)
    edges = [round(start + unit * total) for total in accumulate(weights, initial=0)]
    return [(low, max(high - round(gap), low + 1)) for low, high in pairwise(edges)]
