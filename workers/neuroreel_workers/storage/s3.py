"""Storage in an S3 bucket. The usual `AWS_*` variables give the endpoint and the keys."""

import posixpath
from collections.abc import Generator, Iterator
from contextlib import closing, contextmanager
from typing import Any, BinaryIO

import boto3
from botocore.config import Config
from botocore.exceptions import BotoCoreError, ClientError, NoCredentialsError

from neuroreel_workers.breaker import Breaker
from neuroreel_workers.errors import BackendError, Forbidden, NotFound, StorageFull, Unavailable
from neuroreel_workers.storage.streams import Readable, stream

# How long a server that still answers may take over a file.
SLOW_SECONDS = 30
# A server that cannot say in this time that the bucket exists is taken to hang.
SILENCE_SECONDS = 2.5

# Workers and clients try again by themselves, so one call makes few attempts.
CONFIG = Config(
    connect_timeout=10,
    read_timeout=SLOW_SECONDS,
    retries={"mode": "standard", "total_max_attempts": 2},
    max_pool_connections=64,
    # Many servers other than Amazon's reject the checksums that boto3 adds by default.
    request_checksum_calculation="when_required",
    response_checksum_validation="when_required",
)
IMPATIENT = Config(
    connect_timeout=SILENCE_SECONDS, read_timeout=SILENCE_SECONDS, retries={"total_max_attempts": 1}
)


class S3Storage:
    def __init__(self, bucket: str, prefix: str) -> None:
        session = boto3.Session()
        self._client = session.client("s3", config=CONFIG)
        self._impatient = session.client("s3", config=CONFIG.merge(IMPATIENT))
        self._bucket = bucket
        self._prefix = prefix
        self._breaker = Breaker()

    def create(self) -> None:
        with _translated_errors():
            try:
                self._client.head_bucket(Bucket=self._bucket)
            except ClientError as error:
                if error.response["Error"]["Code"] != "404":
                    raise
                self._create_bucket()

    def check(self) -> None:
        with self._breaker.guard(), _translated_errors():
            self._impatient.head_bucket(Bucket=self._bucket)

    def put(self, key: str, file: BinaryIO) -> None:
        file.seek(0)
        with _translated_errors():
            self._client.put_object(Bucket=self._bucket, Key=self._full(key), Body=file)

    def read(self, key: str, start: int = 0, stop: int | None = None) -> Generator[bytes]:
        return stream(lambda: self._open(key, start, stop))

    def delete(self, folder: str) -> None:
        with _translated_errors():
            pages = self._client.get_paginator("list_objects_v2")
            for page in pages.paginate(Bucket=self._bucket, Prefix=self._full(f"{folder}/")):
                for found in page.get("Contents", []):
                    self._client.delete_object(Bucket=self._bucket, Key=found["Key"])

    def _full(self, key: str) -> str:
        return posixpath.join(self._prefix, key)

    def _create_bucket(self) -> None:
        region = self._client.meta.region_name
        # S3 rejects a request that names its default region, but any other must be named.
        elsewhere = {"CreateBucketConfiguration": {"LocationConstraint": region}}
        options = {} if region in ("us-east-1", "aws-global") else elsewhere
        try:
            self._client.create_bucket(Bucket=self._bucket, **options)  # type: ignore[arg-type]
        except ClientError:
            # Another process that was starting may have made it first.
            self._client.head_bucket(Bucket=self._bucket)

    @contextmanager
    def _open(self, key: str, start: int, stop: int | None) -> Iterator[tuple[Readable, int]]:
        where: Any = {"Bucket": self._bucket, "Key": self._full(key)}
        # A range must hold at least one byte, which an empty object lacks.
        if start or stop:
            where["Range"] = f"bytes={start}-{'' if stop is None else stop - 1}"
        with self._breaker.guard(), _translated_errors():
            try:
                reply = self._impatient.get_object(**where)
                if reply["ContentLength"]:
                    reply["Body"].set_socket_timeout(SLOW_SECONDS)
            except (BotoCoreError, ClientError):
                # A server that answers this is only slow, or has failed only once.
                self._impatient.head_bucket(Bucket=self._bucket)
                reply = self._client.get_object(**where)
        with _translated_errors(), closing(reply["Body"]) as body:
            yield body, reply["ContentLength"] if stop is None else stop - start


@contextmanager
def _translated_errors() -> Iterator[None]:
    try:
        yield
    except ClientError as error:
        raise _meaning(error) from error
    except NoCredentialsError as error:
        raise Forbidden("The service has no keys for the storage.") from error
    except BotoCoreError as error:
        raise Unavailable("The storage is not answering. Try again shortly.") from error


def _meaning(error: ClientError) -> BackendError:
    status = error.response["ResponseMetadata"]["HTTPStatusCode"]
    code = error.response["Error"].get("Code") or status
    if code == "NoSuchKey":
        return NotFound("The file is no longer in storage.")
    if status == 507 or code == "QuotaExceeded":
        return StorageFull("The bucket is full. Delete jobs or uploads.")
    answer = f"The storage answered {error.operation_name} with {status} {code}"
    answer = answer.removesuffix(f" {status}")  # A reply with no body has its status as its code.
    if status in (401, 403):
        return Forbidden(f"{answer}. The operator must check its keys and their rights.")
    if status == 500 and error.operation_name == "PutObject":
        # SeaweedFS gives the very same reply in both cases.
        return Unavailable(f"{answer}. It may be partly down, or full: its own log says which.")
    return Unavailable(f"{answer}.")
