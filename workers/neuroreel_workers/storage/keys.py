"""Where each kind of file is kept in storage."""


def attempt_folder(job_id: str, attempt: int) -> str:
    return f"artifacts/{job_id}.{attempt}"


def spec_key(job_id: str) -> str:
    return f"specs/{job_id}/spec.json"


def upload_key(upload_id: str) -> str:
    return f"uploads/{upload_id}/data"


def folder_of(key: str) -> str:
    return key.rpartition("/")[0]
