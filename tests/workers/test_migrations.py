import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from pathlib import Path

import pytest
from alembic.autogenerate import compare_metadata
from alembic.migration import MigrationContext
from alembic.script import ScriptDirectory
from sqlalchemy import text

from neuroreel_workers import monitoring
from neuroreel_workers.errors import SetupError, Unavailable
from neuroreel_workers.settings import Settings
from neuroreel_workers.store import migrations, tables
from neuroreel_workers.store.backends import Backends
from tests.ports import free_port
from tests.service import environment
from tests.workers.setups import submit

AT_A_SIGN = """
from neuroreel_workers.store.migrations import migrate
from neuroreel_workers.settings import Settings
print(flush=True)
input()
migrate(Settings())
"""


def test_the_migrations_make_the_tables_that_the_code_uses(backends):
    assert ScriptDirectory(Path(migrations.__file__).parent).get_heads() == [tables.REVISION]
    with backends.database.read() as connection:
        context = MigrationContext.configure(connection, opts={"compare_server_default": True})
        assert compare_metadata(context, tables.metadata) == []


def test_several_processes_may_migrate_at_once(place):
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "env": environment(**place)}
    processes = [subprocess.Popen([sys.executable, "-c", AT_A_SIGN], **pipes) for _ in range(3)]
    for process in processes:
        process.stdout.readline()
    for process in processes:
        process.stdin.write(b"\n")
        process.stdin.flush()
    for process in processes:
        process.communicate()
    assert [process.returncode for process in processes] == [0, 0, 0]
    with closing(Backends(Settings(**place))) as backends:
        assert submit(backends).status == "queued"


def test_a_start_outwaits_a_migration_that_a_request_would_give_up_on(tmp_path, monkeypatch):
    # Ten minutes pass in a second.
    monkeypatch.setattr(time, "monotonic", lambda: 600 * time.perf_counter())
    settings = Settings(data_dir=tmp_path)
    with ThreadPoolExecutor() as pool, closing(Backends(settings)) as backends:
        with backends.database.write_lock():
            start = pool.submit(migrations.migrate, settings)
            for _ in range(3):
                with pytest.raises(Unavailable):
                    submit(backends)
        start.result()
        assert submit(backends).status == "queued"


def test_a_database_from_a_later_release_is_left_alone(backends):
    with backends.database.write() as connection:
        connection.execute(text("UPDATE alembic_version SET version_num = '9999'"))
    with pytest.raises(SetupError, match="newer Neuroreel"):
        migrations.migrate(backends.settings)


def test_an_absent_database_is_named_without_its_password(tmp_path):
    url = f"postgresql://ada:hunter2@127.0.0.1:{free_port()}/jobs"
    with pytest.raises(SetupError, match="database is not answering") as refusal:
        migrations.migrate(Settings(data_dir=tmp_path, database_url=url))
    assert "hunter2" not in str(refusal.value)


def test_a_missing_bucket_is_made(servers, tmp_path, monkeypatch):
    for name, value in servers.s3.env.items():
        monkeypatch.setenv(name, value)
    settings = Settings(data_dir=tmp_path, storage_url="s3://another-bucket")
    with closing(Backends(settings)) as backends:
        assert not monitoring.readiness(backends).storage
        migrations.migrate(settings)
        assert monitoring.readiness(backends).storage
