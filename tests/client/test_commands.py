"""`neuroreel run` and `neuroreel jobs`, against a running service."""

import json
import os
import pty
import signal
import subprocess
import sys
from contextlib import suppress
from html.parser import HTMLParser
from urllib.parse import unquote

import pytest

from neuroreel import Client
from tests.client.relay import relay
from tests.client.specs import ANIMATED, ENDLESS, QUICK, TABLE, from_table
from tests.service import Command, environment, neuroreel, serving, wait_until


@pytest.fixture
def command(service, tmp_path):
    return lambda *arguments: neuroreel(*arguments, cwd=tmp_path, url=service.url, key="lovelace")


@pytest.fixture
def run(command, tmp_path):
    (tmp_path / "specs").mkdir()

    def run(*specs, options=()):
        (tmp_path / "specs/book.jsonl").write_text("\n".join(map(json.dumps, specs)))
        return command("run", "specs/book.jsonl", "--out", "out", *options)

    return run


def saved(tmp_path, name):
    return json.loads((tmp_path / "out" / name / "job.json").read_text())


class Page(HTMLParser):
    def __init__(self, path):
        super().__init__()
        self.tags, self.addresses, self.text = set(), [], []
        self.feed(path.read_text())

    def handle_starttag(self, tag, attributes):
        self.tags.add(tag)
        self.addresses += [unquote(value) for name, value in attributes if name in ("src", "href")]

    def handle_data(self, data):
        self.text.append(data)


def test_specs_go_as_one_batch_and_one_failure_stops_no_other(run, tmp_path):
    hostile = '../<script>alert("#1")</script>'
    (tmp_path / "specs/empty.csv").write_text("x,y,label\n")

    done = run(from_table("@empty.csv"), ANIMATED | {"name": hostile})

    failed, drawn = saved(tmp_path, "book-1"), saved(tmp_path, "script-alert-1-script")
    assert done.returncode == 1
    assert "specs/book.jsonl:1: " in done.stderr
    assert "1 failed, 1 succeeded" in done.stdout
    assert failed["batch"] == drawn["batch"] is not None
    page = Page(tmp_path / "out/index.html")
    assert {hostile, failed["error"]["detail"]} <= set(page.text)
    assert "script" not in page.tags
    assert "script-alert-1-script/recall.gif" in page.addresses
    assert all((tmp_path / "out" / address).is_file() for address in page.addresses)


def test_a_file_that_the_service_has_is_neither_stored_again_nor_deleted(run, client, tmp_path):
    def stored():
        return [upload.id for upload in client.uploads() if upload.name == "once.csv"]

    (tmp_path / "specs/once.csv").write_bytes(TABLE)
    spec = from_table("@once.csv")
    assert run(spec).returncode == run(spec | {"seed": 7}).returncode == 0
    assert run(spec | {"sed": 7}).returncode == 1
    assert stored() == [saved(tmp_path, "book-1")["spec"]["dataset"]["upload"]]

    (tmp_path / "specs/once.csv").write_bytes(TABLE + b"41,1,b\n")
    assert run(spec).returncode == 0
    assert len(stored()) == 2


def test_specs_go_in_as_many_batches_as_the_limits_ask_for(tmp_path):
    # 24 specs are too many bytes, 12 are too many for a batch, and 6 too many for the queue.
    specs = [QUICK | {"metadata": {"note": "." * 1000}, "seed": seed} for seed in range(24)]
    (tmp_path / "many.json").write_text(json.dumps(specs))
    limits = {"max_body_bytes": 20_000, "max_batch_jobs": 10, "max_queued_jobs": 5}
    with serving(tmp_path / "data", **limits) as service, Client(service.url) as client:
        done = neuroreel("run", "many.json", "--out", "out", cwd=tmp_path, url=service.url)
        assert done.returncode == 0, done.stderr
        assert len(list(client.jobs())) == 24
    jobs = [saved(tmp_path, f"many-{number}") for number in range(1, 25)]
    assert [job["spec"]["seed"] for job in jobs] == list(range(24))
    assert len({job["batch"] for job in jobs}) == 8


def test_a_rerun_repeats_only_what_changed(run, tmp_path):
    (tmp_path / "specs/table.csv").write_bytes(TABLE)
    specs = [QUICK, from_table("@table.csv"), QUICK, QUICK]

    def ids_after(*specs, **options):
        done = run(*specs, **options)
        assert done.returncode == 0, done.stderr
        return [saved(tmp_path, f"book-{line}")["id"] for line in range(1, 5)]

    first = ids_after(*specs)
    assert ids_after(dict(reversed(QUICK.items())), *specs[1:]) == first

    (tmp_path / "specs/table.csv").write_bytes(TABLE + b"41,1,b\n")
    (tmp_path / "out/book-3/recalls.csv").write_text("retouched")
    (tmp_path / "out/book-4/mine.txt").write_text("notes")
    second = ids_after(*specs[:3], QUICK | {"outputs": ["states.npy"]})
    assert [old == new for old, new in zip(first, second, strict=True)] == [True] + [False] * 3
    assert (tmp_path / "out/book-3/recalls.csv").read_text() != "retouched"
    assert (tmp_path / "out/book-3/recalls.yours-1.csv").read_text() == "retouched"
    assert not list((tmp_path / "out/book-2").glob("*yours*"))
    left = {path.name for path in (tmp_path / "out/book-4").glob("[!.]*")}
    assert left == {"job.json", "mine.txt", "states.npy"}

    assert ids_after(QUICK, options=["--force"])[0] != first[0]
    page = Page(tmp_path / "out/index.html")
    assert "book-4/states.npy" in page.addresses
    headings = [text for text in page.text if text.startswith(("book-", "From"))]
    assert headings == ["book-1", "From earlier runs", "book-2", "book-3", "book-4"]


def test_a_spec_that_reads_anothers_result_never_gets_an_old_one(run, tmp_path):
    model = {"upload": "@../out/net/model.json"}
    guess = {"kind": "mlp.predict", "name": "guess", "model": model, "points": [[0, 0]]}

    def run_with(table):
        (tmp_path / "specs/table.csv").write_bytes(table)
        done = run(guess, from_table("@table.csv") | {"name": "net"})
        return done.returncode, saved(tmp_path, "guess")["result"]["labels"], done.stdout

    assert run_with(TABLE)[:2] == (0, ["a"])
    assert run_with(TABLE.replace(b",a\n", b",c\n"))[:2] == (0, ["c"])
    assert run_with(b"x,y,label\n") == (1, ["c"], "1 not run, 1 failed. See out/index.html\n")


def test_a_wrong_field_is_reported_with_its_file_and_line_and_nothing_runs(
    command, client, tmp_path
):
    (tmp_path / "good.json").write_text(json.dumps(QUICK | {"name": "never"}))
    (tmp_path / "bad.json").write_bytes(
        b'\xef\xbb\xbf\r\n{"kind": "mlp.train",\r\n"view": {\r\n"widht": 640}}'
    )
    done = command("run", "good.json", "bad.json", "--out", "out")
    assert done.returncode == 1
    assert done.stderr.startswith("bad.json:4: /view/widht: ")
    assert "never" not in [job.name for job in client.jobs()]


@pytest.mark.parametrize("name", ["index.html", "book-1/job.json"])
def test_a_users_own_file_is_not_overwritten(run, tmp_path, name):
    (tmp_path / "out/book-1").mkdir(parents=True)
    (tmp_path / "out" / name).write_text("{}")
    done = run(QUICK)
    assert done.returncode == 1
    assert "--out" in done.stderr
    assert (tmp_path / "out" / name).read_text() == "{}"


def test_ctrl_c_keeps_what_is_done_and_cancels_the_rest(service, client, tmp_path):
    (tmp_path / "two.json").write_text(json.dumps([QUICK, ENDLESS]))
    arguments = ["run", tmp_path / "two.json", "--out", tmp_path / "out"]
    with Command(*arguments, url=service.url, key="lovelace") as run:
        run.expect("two-1")
        assert run.stop(signal.SIGINT) == 130
        assert "Traceback" not in run.log
        assert "1 succeeded, 1 not run" in run.log
    batch = client.wait_batch(saved(tmp_path, "two-1")["batch"], timeout=30)
    assert (batch.counts["succeeded"], batch.counts["canceled"]) == (1, 1)
    assert "two-1/recalls.csv" in Page(tmp_path / "out/index.html").addresses


def test_ctrl_c_does_not_wait_for_a_service_that_is_away(service, client, tmp_path):
    (tmp_path / "two.json").write_text(json.dumps([QUICK, ENDLESS]))
    arguments = ["run", tmp_path / "two.json", "--out", tmp_path / "out"]
    with relay(service.url) as (url, faults), Command(*arguments, url=url, key="lovelace") as run:
        run.expect("two-1")
        faults += ["bad gateway"] * 30
        assert run.stop(signal.SIGINT) == 130
    client.cancel_batch(saved(tmp_path, "two-1")["batch"])
    assert faults


@pytest.mark.parametrize("with_service", [True, False])
def test_a_terminal_shows_a_progress_bar(service, tmp_path, with_service):
    settings = {"url": service.url, "key": "lovelace"} if with_service else {}
    (tmp_path / "long.json").write_text(json.dumps(ENDLESS | {"name": "[bold]long"}))
    screen, terminal = pty.openpty()
    shown = bytearray()

    def shows_the_stage():
        with suppress(BlockingIOError):
            shown.extend(os.read(screen, 2**16))
        return b"1/1 [bold]long: training" in shown

    os.set_blocking(screen, False)
    with subprocess.Popen(
        [sys.executable, "-m", "neuroreel", "run", "long.json", "--out", "out"],
        cwd=tmp_path,
        env=environment({"TERM": "xterm", "COLUMNS": "100"}, **settings),
        stderr=terminal,
    ) as process:
        try:
            wait_until(shows_the_stage)
        finally:
            process.terminate()
    os.close(screen)
    os.close(terminal)
    assert b"%" in shown


def test_jobs_can_be_listed_shown_canceled_and_downloaded(command, client, tmp_path):
    finished = client.run(QUICK | {"name": "red\x1b[31m\nalert"})
    endless = client.submit(ENDLESS)
    assert command("jobs", "cancel", endless.id).stdout == "canceled\n"

    _, row = command("jobs", "list", "--status", "succeeded", "--limit", 1).stdout.splitlines()
    assert row.split()[:3] == [finished.id, "hopfield.recall", "succeeded"]
    assert "\x1b" not in row
    assert json.loads(command("jobs", "show", finished.id).stdout) == finished.document

    command("jobs", "download", finished.id, "--out", "here")
    assert (tmp_path / "here/recalls.csv").read_bytes() == client.read(finished, "recalls.csv")
    refused = command("jobs", "download", endless.id, "--out", "here")
    assert (refused.returncode, "canceled" in refused.stderr) == (1, True)
