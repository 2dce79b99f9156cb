"""Load the drawing kernels, for palettes and for true color, before any job needs them."""

from importlib.util import find_spec

import numpy as np

from neuroreel_engine.drawing.box import Box
from neuroreel_engine.drawing.formats.animation import Frame
from neuroreel_engine.drawing.page import Page
from neuroreel_engine.specs.view import View


def warm_up() -> None:
    page, photo = Page(View(width=160, height=120)), np.zeros((2, 2, 3), np.uint8)
    ink, points = page.theme.ink, [(0, 0), (9, 9)]
    for format in "gif", "webp", *(["mp4"] if find_spec("av") else []):
        for photos in [], [photo]:
            blank = page.canvas(format=format, photos=photos)
            canvas = blank.copy()
            canvas.photo(page.box, photo)
            canvas.image(Box(0, 0, 1, 1), np.zeros((1, 1), np.intp), [ink])
            canvas.lines(points, ink, 1)
            canvas.polygon(points, ink)
            canvas.dots(points, [ink], 1)
            page.heading(canvas, "Title")
            page.animation(format, canvas.palette, [*blank.fade(canvas, 1), Frame(canvas.pixels)])
