"""What all of a job's pictures share: size, theme, font sizes, heading and legend."""

from collections.abc import Iterable, Sequence

from neuroreel_engine.drawing.box import Box
from neuroreel_engine.drawing.canvas import Canvas
from neuroreel_engine.drawing.formats import WRITERS
from neuroreel_engine.drawing.formats.animation import Animation, Frame
from neuroreel_engine.drawing.formats.png import write_png
from neuroreel_engine.drawing.palette import FULL, Palette
from neuroreel_engine.drawing.surface import ALIGNMENT, Align, Painter, Surface
from neuroreel_engine.drawing.text import LINE_HEIGHT, shortened, text_width
from neuroreel_engine.drawing.theme import Color, theme_of
from neuroreel_engine.specs.view import View

Legend = Sequence[tuple[str, Color]]
MIN_FONT_SIZE = 9


class Page:
    def __init__(self, view: View) -> None:
        self.view = view
        self.theme = theme_of(view)
        # Lengths are given for a 720 × 540 picture, and multiplied by this.
        self.scale = min(view.width / 720, view.height / 540)
        # Font sizes, in pixels.
        self.small, self.normal, self.large = (
            max(round(size * self.scale), min_size)
            for size, min_size in (
                (12, MIN_FONT_SIZE),
                (15, MIN_FONT_SIZE + 1),
                (20, MIN_FONT_SIZE + 3),
            )
        )
        self.gap = max(round(14 * self.scale), 5)
        self.hairline = max(1, round(self.scale))
        self.box = Box(0, 0, view.width, view.height).shrunk(self.gap * 1.2)

    def stroke(self, width: float) -> float:
        """Scale a line's width or a dot's radius, keeping it visible in a small picture."""
        return width * max(self.scale, 0.7)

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

    def heading(self, surface: Surface, title: str | None = None, legend: Legend = ()) -> Box:
        """Paint the title (the user's, if given) and the legend. Return the box between them."""
        box = self.box
        if title := self.view.title or title:
            box = self.label(surface, box, title, self.theme.ink, self.large, bold=True)
            box = box.inset(top=self.gap / 3)
        return self._legend(surface, box, legend) if legend else box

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
        self, inks: Sequence[Color] = (), fills: Sequence[Color] = (), shades: int = 6
    ) -> Canvas:
        """Return a blank canvas. Paint what does not move once, then `copy` it for each frame."""
        return Canvas.blank(
            Palette(self.theme, inks, fills, shades), self.view.width, self.view.height
        )

    def animation(self, format: str, palette: Palette, frames: Iterable[Frame]) -> bytes:
        view = self.view
        animation = Animation(
            frames, palette.colors, view.width, view.height, view.frame_ms, view.loop
        )
        return WRITERS[format](animation)

    def figure(
        self, format: str, paint: Painter, inks: Sequence[Color] = (), fills: Sequence[Color] = ()
    ) -> bytes:
        """Return a PNG, SVG or PDF. `inks` and `fills` are the painter's colors; see `Palette`."""
        if format == "png":
            paint(canvas := self.canvas(inks, fills, shades=FULL))
            return write_png(canvas.pixels, canvas.palette.colors)
        from neuroreel_engine.drawing.vector import write_vector  # matplotlib is slow to load

        return write_vector(format, self.view.width, self.view.height, self.theme.background, paint)

    def _legend(self, surface: Surface, box: Box, legend: Legend) -> Box:
        """Center the entries along the bottom, and shorten names that need too many rows."""
        size = self.small if len(legend) > 6 else round((self.small + self.normal) / 2)
        height, key, space = self.line_height(size), size * 1.0, size * 1.1
        max_rows = max(1, box.height // 5 // height)

        def wrapped(longest: float, room: float) -> list[list[tuple[str, Color, float]]]:
            rows: list[list[tuple[str, Color, float]]] = [[]]
            for name, color in legend:
                name = shortened(name, size, longest)
                width = key + text_width(name, size) + space
                if rows[-1] and sum(entry[2] for entry in rows[-1]) + width - space > room:
                    rows.append([])
                rows[-1].append((name, color, width))
            return rows

        longest, room = box.width - key, box.width
        while len(rows := wrapped(longest, room)) > max_rows and longest >= 2 * size:
            longest *= 0.8
        # Balance the rows: make them narrower for as long as that adds no row.
        while (room := room - size) > 0 and 1 < len(rows) == len(even := wrapped(longest, room)):
            rows = even
        for number, row in enumerate(rows):
            x = box.center[0] - (sum(entry[2] for entry in row) - space) / 2
            y = box.bottom - (len(rows) - number - 0.5) * height
            for name, color, width in row:
                surface.dots([(x + size * 0.35, y)], [color], size * 0.35)
                surface.text(x + key, y, name, self.theme.ink, size)
                x += width
        return box.inset(bottom=len(rows) * height + self.gap / 2)
