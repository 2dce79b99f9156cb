"""A back end that is set up wrongly, or is full, is named as the cause."""

import asyncio
import secrets
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from io import BytesIO
from unittest.mock import Mock

import httpx
import psycopg
import pytest

from neuroreel_api.app import create_app
from neuroreel_workers.errors import SetupError, Unavailable
from neuroreel_workers.queue.broker import Publisher, check_broker
from neuroreel_workers.queue.wakeups import Wakeups
from neuroreel_workers.settings import Settings
from neuroreel_workers.storage import s3
from neuroreel_workers.store import attempts, jobs, migrations, postgres, uploads
from neuroreel_workers.store.database import Database
from neuroreel_workers.worker import runner
from neuroreel_workers.worker.slots import Slot
from tests.api.calls import problem
from tests.faults.mocks import s3_that_answers_writes_with
from tests.servers import PgBouncer, Redis, TlsRedis, program
from tests.service import cluster, environment, neuroreel
from tests.workers.setups import finish_next, opened, submit


@pytest.fixture
def mocked_s3(request, monkeypatch, tmp_path):
    with s3_that_answers_writes_with(*request.param) as (variables, writes):
        for name, value in variables.items():
            monkeypatch.setenv(name, value)
        yield {"data_dir": tmp_path, "storage_url": "s3://bucket"}, writes


@pytest.mark.parametrize(
    ("mocked_s3", "code", "cause", "status"),
    [
        ((403, "AccessDenied"), "backend-error", "403 AccessDenied", 503),
        ((400, "InvalidArgument"), "backend-error", "400 InvalidArgument", 503),
        ((500, "InternalError"), "backend-error", "partly down, or full", 503),  # As SeaweedFS.
        ((507, "XMinioStorageFull"), "storage-full", "is full", 507),
        ((403, "QuotaExceeded"), "storage-full", "is full", 507),
    ],
    indirect=["mocked_s3"],
)
def test_a_bucket_that_takes_no_file_is_named(mocked_s3, code, cause, status, monkeypatch, caplog):
    place, writes = mocked_s3
    if "403" not in cause:
        monkeypatch.setattr(runner, "PATIENCE_SECONDS", 0)
    with opened(place) as backends:
        submitted = submit(backends)
        runner.Runner(backends, Slot(), attempts.claim(backends)).run()
        job = jobs.read(backends, "ada", submitted.id)
        assert (job.attempts, job.error.code) == (1, code)
        assert cause in job.error.detail
        assert cause in caplog.text
        assert len(writes) <= 6

        caplog.clear()
        http = httpx.AsyncClient(transport=httpx.ASGITransport(create_app(backends)))
        reply = asyncio.run(http.post("http://localhost/v1/uploads", files={"file": ("a", b".")}))
    assert cause in problem(reply, status)["detail"]
    assert cause in caplog.text


@pytest.mark.parametrize("mocked_s3", [(500, "InternalError", 0, 6)], indirect=True)
def test_a_job_outlasts_minutes_of_failed_writes(mocked_s3, monkeypatch):
    place, writes = mocked_s3
    clock = Mock(monotonic=lambda: 60 * len(writes))  # Each write takes a minute.
    monkeypatch.setattr(runner, "time", clock)
    with opened(place) as backends:
        submitted = submit(backends)
        runner.Runner(backends, Slot(), attempts.claim(backends)).run()
        job = jobs.read(backends, "ada", submitted.id)
    assert (job.status, job.attempts, len(writes)) == ("succeeded", 1, 7)


@pytest.mark.parametrize("mocked_s3", [(200,)], indirect=True)
def test_a_write_carries_no_checksum_that_the_server_did_not_ask_for(mocked_s3):
    place, writes = mocked_s3
    with opened(place) as backends:
        uploads.create(backends, "ada", "a", BytesIO(b"data"))
    [headers] = writes
    assert not [name for name in headers if "checksum" in name.lower() or "trailer" in name.lower()]


@pytest.mark.parametrize("mocked_s3", [(200, "", s3.SILENCE_SECONDS + 0.3)], indirect=True)
def test_a_slow_bucket_is_not_taken_for_a_hung_one(mocked_s3):
    with opened(mocked_s3[0]) as backends, ThreadPoolExecutor() as pool:
        files = pool.map(lambda key: b"".join(backends.storage.read(key)), ["late", "prompt"])
        assert list(files) == [b"<ListBucketResult/>"] * 2


def test_a_slow_statement_is_not_taken_for_a_hung_database_until_its_timeout(
    servers, tmp_path, monkeypatch
):
    settings = Settings(data_dir=tmp_path, database_url=servers.postgres.fresh_url())
    with closing(Database(settings, timeout=2)) as database:
        with database.read() as connection:
            monkeypatch.setattr(postgres, "SILENCE_SECONDS", 0.5)
            assert connection.exec_driver_sql("SELECT 7, pg_sleep(1.2)").scalar() == 7
        with pytest.raises(Unavailable), database.read() as connection:
            connection.exec_driver_sql("SELECT pg_sleep(10)")


@pytest.mark.parametrize("pages_left", [0, 2, 8])
def test_starting_on_a_full_disk_blames_the_disk(tmp_path, pages_left):
    # The small disk exists only for this command.
    script = f"""
        mount -t tmpfs -o size=1m small "$1" || exit 77
        head -c {2**20 - 4096 * pages_left} /dev/zero > "$1/ballast"
        "$2" -m neuroreel migrate --data-dir "$1/data"
    """
    command = [program("unshare"), "-rm", "sh", "-c", script, "sh", tmp_path, sys.executable]
    done = subprocess.run(command, env=environment(), capture_output=True, text=True)
    if done.returncode == 77 or done.stderr.startswith("unshare:"):
        pytest.skip("this user may not mount a disk")
    assert done.returncode == 1
    assert "disk is full" in done.stderr


def test_redis_over_tls_must_have_a_trusted_certificate_for_its_own_name(tmp_path):
    def publish(url):
        settings = Settings(broker_url=url)
        check_broker(settings)
        wakeups = Wakeups()
        wakeups.add(1)
        with closing(Publisher(settings)) as publisher:
            publisher.publish(wakeups)

    with TlsRedis() as server:
        trusting = f"?ssl_ca_certs={server.certificate}"
        with pytest.raises(SetupError, match=r"self.signed"):
            publish(server.url)
        with pytest.raises(SetupError, match="mismatch"):
            publish(server.url.replace("127.0.0.1", "localhost") + trusting)
        assert server.wakeups() == 0
        publish(server.url + trusting)
        assert server.wakeups() == 1
        with cluster(tmp_path, broker_url=server.url + trusting):
            pass  # It is ready, so the worker listens.


@pytest.mark.parametrize(
    ("options", "query", "cause"),
    [
        (["--cluster-enabled", "yes"], "", "cluster"),
        (["--cluster-enabled", "yes"], "1", "cluster"),
        (["--requirepass", "hunter2"], "", "(?i)authenticat"),
        ([], "?colour=red", "colour"),
    ],
)
def test_a_redis_that_cannot_work_is_refused_at_the_start(options, query, cause):
    with Redis(*options) as server, pytest.raises(SetupError, match=cause):
        check_broker(Settings(broker_url=server.url + query))


def test_a_worker_on_a_redis_cluster_says_so_and_exits(tmp_path):
    with Redis("--cluster-enabled", "yes") as server:
        done = neuroreel("worker", data_dir=tmp_path, broker_url=server.url)
    assert (done.returncode, len(done.stderr.splitlines())) == (1, 2)
    assert "cluster mode" in done.stderr


def test_a_database_in_sql_ascii_keeps_any_name(servers, tmp_path):
    url = servers.postgres.fresh_database("SQL_ASCII")
    with opened({"data_dir": tmp_path, "database_url": url}) as backends:
        submit(backends, name="閾値 🐱", metadata={"é": "🐶"})
        job = finish_next(backends)
    assert (job.name, job.spec["metadata"]) == ("閾値 🐱", {"é": "🐶"})


def test_a_database_that_cannot_work_is_refused_at_the_start(servers, tmp_path):
    url, guest = servers.postgres.fresh_database(), f"guest_{secrets.token_hex(4)}"
    with psycopg.connect(url) as connection:
        connection.execute(f"CREATE USER {guest}; REVOKE CREATE ON SCHEMA public FROM PUBLIC")
    for wrong, cause in [
        (url.replace("test@", f"{guest}@"), "permission denied for schema public"),
        (f"{url}_typo", "refuses the service's connection.*does not exist"),
        (f"{url}?schema=public", 'invalid connection option "schema"'),
        (servers.postgres.fresh_database("LATIN1"), "encoding is LATIN1"),
    ]:
        with pytest.raises(SetupError, match=cause):
            migrations.migrate(Settings(data_dir=tmp_path, database_url=wrong))


def test_behind_a_transaction_pooler_the_time_limit_on_locks_holds_and_does_not_leak(
    servers, tmp_path
):
    show = "SHOW idle_in_transaction_session_timeout"
    with (
        PgBouncer(servers.postgres) as pooler,
        opened({"data_dir": tmp_path, "database_url": f"{pooler.url}?pgbouncer=true"}) as backends,
        psycopg.connect(pooler.url, autocommit=True) as neighbor,
    ):
        submit(backends)
        assert finish_next(backends).status == "succeeded"
        assert neighbor.execute(show).fetchone() == ("0",)
        neighbor.execute("RESET ALL")
        with backends.database.write() as connection:
            assert connection.exec_driver_sql(show).scalar() == "10s"
