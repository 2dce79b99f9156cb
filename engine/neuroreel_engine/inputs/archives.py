"""Opens zip files, if their unpacked size is within the limit."""

import io
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from zipfile import ZIP_DEFLATED, ZIP_STORED, BadZipFile, ZipFile, ZipInfo

from neuroreel_engine.context import Upload
from neuroreel_engine.errors import InputError
from neuroreel_engine.limits import Limits
from neuroreel_engine.phrases import quote

_ENCRYPTED_FLAG = 0x1


def is_zip(upload: Upload) -> bool:
    return upload.data.startswith((b"PK\x03\x04", b"PK\x05\x06"))


@contextmanager
def open_zip(upload: Upload, limits: Limits, pointer: str) -> Iterator[ZipFile]:
    """Open a zip. Damage that is found inside the `with` block also raises `InputError`."""
    try:
        with ZipFile(io.BytesIO(upload.data)) as archive:
            members = archive.infolist()
            limits.enforce("max_unpacked_bytes", sum(each.file_size for each in members), pointer)
            # With other compression methods, zipfile can unpack more than a member's stated size.
            if any(
                each.flag_bits & _ENCRYPTED_FLAG
                or each.compress_type not in (ZIP_STORED, ZIP_DEFLATED)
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
    # The stated size may be false, and a read without a size would decompress everything.
    with archive.open(member) as file:
        return file.read(member.file_size)
