"""The artifacts that a job can be asked for, and their media types."""

from collections.abc import Sequence
from dataclasses import dataclass
from importlib.util import find_spec

from pydantic import GetCoreSchemaHandler
from pydantic_core import CoreSchema, core_schema

ANIMATION_FORMATS = ("gif", "webp", "mp4", "zip")
FIGURE_FORMATS = ("png", "svg", "pdf")

MEDIA_TYPES = {
    "gif": "image/gif",
    "webp": "image/webp",
    "mp4": "video/mp4",
    "zip": "application/zip",
    "png": "image/png",
    "svg": "image/svg+xml",
    "pdf": "application/pdf",
    "html": "text/html; charset=utf-8",
    "json": "application/json",
    "csv": "text/csv; charset=utf-8",
    "npz": "application/octet-stream",
    "npy": "application/octet-stream",
}


def media_type(name: str) -> str:
    return MEDIA_TYPES[name.rpartition(".")[2]]


@dataclass(frozen=True)
class Outputs:
    """The names that a kind accepts: `Annotated[tuple[str, ...], Outputs(animations=["warp"])]`."""

    animations: Sequence[str] = ()
    figures: Sequence[str] = ()
    files: Sequence[str] = ()

    def __get_pydantic_core_schema__(self, _: object, __: GetCoreSchemaHandler) -> CoreSchema:
        names = [
            *(f"{stem}.{format}" for stem in self.animations for format in ANIMATION_FORMATS),
            *(f"{stem}.{format}" for stem in self.figures for format in FIGURE_FORMATS),
            *self.files,
        ]
        listed = core_schema.tuple_schema(
            [core_schema.literal_schema(names)], variadic_item_index=0, fail_fast=True
        )
        return core_schema.no_info_after_validator_function(_unique_and_available, listed)


def _unique_and_available(names: tuple[str, ...]) -> tuple[str, ...]:
    if any(name.endswith(".mp4") for name in names) and not find_spec("av"):
        raise ValueError('MP4 needs the "video" extra of Neuroreel. Install it, or ask for WebP')
    return tuple(dict.fromkeys(names))
