"""The pictures in an upload, which is a picture, a `.npy` array, or a zip of them."""

import re
from collections.abc import Iterator
from zipfile import ZipInfo

from neuroreel_engine.context import Upload
from neuroreel_engine.errors import InputError
from neuroreel_engine.inputs.archives import is_zip, open_zip, unpack
from neuroreel_engine.inputs.pictures.arrays import NPY_MAGIC, ArrayPicture, npy_pictures
from neuroreel_engine.inputs.pictures.decoding import Picture
from neuroreel_engine.inputs.pictures.formats import FORMAT_NAMES, picture_format
from neuroreel_engine.inputs.pictures.sizes import Shape
from neuroreel_engine.limits import Limits
from neuroreel_engine.phrases import quote

_PICTURE_NAME = re.compile(r"\.(png|jpe?g|gif|webp|bmp|tiff?|hei[cf]|avif|svg)$", re.IGNORECASE)
_SYSTEM_FILE = re.compile(r"(^|/)(__MACOSX/|\.[^./]|Thumbs\.db$|desktop\.ini$)", re.IGNORECASE)
_UTF8_NAME_FLAG = 0x800


def pictures_in(
    upload: Upload,
    limits: Limits,
    pointer: str,
    ignored: list[str],
    shape: Shape | None = None,
    is_alone: bool = False,
) -> Iterator[Picture | ArrayPicture]:
    """Yield the upload, or each picture in it if it is a zip, adding other files to `ignored`."""
    if upload.data.startswith(NPY_MAGIC):
        yield from npy_pictures(upload.name, upload.data, pointer, limits, shape, is_alone)
        return
    if not is_zip(upload):
        yield Picture(upload.name, upload.data, pointer)
        return
    count = 0
    with open_zip(upload, limits, pointer) as archive:
        members = [(_member_name(each), each) for each in archive.infolist()]
        for name, member in sorted(members, key=lambda named: _natural_order(named[0])):
            if name.endswith("/") or _SYSTEM_FILE.search(name):
                continue
            data = unpack(archive, member)
            if data.startswith(NPY_MAGIC) and not upload.name.lower().endswith(".npz"):
                count += 1
                yield from npy_pictures(name, data, pointer, limits, shape, is_alone=False)
            elif _PICTURE_NAME.search(name) or picture_format(data):
                count += 1
                yield Picture(name, data, pointer)
            else:
                ignored.append(name)
    if not count:
        raise InputError(
            f"{quote(upload.name)} holds no pictures. Zip {FORMAT_NAMES} files, "
            "or save one array as .npy.",
            pointer,
        )


def _member_name(member: ZipInfo) -> str:
    # macOS writes UTF-8 names without the flag, so zipfile decodes them as code page 437.
    stored = member.orig_filename.encode("utf-8" if member.flag_bits & _UTF8_NAME_FLAG else "cp437")
    return stored.decode(errors="replace").replace("\\", "/")


def _natural_order(name: str) -> list[str]:
    """Sort 2.png before 10.png."""
    return [
        part.zfill(20) if part.isdecimal() else part for part in re.split(r"(\d+)", name.casefold())
    ]
