"""File formats. Each animation writer takes frames one at a time, and never holds them all."""

from collections.abc import Callable

from neuroreel_engine.drawing.formats.animation import Animation
from neuroreel_engine.drawing.formats.gif import write_gif
from neuroreel_engine.drawing.formats.mp4 import write_mp4
from neuroreel_engine.drawing.formats.png import write_png_frames
from neuroreel_engine.drawing.formats.webp import write_webp

WRITERS: dict[str, Callable[[Animation], bytes]] = {
    "gif": write_gif,
    "webp": write_webp,
    "mp4": write_mp4,
    "zip": write_png_frames,
}
