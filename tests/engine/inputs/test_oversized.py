"""Small files that unpack to far too much are refused, in a process with little memory."""

import gzip
import io
import struct
import subprocess
import sys
import zipfile
import zlib

import pyarrow as pa
import pytest
from PIL import Image
from pyarrow import parquet

from tests.engine.inputs.files import HEADER, ROWS, picture, sample, workbook, zipped

READ_UNDER_A_CAP = """
import pathlib, resource, sys
import psutil
from neuroreel_engine.errors import InputError
from neuroreel_engine.context import Upload
from neuroreel_engine.limits import Limits
from neuroreel_engine.inputs.pictures.sources import Sources
from neuroreel_engine.inputs.tables.reader import read_labeled

read_labeled(Upload("warm-up", b"x,label\\n1,a"), Limits())
cap = psutil.Process().memory_info().vms + 200 * 2**20
resource.setrlimit(resource.RLIMIT_AS, (cap, cap))
for path in map(pathlib.Path, sys.argv[1:]):
    upload = Upload(path.name, path.read_bytes())
    try:
        if path.suffix in (".csv", ".xlsx", ".ods", ".gz", ".parquet"):
            read_labeled(upload, Limits(), label=-1)
        else:
            Sources.of_uploads([upload], Limits())
        print("was read", flush=True)
    except InputError as error:
        print(error, flush=True)
"""


def png_claiming(side):
    data = bytearray(sample("pictures/black-on-transparent.png").data)
    data[16:24] = struct.pack(">II", side, side)
    data[29:33] = struct.pack(">I", zlib.crc32(data[12:29]))
    return bytes(data)


def zip_of_zeros(mebibytes, stated_size):
    """Deflate one mebibyte and repeat it, which takes no time."""
    deflater = zlib.compressobj(wbits=-15)
    block = deflater.compress(bytes(2**20)) + deflater.flush(zlib.Z_FULL_FLUSH)
    data = bytearray(
        zipped({"a.png": block * mebibytes + deflater.flush()}, zipfile.ZIP_STORED).data
    )
    entry = data.rindex(b"PK\x01\x02")
    struct.pack_into("<H", data, entry + 10, zipfile.ZIP_DEFLATED)
    struct.pack_into("<I", data, entry + 24, stated_size)
    return bytes(data)


def workbook_with_cell(place):
    def fill(book):
        book["Data"][place] = 1

    return workbook(fill, Data=[HEADER, *ROWS]).data


def workbook_of(rows_xml, shared_text=""):
    with zipfile.ZipFile(io.BytesIO(workbook(Data=[]).data)) as archive:
        parts = {name: archive.read(name) for name in archive.namelist()}
    parts["xl/worksheets/sheet1.xml"] = f"<worksheet><sheetData>{rows_xml}</sheetData></worksheet>"
    parts["xl/sharedStrings.xml"] = f"<sst><si><t>{shared_text}</t></si></sst>"
    return zipped(parts).data


def ods_of(rows, columns, text="w"):
    cell = (
        f'<table:table-cell table:number-columns-repeated="{columns}" office:value-type="string">'
    )
    row = f'<table:table-row table:number-rows-repeated="{rows}">{cell}<text:p>{text}</text:p>'
    return zipped({"content.xml": f"{row}</table:table-cell></table:table-row>"}).data


def parquet_repeating(text, rows):
    file = io.BytesIO()
    column = pa.DictionaryArray.from_arrays([0] * rows, [text])
    parquet.write_table(pa.table({"label": column}), file, store_schema=False)
    return file.getvalue()


@pytest.mark.skipif(sys.platform != "linux", reason="Only Linux enforces RLIMIT_AS.")
def test_oversized_files_are_refused_under_a_memory_cap(tmp_path):
    one, shared = "<c><v>1</v></c>", '<c t="s"><v>0</v></c>'
    files = {
        "large.png": (png_claiming(11_000), "MAX_PICTURE_PIXELS"),
        "vast.png": (png_claiming(60_000), "100,000,000 pixels"),
        "honest.zip": (zip_of_zeros(1500, 1500 * 2**20), "MAX_UNPACKED_BYTES"),
        "lying.zip": (zip_of_zeros(1500, 1000), "damaged"),
        "many.zip": (
            zipped({f"{i}.png": png_claiming(9000) for i in range(20)}).data,
            "MAX_UNPACKED_BYTES",
        ),
        "zeros.xlsx": (zip_of_zeros(1500, 1500 * 2**20), "MAX_UNPACKED_BYTES"),
        "far-cell.xlsx": (workbook_with_cell("XFD1048576"), "MAX_JOB_BYTES"),
        "long-text.xlsx": (workbook_of(f"<row>{shared}</row>" * 3000, "w" * 2**20), "JOB_BYTES"),
        "corner.xlsx": (
            workbook_of(f"<row>{one * 9000}</row>" + f"<row>{one}</row>" * 9000),
            "MAX_JOB_BYTES",
        ),
        "allowed.xlsx": (workbook_of(f"<row>{one}{shared}</row>" * 3000, "w"), "was read"),
        "zeros.gz": (gzip.compress(bytes(2**20)) * 1100, "MAX_UNPACKED_BYTES"),
        "repeated-cell.ods": (ods_of(100_000, 900), "MAX_JOB_BYTES"),
        "long-text.ods": (ods_of(3000, 1, "w" * 2**20), "MAX_JOB_BYTES"),
        "long-text.parquet": (parquet_repeating("w" * 2**19, 3000), "MAX_UNPACKED_BYTES"),
        "long.csv": (b"x,label\n" + b"1,a\n" * 5_000_000, "MAX_ROWS"),
        "hollow.csv": (b"1," * 1000 + b"a" + b"\n" * 1_000_000, "MAX_JOB_BYTES"),
        "one-line.csv": (b"1," * 10_000_000, "too long"),
        "allowed.png": (picture(Image.new("1", (10_000, 10_000))).data, "was read"),
    }
    for name, (data, _) in files.items():
        (tmp_path / name).write_bytes(data)
    command = [sys.executable, "-c", READ_UNDER_A_CAP, *files]
    run = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True, check=False)
    assert run.returncode == 0, run.stderr
    for (name, (_, cause)), message in zip(files.items(), run.stdout.splitlines(), strict=True):
        assert cause in message, name
