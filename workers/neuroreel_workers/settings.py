"""Everything that an operator can set, for the API and the workers alike."""

import base64
import os
import re
from functools import cached_property
from pathlib import Path
from typing import Annotated, Literal, NamedTuple

from platformdirs import user_data_path
from pydantic import (
    AfterValidator,
    BeforeValidator,
    Field,
    PositiveFloat,
    PositiveInt,
    SecretStr,
    ValidationInfo,
    field_validator,
)
from pydantic_settings import BaseSettings, NoDecode, SettingsConfigDict

from neuroreel_engine.limits import MIB, Limits

# Who owns everything while the service has no keys.
LOCAL_OWNER = "local"

# An unescaped delimiter would end the password early, and errors would print the rest as a host.
_SERVER = r"([^@/?#\[\]]*@)?(\[[^@]*\]|[^:/?@]*)(:\d+)?(/[^?@]*)?(\?[^@]*)?"
_ESCAPED = "with any of @ / ? # [ ] in the password written as %40 %2F %3F %23 %5B %5D"
URL_FORMS = {
    "database_url": (
        rf"postgres(ql)?(\+psycopg)?://{_SERVER}|sqlite:///[^:].*",
        f"sqlite:///path or postgresql://user:password@host:port/database, {_ESCAPED}",
    ),
    "broker_url": (rf"rediss?://{_SERVER}", f"redis://:password@host:port/0, {_ESCAPED}"),
    "storage_url": (r"s3://[^/].*|file:///.*", "s3://bucket/prefix or file:///path"),
}


class Credential(NamedTuple):
    owner: Annotated[str, Field(pattern=r"^[\w.@-]{1,64}$")]
    value: Annotated[SecretStr, Field(min_length=1)]


def _split(value: object) -> object:
    if isinstance(value, str):
        return [item.strip() for item in value.split(",") if item.strip()]
    return value


def _pair(value: object) -> object:
    if isinstance(value, str):
        if ":" not in value:
            raise ValueError('write each entry as "owner:value", with commas between entries')
        return value.split(":", 1)
    return value


def signing_key(secret: SecretStr) -> bytes:
    """Decode a webhook secret, which Standard Webhooks writes as `whsec_` and base64."""
    key = base64.b64decode(secret.get_secret_value().removeprefix("whsec_"), validate=True)
    if not key:
        raise ValueError("The secret is empty.")
    return key


Names = Annotated[tuple[str, ...], NoDecode, BeforeValidator(_split)]
Credentials = Annotated[
    tuple[Annotated[Credential, BeforeValidator(_pair)], ...], NoDecode, BeforeValidator(_split)
]
Folder = Annotated[Path, AfterValidator(lambda path: path.expanduser().absolute())]


def _cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


class Settings(BaseSettings, Limits):
    """Each field is read from `NEUROREEL_<NAME>`. The engine's limits are fields too."""

    model_config = SettingsConfigDict(
        env_prefix="NEUROREEL_", env_ignore_empty=True, frozen=True, hide_input_in_errors=True
    )

    host: str = "127.0.0.1"
    port: int = Field(default=8000, ge=0, le=65535)
    workers: PositiveInt = Field(default_factory=_cores)

    data_dir: Folder = Field(default_factory=lambda: user_data_path("neuroreel"))
    # A URL left empty means the embedded back end, in the data folder.
    database_url: str = Field(default="", repr=False)
    broker_url: str = Field(default="", repr=False)
    storage_url: str = ""

    api_keys: Credentials = ()
    cors_origins: Names = ()
    webhook_hosts: Names = ()
    webhook_secrets: Credentials = ()
    webhook_timeout_seconds: PositiveFloat = 10
    webhook_retry_seconds: PositiveFloat = 5

    lease_seconds: float = Field(default=15, ge=1)
    shutdown_seconds: float = Field(default=5, ge=0)
    retention_seconds: PositiveFloat | None = None

    log_format: Literal["text", "json"] = "text"
    log_level: Literal["debug", "info", "warning", "error"] = "info"

    max_body_bytes: PositiveInt = Field(default=32 * MIB, description="bytes in a JSON body")
    max_upload_bytes: PositiveInt = Field(default=128 * MIB, description="bytes in an upload")
    max_batch_jobs: PositiveInt = Field(default=10_000, description="jobs in a batch")
    max_queued_jobs: PositiveInt = 100_000
    max_stored_bytes: PositiveInt = 100 * 1024 * MIB
    max_job_seconds: PositiveFloat = 15 * 60
    min_free_bytes: int = Field(default=64 * MIB, ge=0)

    @field_validator(*URL_FORMS)
    @classmethod
    def _known_form(cls, url: str, field: ValidationInfo) -> str:
        pattern, examples = URL_FORMS[str(field.field_name)]
        if url and not re.fullmatch(pattern, url):
            raise ValueError(f"write it as {examples}, or leave it empty")
        return url

    @field_validator("api_keys")
    @classmethod
    def _one_owner_for_each_key(cls, keys: tuple[Credential, ...]) -> tuple[Credential, ...]:
        if len({key.value for key in keys}) < len(keys):
            raise ValueError("a key is listed twice; give each owner a key of their own")
        return keys

    @field_validator("webhook_secrets")
    @classmethod
    def _secrets_decode(cls, secrets: tuple[Credential, ...]) -> tuple[Credential, ...]:
        for owner, secret in secrets:
            try:
                signing_key(secret)
            except ValueError:
                raise ValueError(
                    f'the secret of "{owner}" is not base64; make one with '
                    "`echo whsec_$(openssl rand -base64 32)`"
                ) from None
        return secrets

    @cached_property
    def limits(self) -> Limits:
        """The settings that the engine needs, without the secrets."""
        return Limits(**self.model_dump(include=set(Limits.model_fields)))
