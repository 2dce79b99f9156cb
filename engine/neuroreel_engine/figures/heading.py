"""A figure's title, and one key to all that it shows."""

from collections.abc import Sequence
from typing import Protocol

from neuroreel_engine.drawing.box import Box
from neuroreel_engine.drawing.color_scale import ColorScale, paint_color_bar
from neuroreel_engine.drawing.legend import Legend
from neuroreel_engine.drawing.page import Page
from neuroreel_engine.drawing.surface import Surface

COLOR_BAR_EMS = 20  # In a lower box, the color bar gets smaller text.


class Keyed(Protocol):
    @property
    def legend(self) -> Legend: ...

    @property
    def scale(self) -> ColorScale | None: ...


def paint_heading(
    surface: Surface, page: Page, title: str | None, shown: Sequence[Keyed], more: Legend = ()
) -> Box:
    """Return the box between the title and the key."""
    legend: Legend = []
    for each in shown:
        looks = {entry[1:] for entry in legend}
        legend = [*legend, *(entry for entry in each.legend if entry[1:] not in looks)]
    body = page.heading(surface, title, [*sorted(legend, key=len), *more])  # Classes come first.
    if scale := next((each.scale for each in shown if each.scale), None):
        return paint_color_bar(surface, page.with_room(body, COLOR_BAR_EMS), body, scale)
    return body
