"""How a job's pictures look, and the formats that they come in."""

from typing import Annotated, Literal

from PIL import ImageColor
from pydantic import AfterValidator, Field

from neuroreel_engine.limits import Limits
from neuroreel_engine.specs.base import Value


def _known_color(color: str) -> str:
    try:
        channels = ImageColor.getrgb(color)
    except ValueError:
        raise ValueError(f'"{color}" is not a CSS color name or a code such as #1f77b4') from None
    if not all(0 <= channel <= 255 for channel in channels):
        raise ValueError(f'"{color}" is out of range; each part goes up to 255, or 100%')
    return color


Color = Annotated[str, Field(max_length=40), AfterValidator(_known_color)]


class View(Value):
    width: Annotated[int, Field(ge=160)] = 720
    """The width of each picture, in pixels."""
    height: Annotated[int, Field(ge=120)] = 540
    """The height of each picture, in pixels."""
    frame_ms: Annotated[int, Field(ge=20, le=10_000)] = 40
    """How long a frame shows, in milliseconds."""
    loop: bool = True
    """Whether an animation starts again when it ends."""
    theme: Literal["light", "dark"] = "light"
    """Dark marks on a light background, or the reverse."""
    colors: Annotated[tuple[Color, ...], Field(max_length=64, fail_fast=True)] = ()
    """CSS colors for the classes or curves, in order. The theme's colors fill in the rest."""
    title: Annotated[str, Field(max_length=200)] | None = None
    """A heading for each picture."""

    def check_limits(self, limits: Limits) -> None:
        limits.enforce("max_side", self.width, "/view/width")
        limits.enforce("max_side", self.height, "/view/height")
