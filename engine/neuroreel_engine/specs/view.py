"""How a job's pictures look, and the formats that they come in."""

from collections.abc import Sequence
from typing import Annotated, Literal

from PIL import ImageColor
from pydantic import AfterValidator, Field

from neuroreel_engine.errors import InputError
from neuroreel_engine.limits import Limits
from neuroreel_engine.phrases import quote, quote_all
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
Text = Annotated[str, Field(max_length=200)]
Texts = Annotated[tuple[Text, ...], Field(max_length=256, fail_fast=True)]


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
    colors: Annotated[tuple[Color, ...], Field(max_length=100, fail_fast=True)] = ()
    """CSS colors for the classes or curves, in order. The theme's colors fill in the rest."""
    title: Text | None = None
    """A heading for each picture."""
    text_scale: Annotated[float, Field(ge=0.5, le=3)] = 1
    """Multiplies the size of all text."""
    captions: bool | Texts = True
    """Whether to show captions, or a list of your own, one for each stage."""
    class_names: Texts | Annotated[dict[Text, Text], Field(max_length=256)] = ()
    """Names to show in place of the classes' own: a list in their order, or new names by old."""
    transparent: bool = False
    """Whether a PNG, SVG or PDF has no background."""
    hold_ms: Annotated[int, Field(ge=0, le=30_000)] | None = None
    """How long the last picture of an animation stays, in milliseconds."""

    @property
    def hold_frames(self) -> int:
        """How many frames `hold_ms` lasts, or 0 if it is not set."""
        return 0 if self.hold_ms is None else max(round(self.hold_ms / self.frame_ms), 1)

    @property
    def texts(self) -> list[str]:
        """All the user's own words in this view."""
        names = self.class_names
        return [
            self.title or "",
            *(() if isinstance(self.captions, bool) else self.captions),
            *(names.values() if isinstance(names, dict) else names),
        ]

    def captions_for(self, defaults: Sequence[str]) -> list[str]:
        """Return a caption for each stage: its default, the user's own, or an empty one."""
        if isinstance(self.captions, bool):
            return [caption if self.captions else "" for caption in defaults]
        _check_count("captions", self.captions, "stage", defaults)
        return list(self.captions)

    def names_for(self, classes: Sequence[str]) -> tuple[str, ...]:
        """Return the name to show for each class."""
        names = self.class_names
        if not isinstance(names, dict):
            _check_count("class_names", names or classes, "class", classes)
            return names or tuple(classes)
        if unknown := [name for name in names if name not in classes]:
            raise InputError(
                f'"class_names" renames {quote(unknown[0])}, which is not a class. '
                f"The classes are {quote_all(classes) or 'none'}.",
                "/view/class_names",
            )
        return tuple(names.get(name, name) for name in classes)

    def check_limits(self, limits: Limits) -> None:
        limits.enforce("max_side", self.width, "/view/width")
        limits.enforce("max_side", self.height, "/view/height")
        limits.enforce("max_frames", self.hold_frames, "/view/hold_ms")


def _check_count(field: str, given: Sequence[str], thing: str, needed: Sequence[str]) -> None:
    if len(given) != len(needed):
        raise InputError(
            f'"{field}" lists {len(given)}, but needs {len(needed)}: one for each {thing}'
            + (f" ({quote_all(needed)})." if needed else "."),
            f"/view/{field}",
        )
