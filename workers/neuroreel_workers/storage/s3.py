"""Storage in an S3 bucket. The usual `AWS_*` variables give the endpoint and the keys."""

import posixpath
from collections.abc import Generator, Iterator
from contextlib import closing, contextmanager
from typing import BinaryIO

import boto3
from botocore.config import Config
from botocore.exceptions import BotoCoreError, ClientError

from neuroreel_workers.errors import NotFound, StorageFull, Unavailable
from neuroreel_workers.storage.streams import Readable, stream

# Workers and clients try again by themselves, so one call gives up early.
CONFIG = Config(
    connect_timeout=2,
    read_timeout=30,
    retries={"mode": "standard", "total_max_attempts": 2},
    max_pool_connections=64,
)


class S3Storage:
    def __init__(self, bucket: str, prefix: str) -> None:
        self._client = boto3.Session().client("s3", config=CONFIG)
        self._bucket = bucket
        self._prefix = prefix

    def create(self) -> None:
        with _translated_errors():
            try:
                self._client.head_bucket(Bucket=self._bucket)
            except ClientError as error:
                if error.response["Error"]["Code"] != "404":
                    raise
                self._create_bucket()

    def check(self) -> None:
        with _translated_errors():
            self._client.head_bucket(Bucket=self._bucket)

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
        where = {"Bucket": self._bucket, "Key": self._full(key)}
        # A range must hold at least one byte, which an empty object lacks.
        if start or stop:
            where["Range"] = f"bytes={start}-{'' if stop is None else stop - 1}"
        with _translated_errors():
            reply = self._client.get_object(**where)  # type: ignore[arg-type]
            with closing(reply["Body"]) as body:
                yield body, reply["ContentLength"] if stop is None else stop - start


@contextmanager
def _translated_errors() -> Iterator[None]:
    try:
        yield
    except (BotoCoreError, ClientError) as error:
        if isinstance(error, ClientError):
            if error.response["Error"]["Code"] == "NoSuchKey":
                raise NotFound("The file is no longer in storage.") from error
            if error.response["ResponseMetadata"]["HTTPStatusCode"] == 507:
                raise StorageFull("The bucket is full. Delete jobs or uploads.") from error
        raise Unavailable("The storage is not answering. Try again shortly.") from error
