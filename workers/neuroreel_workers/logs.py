"""Log lines, as text or JSON. Pass `extra={"job_id": ...}` to name the job."""

import json
import logging
from datetime import UTC, datetime

from neuroreel_workers.settings import Settings

# At lower levels, these log every step that they take, some with URLs and keys.
VERBOSE_LIBRARIES = (
    *("alembic", "boto3", "botocore", "celery", "httpcore", "httpx", "kombu", "multiprocessing"),
    *("fontTools", "matplotlib", "numba", "PIL", "urllib3"),
)


class _Formatter(logging.Formatter):
    def __init__(self, as_json: bool) -> None:
        super().__init__()
        self._as_json = as_json

    def format(self, record: logging.LogRecord) -> str:
        time = datetime.fromtimestamp(record.created, UTC).isoformat(timespec="milliseconds")
        job_id = getattr(record, "job_id", None)
        message = super().format(record)
        if not self._as_json:
            return " ".join(filter(None, [time, record.levelname, job_id, message]))
        fields = {"time": time, "level": record.levelname.lower(), "logger": record.name}
        return json.dumps(fields | {"message": message} | ({"job_id": job_id} if job_id else {}))


def configure_logging(settings: Settings) -> None:
    handler = logging.StreamHandler()
    handler.setFormatter(_Formatter(as_json=settings.log_format == "json"))
    logging.basicConfig(handlers=[handler], level=settings.log_level.upper(), force=True)
    logging.captureWarnings(True)
    for name in VERBOSE_LIBRARIES:
        logging.getLogger(name).setLevel(max(logging.WARNING, logging.root.level))
