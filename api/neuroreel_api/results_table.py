"""`results.csv`: a row for each job of a batch."""

import csv
import io
import json
from collections import Counter
from collections.abc import Sequence
from decimal import Decimal

from pydantic import JsonValue

from neuroreel_engine.formulas import escape_formulas
from neuroreel_workers.records import Job

# Each job may bring metadata fields of its own. The rarest are then left to its `job.json`.
MAX_COLUMNS = 256


def row_of(job: Job, folder: str) -> dict[str, str]:
    metadata = job.spec.get("metadata")
    values: dict[str, JsonValue] = {
        "name": job.name,
        "status": job.status,
        "id": job.id,
        "kind": job.kind,
        "folder": folder,
        "error": job.error.detail if job.error else None,
    }
    if isinstance(metadata, dict):
        values |= {f"metadata.{name}": value for name, value in metadata.items()}
    for name, value in (job.result or {}).items():
        if not isinstance(value, list | dict):
            values[f"result.{name}" if name in values else name] = value
    return {name: _cell(value) for name, value in values.items()}


def write(rows: Sequence[dict[str, str]]) -> bytes:
    """Write what the engine's `write_csv` would, without loading Arrow into the API."""
    uses = Counter(name for row in rows for name in row)
    kept = dict(uses.most_common(MAX_COLUMNS))
    names = [name for name in uses if name in kept]
    lines = [names, *([row.get(name, "") for name in names] for row in rows)]
    file = io.StringIO()
    csv.writer(file, quoting=csv.QUOTE_ALL).writerows(map(escape_formulas, line) for line in lines)
    return file.getvalue().encode("utf-8-sig")


def _cell(value: JsonValue) -> str:
    if isinstance(value, float):
        # Without an exponent, a negative number is not taken for a formula.
        return format(Decimal(repr(value)), "f")
    if value is None or isinstance(value, str):
        return value or ""
    return json.dumps(value, ensure_ascii=False)
