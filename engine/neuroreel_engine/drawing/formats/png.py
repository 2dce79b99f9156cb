"""PNG pictures, and a zip of them for an animation."""

from io import BytesIO
from itertools import count
from zipfile import ZipFile, ZipInfo

from neuroreel_engine.drawing.formats.animation import Animation, Colors, Pixels, as_image


def write_png(pixels: Pixels, colors: Colors) -> bytes:
    file = BytesIO()
    as_image(pixels, colors).save(file, "PNG", compress_level=2)
    return file.getvalue()


def write_png_frames(animation: Animation) -> bytes:
    """Repeat a frame's file for each of its `beats`, so that the files play at a constant rate."""
    file, numbers = BytesIO(), count()
    with ZipFile(file, "w") as archive:
        for pixels, beats in animation.frames:
            png = write_png(pixels, animation.colors)
            for _ in range(beats):
                member = ZipInfo(f"frame-{next(numbers):05}.png")
                member.external_attr = 0o644 << 16
                archive.writestr(member, png)
    return file.getvalue()
