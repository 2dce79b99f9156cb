"""Takes the cells from formats that name their columns themselves: Parquet and JSON records."""

import json
from typing import Any

import pyarrow as pa
import pyarrow.compute as pc
from pyarrow import parquet

from neuroreel_engine.context import Upload
from neuroreel_engine.errors import InputError
from neuroreel_engine.inputs.spelling import tidy
from neuroreel_engine.inputs.tables.cells import Cells, enforce_size, gather_columns
from neuroreel_engine.inputs.tables.header import Layout
from neuroreel_engine.limits import Limits
from neuroreel_engine.phrases import quote, quote_all

_BYTES_PER_JSON_BYTE = 24  # as Python's lists, dicts and strings


def read_parquet(upload: Upload, limits: Limits, pointer: str) -> Cells | None:
    try:
        metadata = parquet.read_metadata(pa.BufferReader(upload.data))
        enforce_size(metadata.num_rows, metadata.num_columns, limits, pointer)
        groups = [metadata.row_group(i) for i in range(metadata.num_row_groups)]
        size = sum(group.total_byte_size for group in groups)
        limits.enforce("max_unpacked_bytes", size, pointer)
        # A dictionary can repeat one long text in every row, so it is measured before it is used.
        chunks = (group.column(i) for group in groups for i in range(group.num_columns))
        coded = {chunk.path_in_schema for chunk in chunks if chunk.has_dictionary_page}
        file = parquet.ParquetFile(pa.BufferReader(upload.data), read_dictionary=list(coded))
        others = [each.name for each in file.schema_arrow if not _is_plain(each.type)]
        names = [name for name in file.schema_arrow.names if name not in others]
        table = file.read(names, use_threads=False)
        for chunk in (chunk for column in table.columns for chunk in column.chunks):
            if pa.types.is_dictionary(chunk.type):
                lengths = pc.binary_length(chunk.dictionary.cast(pa.string()))
                size += pc.sum(lengths.take(chunk.indices), min_count=0).as_py()
        limits.enforce("max_unpacked_bytes", size, pointer)
        columns = [column.cast(pa.string()).fill_null("") for column in table.columns]
        row_names = [*map(str, (file.schema_arrow.pandas_metadata or {}).get("index_columns", ()))]
    except InputError:
        raise
    except (pa.ArrowException, OSError, ValueError, TypeError, AttributeError) as error:
        raise InputError(
            f"{quote(upload.name)} cannot be read as Parquet ({quote(str(error))}). Save it again.",
            pointer,
        ) from error
    notes = [f"Left out {quote_all(others)}: not one number or word in each row."] if others else []
    return _cells(table.column_names, columns, notes=notes, row_names=row_names)


def read_json(text: bytes, limits: Limits, pointer: str) -> Cells | None:
    """Read a list of objects, or one object on each line."""
    limits.enforce("max_job_bytes", _BYTES_PER_JSON_BYTE * len(text), pointer)
    if text.lstrip().startswith(b"{"):
        text = b"[%s]" % b",\n".join(line for line in text.splitlines() if line.strip())
    not_records = InputError(
        'This JSON is not a list of records, such as [{"mass": 2.5, "kind": "ash"}, …], with a '
        'number or a word in each field. In pandas, use to_json(orient="records").',
        pointer,
    )
    try:
        records = json.loads(text, parse_float=str, parse_int=str, parse_constant=str)
        names = list(dict.fromkeys(name for record in records for name in dict.keys(record)))
        enforce_size(len(records), len(names), limits, pointer)
        if len(records) == 1 and any(isinstance(each, dict | list) for each in records[0].values()):
            raise not_records
        rows = ([_as_text(record.get(name)) for name in names] for record in records)
        return _cells(names, gather_columns(rows, len(names))) if names else None
    except json.JSONDecodeError as error:
        raise InputError(f"{not_records} See line {error.lineno}: {error.msg}.", pointer) from None
    except (UnicodeError, TypeError, RecursionError) as error:
        raise not_records from error


def _is_plain(kind: pa.DataType) -> bool:
    kind = kind.value_type if pa.types.is_dictionary(kind) else kind
    is_opaque = isinstance(kind, pa.BaseExtensionType | pa.DurationType) or "binary" in str(kind)
    return not (kind.num_fields or is_opaque)


def _as_text(value: object) -> str:
    return value if isinstance(value, str) else "" if value is None else json.dumps(value)


def _cells(names: list[str], columns: list[pa.ChunkedArray], **more: Any) -> Cells | None:
    layout = Layout([tidy(name.encode().decode()) for name in names], len(names), 0, [])
    return Cells(layout, columns, stores_numbers=True, has_nulls=True, **more) if names else None
