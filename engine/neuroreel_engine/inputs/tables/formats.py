"""Tells a file's format from its first bytes, unpacks it, and hands it to that format's reader."""

import gzip
import io
import re
import zlib
from functools import partial

import webencodings

from neuroreel_engine.context import Upload
from neuroreel_engine.errors import InputError
from neuroreel_engine.inputs.archives import is_zip, open_zip, unpack
from neuroreel_engine.inputs.pictures.formats import picture_format
from neuroreel_engine.inputs.tables.cells import Cells
from neuroreel_engine.inputs.tables.delimited import SEPARATORS, read_arff, read_delimited
from neuroreel_engine.inputs.tables.records import read_json, read_parquet
from neuroreel_engine.inputs.tables.workbooks import read_workbook
from neuroreel_engine.limits import Limits
from neuroreel_engine.phrases import name_position, quote, quote_all

_ADVICE = "Save the table as CSV, xlsx, xls, ods, Parquet, ARFF or JSON records."
_ARFF = re.compile(rb"(?:\s|%[^\r\n]*+)*+@relation\s", re.IGNORECASE)
_JSON = re.compile(rb'\s*(?:\[\s*[{\[\]]|\{\s*")')
_NOT_A_TABLE = re.compile(r"/$|(^|/)(\.|__macosx|readme|licen[cs]e|index$)|\.(names|md|pdf)$")
_OTHER_FORMATS = {
    "a LIBSVM file": rb"(?:[-+0-9.,]+(?: qid:\d+)?(?:[ \t]+[1-9]?\d+:[-+.eE\d]+)+ *\r?\n){2}",
    "a PDF": rb"%PDF-",
    "HTML or XML": rb"(?i)(?:\xef\xbb\xbf)?\s*<(?:\?xml|!doctype|html|table)",
    "an SQLite database": rb"SQLite format 3",
    "a Feather file": rb"ARROW1|FEA1",
    "an HDF5 file": rb"\x89HDF",
    "a NumPy array": rb"\x93NUMPY",
    "a Python pickle": rb"\x80[\x02-\x05]",
    "a MATLAB file": rb"MATLAB \d\.\d MAT",
    "an R data file": rb"RD[XA]\d\n|X\n\0\0",
    "an SPSS file": rb"\$FL[23]",
    "a Stata file": rb"<stata_dta>|[q-s][\x01\x02]\x01\0",
    "a SAS file": rb"\0{12}\xc2\xea\x81|HEADER RECORD\*",
    "a tar archive": rb"(?s).{257}ustar[\0 ]",
    "a bzip2, xz, zstd, 7z or RAR archive": rb"BZh\d1AY|\xfd7zXZ|\(\xb5/\xfd|7z\xbc\xaf|Rar!\x1a",
    "an archive within an archive": rb"PK\x03\x04|\x1f\x8b",
}


def read_cells(
    upload: Upload, encoding: str, sheet: str | None, limits: Limits, pointer: str
) -> Cells | None:
    """Return None if the file holds nothing."""
    at_upload = f"{pointer}/upload"
    upload = unpacked(upload, limits, at_upload)
    if is_workbook(upload, limits, at_upload):
        return read_workbook(upload, sheet, limits, pointer)
    if upload.data.startswith(b"PAR1") and b"\0" in upload.data[:100]:
        return read_parquet(upload, limits, at_upload)
    head, picture = upload.data[: 2**16], picture_format(upload.data)
    others = (name for name, start in _OTHER_FORMATS.items() if re.match(start, head))
    if other := f"a {picture} picture" if picture else next(others, None):
        raise InputError(
            f"{quote(upload.name)} is {other}, not a table that can be read. {_ADVICE}", at_upload
        )
    limits.enforce("max_job_bytes", 3 * len(upload.data), at_upload)  # bytes, text and cells
    text = _as_utf8(upload, encoding, f"{pointer}/encoding")
    reader = read_arff if _ARFF.match(text) else read_json if _JSON.match(text) else read_delimited
    return reader(text, limits, at_upload)


def is_workbook(upload: Upload, limits: Limits, pointer: str) -> bool:
    if not is_zip(upload):
        return upload.data.startswith(b"\xd0\xcf\x11\xe0")  # xls, or any with a password
    with open_zip(upload, limits, pointer) as archive:
        names = {name.lower().replace("\\", "/") for name in archive.namelist()}
    return bool(names & {"xl/workbook.xml", "content.xml"})


def unpacked(upload: Upload, limits: Limits, pointer: str) -> Upload:
    """Return the one file within a gzip or a zip, or else the upload itself."""
    if upload.data.startswith(b"\x1f\x8b"):
        try:
            with gzip.open(io.BytesIO(upload.data)) as file:
                size = file.seek(limits.max_unpacked_bytes + 1)  # This keeps nothing in memory.
                limits.enforce("max_unpacked_bytes", size, pointer)
                file.seek(0)
                return Upload(upload.name, file.read(size))
        except (OSError, EOFError, zlib.error):
            message = f"{quote(upload.name)} is damaged or cut short. Upload it again."
            raise InputError(message, pointer) from None
    if not is_zip(upload) or is_workbook(upload, limits, pointer):
        return upload
    with open_zip(upload, limits, pointer) as archive:
        names = [name for name in archive.namelist() if not _NOT_A_TABLE.search(name.lower())]
        if len(names) != 1:
            raise InputError(
                f"{quote(upload.name)} is a zip of {quote_all(names) if names else 'no table'}. "
                f"Upload one table, or a zip of only that. {_ADVICE}",
                pointer,
            )
        return Upload(names[0], unpack(archive, archive.getinfo(names[0])))


def _as_utf8(upload: Upload, encoding: str, pointer: str) -> bytes:
    not_text = f"{quote(upload.name)} is not text in the encoding {quote(encoding)}"
    # In blocks, because one emoji makes Python use four bytes for every character of a string.
    blocks, decoded = iter(partial(io.BytesIO(upload.data).read, 2**18), b""), io.BytesIO()
    try:
        decoded.writelines(map(str.encode, webencodings.iter_decode(blocks, encoding, "strict")[0]))
    except UnicodeDecodeError as error:
        decoded.write(f"{error.object[: error.start].decode(error.encoding, 'replace')} ".encode())
        lines = decoded.getvalue().splitlines()
        position = max(lines[-1].count(separator.encode()) for separator in SEPARATORS)
        raise InputError(
            f'{not_text}: see row {len(lines)}, {name_position(position)}. Set "encoding" to the '
            'one it was saved in, such as "windows-1252" or "shift_jis", or save it as "CSV '
            'UTF-8".',
            pointer,
        ) from None
    text = decoded.getvalue()
    if 4 * text.count(0, 0, 4096) > min(len(text), 4096):
        raise InputError(
            f'{not_text}: it is full of zero bytes. If it is UTF-16, set "encoding" to "utf-16le" '
            'or "utf-16be".',
            pointer,
        )
    return upload.data if text == upload.data else text  # saves memory
