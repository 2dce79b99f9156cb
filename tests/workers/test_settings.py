import re
import subprocess
import sys
from pathlib import Path

import pytest
from pydantic import ValidationError

from neuroreel_workers.settings import Settings


def test_lists_and_the_engines_limits_come_from_flat_variables(monkeypatch):
    monkeypatch.setenv("NEUROREEL_API_KEYS", "ada:one, bo:two:parts,")
    monkeypatch.setenv("NEUROREEL_MAX_ROWS", "7")
    monkeypatch.setenv("NEUROREEL_RETENTION_SECONDS", "")
    settings = Settings()
    keys = [(owner, key.get_secret_value()) for owner, key in settings.api_keys]
    assert keys == [("ada", "one"), ("bo", "two:parts")]
    assert settings.limits.max_rows == 7
    assert settings.retention_seconds is None


@pytest.mark.parametrize(
    ("field", "value", "advice"),
    [
        ("api_keys", "hunter2", "owner:value"),
        ("api_keys", "ada:hunter2,bo:hunter2", "listed twice"),
        ("api_keys", "ada:", "at least 1"),
        ("webhook_secrets", "ada:hunter2!", "not base64"),
        ("webhook_secrets", "ada:whsec_", "not base64"),
        ("database_url", "mysql://ada:hunter2@localhost/jobs", "postgresql://"),
        ("database_url", "postgresql://ada:hunter2@localhost:port/jobs", "postgresql://"),
        ("database_url", "sqlite://", "sqlite:///"),
        ("broker_url", "amqp://ada:hunter2@localhost", "redis://"),
        ("broker_url", "redis://:hunter2/x@localhost:6379/0", "%2F"),
        ("broker_url", "redis://:hunter2#x@localhost:6379/0", "%23"),
        ("broker_url", "redis://:2?hunter2@localhost:6379/0", "%3F"),
        ("database_url", "postgresql://ada:x@hunter2@localhost/jobs", "%40"),
        ("storage_url", "bucket/prefix", "s3://"),
    ],
)
def test_a_wrong_setting_gets_advice_and_is_not_repeated(field, value, advice):
    with pytest.raises(ValidationError, match=advice) as refusal:
        Settings(**{field: value})
    assert "hunter2" not in str(refusal.value)


@pytest.mark.parametrize(
    "url",
    [
        "postgres://ada:a%2Fb%40c+=@db.example:5432/jobs?sslmode=require",
        "postgresql://ada@[::1]/jobs",
        "postgresql:///jobs?host=/run/postgresql",
    ],
)
def test_the_usual_database_urls_are_taken(url):
    assert Settings(database_url=url).database_url == url


def test_printing_the_settings_shows_no_secret():
    assert "hunter2" not in repr(
        Settings(api_keys="ada:hunter2", database_url="postgresql://ada:hunter2@localhost/jobs")
    )


def test_every_setting_is_in_the_manual():
    manual = (Path(__file__).parents[2] / "docs/operations.md").read_text()
    documented = set(re.findall(r"^\| `NEUROREEL_(\w+)`", manual, re.MULTILINE))
    assert documented == {name.upper() for name in Settings.model_fields}


def test_the_manual_gives_each_limit_its_default():
    manual = (Path(__file__).parents[2] / "docs/operations.md").read_text()
    for name, number, unit in re.findall(r"`NEUROREEL_(M\w+)` \| ([\d,]+)(| .iB) \|", manual):
        size = {"": 1, " MiB": 2**20, " GiB": 2**30}[unit]
        assert int(number.replace(",", "")) * size == Settings.model_fields[name.lower()].default


def test_the_apis_share_of_the_package_loads_no_numerics():
    script = "import sys, neuroreel_api.server, neuroreel_engine.compiling; print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", script], text=True).split()
    assert {"numba", "matplotlib", "boto3", "alembic"}.isdisjoint(loaded)
