"""What all of a job's pictures share: size, theme, font sizes, heading and legend."""

from collections.abc import Iterable, Iterator, Sequence
from itertools import chain

from neuroreel_engine.drawing.box import Box
from neuroreel_engine.drawing.canvas import Canvas
from neuroreel_engine.drawing.formats import WRITERS
from neuroreel_engine.drawing.formats.animation import Animation, Frame, held
from neuroreel_engine.drawing.formats.png import write_png
from neuroreel_engine.drawing.legend import Legend as Legend
from neuroreel_engine.drawing.legend import fits_whole, paint_legend
from neuroreel_engine.drawing.palette import FULL, Palette
from neuroreel_engine.drawing.photos import Photo
from neuroreel_engine.drawing.surface import ALIGNMENT, Align, Painter, Surface
from neuroreel_engine.drawing.text import LINE_HEIGHT, shortened, text_width
from neuroreel_engine.drawing.theme import Color, theme_of
from neuroreel_engine.drawing.true_color import TrueColor
from neuroreel_engine.specs.view import View

MIN_FONT_SIZE = 9
MOST_INKS = 24  # With more, a palette has too little room for the shades of their edges.


class Page:
    def __init__(self, view: View) -> None:
        self.view = view
        self.theme = theme_of(view)
        self.has_captions = view.captions is not False
        # Lengths are given for a 720 × 540 picture, and multiplied by this.
        self.scale = min(view.width / 720, view.height / 540)
        # Font sizes, in pixels. Where the picture fills a slide, they are also its points.
        self.tiny, self.small, self.normal, self.large = (
            max(round(max(size * self.scale, min_size) * view.text_scale), MIN_FONT_SIZE)
            for size, min_size in ((13, 9), (16, 9), (19, 10), (24, 12))
        )
        # Text that must not be cut may shrink this far.
        self.smallest = min(max(round(11 * self.scale), MIN_FONT_SIZE), self.small)
        self.gap = max(round(14 * self.scale), 5)
        self.hairline = max(1, round(self.scale))
        self.box = Box(0, 0, view.width, view.height).shrunk(self.gap * 1.2)

    def shrinking_text(self) -> Iterator["Page"]:
        """Yield this page, then the same with smaller and smaller text, down to the usual size."""
        yield self
        if self.view.text_scale > 1:
            smaller = {"text_scale": max(0.8 * self.view.text_scale, 1)}
            yield from Page(self.view.model_copy(update=smaller)).shrinking_text()

    def with_room(self, box: Box, ems: float) -> "Page":
        """Return the first of those pages whose `tiny` text leaves the box this many ems high."""
        for page in self.shrinking_text():
            if ems * page.tiny <= box.height:
                break
        return page

    def stroke(self, width: float) -> float:
        """Scale a line's width or a dot's radius, keeping it visible in a small picture."""
        return width * max(self.scale, 0.7)

    def mark_scale(self, box: Box) -> float:
        """Return how much smaller than usual the dots and lines of a plot in this box are."""
        return min(1.3 * min(box.width / self.box.width, box.height / self.box.height), 1)

    def line_height(self, size: int) -> int:
        return round(size * LINE_HEIGHT)

    def label(
        self,
        surface: Surface,
        box: Box,
        text: str,
        color: Color,
        size: int,
        align: Align = "left",
        bold: bool = False,
    ) -> Box:
        """Write a line at the top of the box, shrunk or shortened to fit. Return the box below."""
        height, min_size = self.line_height(size), max(round(size * 0.75), MIN_FONT_SIZE)
        while size > min_size and text_width(text, size, bold) > box.width:
            size -= 1
        x, fitting = box.left + ALIGNMENT[align] * box.width, shortened(text, size, box.width, bold)
        surface.text(x, box.top + height / 2, fitting, color, size, align, bold)
        return box.inset(top=height)

    def caption(self, surface: Surface, box: Box, text: str, size: int | None = None) -> Box:
        """Write a panel's caption, which shrinks further than a label before it is cut."""
        size = size or self.small
        fitting = int(size * box.width / (text_width(text, size) or 1))
        fitting = min(max(fitting, self.smallest), size)
        line = box.inset(top=(self.line_height(size) - self.line_height(fitting)) / 2)
        self.label(surface, line, text, self.theme.muted, fitting)
        return box.inset(top=self.line_height(size))

    def heading(self, surface: Surface, title: str | None = None, legend: Legend = ()) -> Box:
        """Paint the title and the legend. Return the box between them.

        The user's title comes first. A figure's own counts as a caption, and goes with those.
        """
        box = self.box
        if title := self.view.title or (title if self.has_captions else None):
            box = self.label(surface, box, title, self.theme.ink, self.large, bold=True)
            box = box.inset(top=self.gap / 3)
        if legend:
            usual = self.small if len(legend) <= 8 else self.tiny
            # Colors are told apart by their names alone, so those shrink before they are cut.
            sizes = range(usual, min(self.smallest, usual) - 1, -1)
            size = next((each for each in sizes if fits_whole(legend, each, box)), sizes[-1])
            height = paint_legend(surface, self.theme, box, legend, size)
            box = box.inset(bottom=height + self.gap / 2)
        return box

    def outline(self, surface: Surface, box: Box, color: Color | None = None) -> None:
        """Draw a thin line around the box, just outside it."""
        thickness = self.hairline
        left, top, right, bottom = outer = box.shrunk(-thickness)
        for side in (
            outer._replace(bottom=top + thickness),
            outer._replace(top=bottom - thickness),
            outer._replace(right=left + thickness),
            outer._replace(left=right - thickness),
        ):
            surface.fill(side, color or self.theme.faint)

    def canvas(
        self,
        inks: Sequence[Color] = (),
        fills: Sequence[Color] = (),
        shades: int = 6,
        format: str = "gif",
        photos: Sequence[Photo] = (),
    ) -> Canvas:
        """Return a blank canvas. Paint what does not move once, then `copy` it for each frame.

        It has a palette, which is faster, unless the picture needs true color and `format` has it.
        """
        view, is_clear = self.view, self.view.transparent and format == "png"
        palette = (
            TrueColor()
            if is_clear or (format != "gif" and (len(photos) or len(inks) > MOST_INKS))
            else Palette(self.theme, inks, fills, shades, photos)
        )
        background = None if is_clear else self.theme.background
        return Canvas.blank(palette, view.width, view.height, background)

    def loops(self, format: str) -> bool:
        return self.view.loop and format in ("gif", "webp")

    def animation(
        self,
        format: str,
        palette: Palette | TrueColor,
        frames: Iterable[Frame],
        back_to_start: Iterable[Frame] = (),
    ) -> bytes:
        """`frames` end on the result. Only an animation that loops goes on to `back_to_start`."""
        view, loops = self.view, self.loops(format)
        if view.hold_frames:
            frames = held(frames, view.hold_frames)
        frames = chain(frames, back_to_start if loops else ())
        animation = Animation(frames, palette.colors, view.width, view.height, view.frame_ms, loops)
        return WRITERS[format](animation)

    def figure(
        self,
        format: str,
        paint: Painter,
        inks: Sequence[Color] = (),
        fills: Sequence[Color] = (),
        photos: Sequence[Photo] = (),
    ) -> bytes:
        """Return a PNG, SVG or PDF. The last three are the painter's colors; see `Palette`."""
        if format == "png":
            paint(canvas := self.canvas(inks, fills, FULL, format, photos))
            return write_png(canvas.pixels, canvas.palette.colors)
        from neuroreel_engine.drawing.vector import write_vector  # matplotlib is slow to load

        background = None if self.view.transparent else self.theme.background
        return write_vector(format, self.view.width, self.view.height, background, paint)
