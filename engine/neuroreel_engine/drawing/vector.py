"""A surface on matplotlib's vector renderers: every SVG and PDF."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from io import BytesIO
from typing import Self

import numpy as np
from matplotlib import style
from matplotlib.artist import Artist
from matplotlib.backend_bases import GraphicsContextBase, RendererBase
from matplotlib.figure import Figure
from matplotlib.path import Path
from matplotlib.transforms import Affine2D, Bbox
from numpy.typing import ArrayLike

from neuroreel_engine.arrays import Bytes
from neuroreel_engine.drawing.box import Box
from neuroreel_engine.drawing.photos import Photo, is_blocky, scaled
from neuroreel_engine.drawing.shaping import line_and_font, outline
from neuroreel_engine.drawing.surface import ALIGNMENT, Align, Integers, Painter, ring_width
from neuroreel_engine.drawing.text import BASELINE_DROP, text_width
from neuroreel_engine.drawing.theme import Color
from neuroreel_engine.drawing.typefaces import needs_shaping

PIXELS_PER_INCH = 96
POINTS_PER_PIXEL = 72 / PIXELS_PER_INCH
# No date and no random ids, so that the same picture gives the same bytes.
METADATA = {"svg": {"Date": None}, "pdf": {"CreationDate": None}}
# Publishers refuse the default Type 3 fonts. Type 42 is TrueType.
SETTINGS = {"svg.hashsalt": "neuroreel", "pdf.compression": 2, "pdf.fonttype": 42}
PHOTO_DETAIL = 2  # The most pixels of a photograph for each of the page's, along each axis.
DOT_BATCHES = 6
SHORT_LINE = Path([(-0.02, 0), (0.02, 0)], [Path.MOVETO, Path.LINETO])


def write_vector(
    format: str, width: int, height: int, background: Color | None, paint: Painter
) -> bytes:
    # Call the renderer directly: a matplotlib artist for each mark would cost ten times more.
    class Painting(Artist):
        def draw(self, renderer: RendererBase) -> None:
            to_points = Affine2D().translate(0, -height).scale(POINTS_PER_PIXEL, -POINTS_PER_PIXEL)
            paint(VectorSurface(renderer, to_points))

    file, inches = BytesIO(), (width / PIXELS_PER_INCH, height / PIXELS_PER_INCH)
    with style.context(["default", SETTINGS]):
        figure = Figure(
            inches, facecolor=_unit_rgb(background or (0, 0, 0)), frameon=bool(background)
        )
        figure.add_artist(Painting())
        figure.savefig(file, format=format, dpi=72, metadata=METADATA[format])
    return file.getvalue()


@dataclass(frozen=True)
class VectorSurface:
    """See `Surface` for what each method paints."""

    renderer: RendererBase
    to_points: Affine2D
    clip: Box | None = None

    def clipped(self, box: Box) -> Self:
        return replace(self, clip=box)

    def fill(self, box: Box, color: Color) -> None:
        left, top, right, bottom = box
        self.polygon([(left, top), (right, top), (right, bottom), (left, bottom)], color)

    def image(self, box: Box, cells: Integers, colors: Sequence[Color]) -> None:
        opaque = np.frombuffer(b"\xff".join([*map(bytes, colors), b""]), np.uint8).reshape(-1, 4)
        self._paint_rgba(box, opaque.take(cells, axis=0))

    def photo(self, box: Box, photo: Photo) -> None:
        height, width = photo.shape[:2]
        if not is_blocky(photo, box.width, box.height):
            width = min(max(width, box.width), PHOTO_DETAIL * box.width)
            height = min(max(height, box.height), PHOTO_DETAIL * box.height)
        self._paint_rgba(box, scaled(photo, width, height, smooth=True))

    def polygon(self, points: ArrayLike, color: Color, opacity: float = 1) -> None:
        pen, face = self._pen(color, opacity=opacity), (*_unit_rgb(color), opacity)
        self.renderer.draw_path(pen, Path(points), self.to_points, face)

    def lines(self, points: ArrayLike, color: Color, width: float, opacity: float = 1) -> None:
        path = Path(np.reshape(points, (-1, 2)))
        self.renderer.draw_path(self._pen(color, width, opacity), path, self.to_points)

    def dots(
        self,
        points: ArrayLike,
        colors: Sequence[Color],
        radius: float,
        labels: Integers | None = None,
        hollow: Integers | None = None,
    ) -> None:
        # A dot is a very short line with round ends, so one path holds many dots of one color.
        # They are drawn in a few batches, so that no color covers all the others.
        places = np.reshape(points, (-1, 2))
        inks = np.zeros(len(places), int) if labels is None else labels.astype(int)
        kinds = 2 * inks + (0 if hollow is None else hollow != 0)
        for batch in np.array_split(np.arange(len(places)), DOT_BATCHES):
            for kind in dict.fromkeys(kinds[batch].tolist()):
                ink, is_ring = divmod(kind, 2)
                width = ring_width(radius) if is_ring else 2 * radius
                shape = Path.circle(radius=radius - width / 2) if is_ring else SHORT_LINE
                centers = places[batch[kinds[batch] == kind]]
                corners = (centers[:, None] + shape.vertices).reshape(-1, 2)
                path = Path(corners, np.tile(np.asarray(shape.codes), len(centers)))
                path.should_simplify = False
                self.renderer.draw_path(self._pen(colors[ink], width), path, self.to_points)

    def text(
        self,
        x: float,
        y: float,
        text: str,
        color: Color,
        size: int,
        align: Align = "left",
        bold: bool = False,
    ) -> None:
        if not text:
            return
        x -= ALIGNMENT[align] * text_width(text, size, bold)
        left, baseline = self.to_points.transform((x, y + size * BASELINE_DROP))
        if is_shaped := needs_shaping(text):
            # In a PDF matplotlib misplaces some marks. So the glyphs are drawn as shapes, under
            # invisible text that can be selected.
            place = Affine2D().scale(size * POINTS_PER_PIXEL).translate(left, baseline)
            self.renderer.draw_path(self._pen(color), outline(text, bold), place, _unit_rgb(color))
        if self.renderer.flipy():
            baseline = self.renderer.get_canvas_width_height()[1] - baseline
        line, font = line_and_font(text, size * POINTS_PER_PIXEL, bold)
        pen = self._pen(color, opacity=0 if is_shaped else 1)
        self.renderer.draw_text(pen, left, baseline, line, font, angle=0)

    def _paint_rgba(self, box: Box, rgba: Bytes) -> None:
        x, y = self.to_points.transform((box.left, box.bottom))
        size = Affine2D().scale(box.width * POINTS_PER_PIXEL, box.height * POINTS_PER_PIXEL)
        self.renderer.draw_image(self._pen((0, 0, 0)), x, y, rgba[::-1], size)

    def _pen(self, color: Color, width: float = 0, opacity: float = 1) -> GraphicsContextBase:
        pen = self.renderer.new_gc()
        pen.set_foreground(_unit_rgb(color))
        pen.set_alpha(opacity)
        pen.set_linewidth(width * POINTS_PER_PIXEL)
        pen.set_capstyle("round")
        pen.set_snap(False)
        if self.clip:
            left, top, right, bottom = self.clip
            pen.set_clip_rectangle(Bbox(self.to_points.transform([(left, bottom), (right, top)])))
        return pen


def _unit_rgb(color: Color) -> tuple[float, float, float]:
    return color[0] / 255, color[1] / 255, color[2] / 255
