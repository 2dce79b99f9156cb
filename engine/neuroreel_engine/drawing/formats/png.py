"""PNG pictures, and a zip of them for an animation."""

from io import BytesIO
from itertools import count
from zipfile import ZipFile, ZipInfo

from neuroreel_engine.drawing.formats.animation import Animation, Colors, Frame, Pixels, as_image
from neuroreel_engine.drawing.threads import in_background


def write_png(pixels: Pixels, colors: Colors) -> bytes:
    file = BytesIO()
    as_image(pixels, colors).save(file, "PNG", compress_level=2)
    return file.getvalue()


def write_png_frames(animation: Animation) -> bytes:
    """Repeat a frame's file for each of its `beats`, so that the files play at a constant rate."""
    file, numbers = BytesIO(), count()

    def encoded(frame: Frame) -> tuple[bytes, int]:
        return write_png(frame.pixels, animation.colors), frame.beats

    with ZipFile(file, "w") as archive:
        for png, beats in in_background(encoded, animation.frames, threads=2):
            for _ in range(beats):
                member = ZipInfo(f"frame-{next(numbers):05}.png")
                member.external_attr = 0o644 << 16
                archive.writestr(member, png)
    return file.getvalue()
