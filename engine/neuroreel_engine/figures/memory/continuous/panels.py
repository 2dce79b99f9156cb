"""A state as a photograph, and the stored pictures with a bar for the weight of each."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np
from PIL import Image

from neuroreel_engine.arrays import Floats, Singles
from neuroreel_engine.drawing.box import Box
from neuroreel_engine.drawing.page import Page
from neuroreel_engine.drawing.photos import Photo
from neuroreel_engine.drawing.surface import Painter, Surface
from neuroreel_engine.drawing.theme import Color
from neuroreel_engine.figures.memory.layouts import Slot, TileShape, count_that_fits
from neuroreel_engine.figures.memory.rendering import Rendering
from neuroreel_engine.hopfield.continuous.pictures import PictureSet, as_bytes

CHECKS = 24  # across a picture, in the checkerboard that stands for hidden pixels
CHECK_GRAYS = np.array([0.62, 0.78], np.float32)
MOST_BARS = 12


def photo_of(pictures: PictureSet, values: Singles) -> Photo:
    """Show hidden pixels as a checkerboard, since any plain gray could be part of a picture."""
    picture = pictures.as_pictures(values)
    if np.isnan(values.sum()):
        side = max(max(pictures.shape) // CHECKS, 1)
        rows, columns = np.indices(pictures.shape, sparse=True)
        checks = CHECK_GRAYS[(rows // side + columns // side) % 2]
        picture = np.where(
            np.isnan(picture), checks[..., None] if picture.ndim == 3 else checks, picture
        )
    return as_bytes(picture)


def stored_photos(pictures: PictureSet, chosen: Sequence[int]) -> list[Photo]:
    return [photo_of(pictures, pictures.values[index]) for index in chosen]


def shrunk_to(photo: Photo, box: Box) -> Photo:
    """Shrink a photograph once, if many frames will show it."""
    if photo.shape[1] <= box.width:
        return photo
    return np.asarray(
        Image.fromarray(photo).resize((box.width, box.height), Image.Resampling.BICUBIC)
    )


def paint_photo(surface: Surface, slot: Slot, photo: Photo) -> None:
    """The outline shows where a black or white picture ends."""
    surface.photo(slot.box, photo)
    slot.page.outline(surface, slot.box)


def tile_shape(pictures: PictureSet) -> TileShape:
    return TileShape(*pictures.shape)


def large_slots(page: Page, box: Box, shape: TileShape, count: int) -> list[Slot]:
    """Lay out a row of large pictures, each with a line above it."""
    line, gap = page.line_height(page.normal), 2 * page.gap
    across = (box.width + gap) / count - gap
    width, height = shape.size_within(across, box.height - line)
    pitch = round(min(across, max(width, 12 * page.normal))) + gap
    left = round(box.center[0] - (pitch * (count - 1) + width) / 2)
    top = box.top + line + (box.height - line - height) // 2
    lefts = range(left, left + count * pitch, pitch)
    return [
        Slot(page, Box(x, top, x + width, top + height), pitch - gap // 2, page.normal)
        for x in lefts
    ]


@dataclass(frozen=True)
class WeightBars:
    """A row of stored pictures, each under a bar."""

    page: Page
    chosen: list[int]
    slots: list[Slot]
    bar_height: int
    heading: Box

    @classmethod
    def lay_out(cls, page: Page, box: Box, pictures: PictureSet, peaks: Floats) -> Self:
        """Where not all fit, choose the pictures whose weight gets highest, by their `peaks`."""
        line, gap = page.line_height(page.tiny), max(page.gap // 2, 2)
        heading, box = box, box.inset(top=page.line_height(page.small))
        room = max(box.height - 2 * line, 2)
        count = count_that_fits(
            pictures.count, MOST_BARS, MOST_BARS, lambda n: box.width / n >= 3.6 * page.tiny
        )
        pitch = int(min(box.width / count, 9 * page.tiny))
        width, height = tile_shape(pictures).size_within(pitch - gap, 0.55 * room)
        left, bottom = round(box.center[0] - (pitch * (count - 1) + width) / 2), box.bottom - line
        slots = [
            Slot(page, Box(x, bottom - height, x + width, bottom), pitch - 2, page.tiny)
            for x in range(left, left + count * pitch, pitch)
        ]
        chosen = sorted(np.argsort(-peaks, kind="stable")[:count].tolist())
        return cls(page, chosen, slots, max(room - height - gap, 1), heading)

    def paint_pictures(
        self, surface: Surface, pictures: PictureSet, photos: list[Photo], when: str = ""
    ) -> None:
        page, shown = self.page, len(self.chosen)
        words = "each stored picture"
        if shown < pictures.count:
            words = f"{shown} of the {pictures.count:,} stored pictures"
        page.label(surface, self.heading, f"Weight of {words}{when}", page.theme.muted, page.small)
        for slot, index, photo in zip(self.slots, self.chosen, photos, strict=True):
            paint_photo(surface, slot, photo)
            slot.caption(surface, 0, pictures.labels[index], page.theme.muted)

    def paint_bars(self, surface: Surface, weights: Floats, numbered: bool = True) -> None:
        page, theme = self.page, self.page.theme
        for slot, weight in zip(self.slots, weights[self.chosen].tolist(), strict=True):
            bottom, side = slot.box.top - 3 * page.hairline, slot.box.width // 6
            top = bottom - max(round(weight * self.bar_height), page.hairline)
            bar = Box(slot.box.left + side, top, slot.box.right - side, bottom)
            surface.fill(bar, theme.color(1) if weight >= 0.005 else theme.faint)
            if numbered and weight >= 0.005:
                # Only all of the weight is written as 100%.
                share = f"{weight if weight > 0.9999 else min(weight, 0.99):.0%}"
                Slot(page, bar, slot.caption_width, slot.size).caption(
                    surface, -1, share, theme.ink, True
                )


def photo_figure(rendering: Rendering, paint: Painter, inks: Sequence[Color] = ()) -> bytes:
    """A still figure is in true color once it names any photograph."""
    return rendering.page.figure(rendering.format, paint, inks, photos=[np.zeros((1, 1), np.uint8)])
