"""Zip files, opened only if what they unpack to is within the limit."""

import io
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from zipfile import ZIP_DEFLATED, ZIP_STORED, BadZipFile, ZipFile, ZipInfo

from neuroreel_engine.context import Upload
from neuroreel_engine.errors import InputError
from neuroreel_engine.limits import Limits
from neuroreel_engine.phrases import quote

_ENCRYPTED = 0x1


def is_zip(upload: Upload) -> bool:
    return upload.data.startswith((b"PK\x03\x04", b"PK\x05\x06"))


@contextmanager
def open_zip(upload: Upload, limits: Limits, pointer: str) -> Iterator[ZipFile]:
    """Open a zip. Damage that comes to light inside the block is an `InputError` too."""
    try:
        with ZipFile(io.BytesIO(upload.data)) as archive:
            members = archive.infolist()
            limits.enforce("max_unpacked_bytes", sum(each.file_size for each in members), pointer)
            # zipfile cannot stop the other methods at a member's stated size.
            if any(
                each.flag_bits & _ENCRYPTED or each.compress_type not in (ZIP_STORED, ZIP_DEFLATED)
                for each in members
            ):
                raise InputError(
                    f"{quote(upload.name)} has a password or an unusual compression method. "
                    "Zip the files again with the default settings.",
                    pointer,
                )
            yield archive
    except InputError:
        raise
    except (BadZipFile, EOFError, NotImplementedError, ValueError, zlib.error) as error:
        raise InputError(
            f"{quote(upload.name)} is damaged or cut short. Save it and upload it again.", pointer
        ) from error


def unpack(archive: ZipFile, member: ZipInfo) -> bytes:
    # A read without a size inflates all that is there, even if the stated size is a lie.
    with archive.open(member) as file:
        return file.read(member.file_size)
