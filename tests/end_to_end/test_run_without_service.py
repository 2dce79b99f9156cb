"""`neuroreel run` without `--url`."""

import json
import os
import re
import signal
import socket
import subprocess
import sys
import time
from contextlib import suppress

import pytest
from PIL import Image

from tests.client.specs import ANIMATED, ENDLESS, QUICK, TABLE, from_table
from tests.service import Command, alive, neuroreel, serving, wait_until


def write(folder, *specs):
    """Return the arguments that run these specs."""
    (folder / "book.jsonl").write_text("\n".join(map(json.dumps, specs)))
    return "run", folder / "book.jsonl", "--out", folder / "out"


def saved(folder, name):
    return json.loads((folder / "out" / name / "job.json").read_text())


@pytest.fixture
def temporary(tmp_path):
    (tmp_path / "tmp").mkdir()
    return tmp_path / "tmp"


def test_a_run_makes_a_gif_alone_whatever_deployment_the_environment_names(tmp_path, temporary):
    (tmp_path / "letters.json").write_text(json.dumps(ANIMATED))
    with socket.create_server(("127.0.0.1", 0)) as deployment:
        port = deployment.getsockname()[1]
        done = neuroreel(
            *("run", "letters.json", "--out", "out"),
            cwd=tmp_path,
            env={
                "TMPDIR": str(temporary),
                "HTTP_PROXY": f"http://127.0.0.1:{port}",
                "NO_PROXY": "",
            },
            database_url=f"postgresql://me@127.0.0.1:{port}/live",
            broker_url=f"redis://127.0.0.1:{port}",
            storage_url=(tmp_path / "live").as_uri(),
            data_dir=tmp_path / "live",
            api_keys="ada:lovelace",
            port=port,
        )
        deployment.setblocking(False)
        with pytest.raises(BlockingIOError):
            deployment.accept()

    assert done.returncode == 0, done.stderr
    with Image.open(tmp_path / "out/letters/recall.gif") as gif:
        assert gif.n_frames > 1
    assert not (tmp_path / "live").exists()
    assert not list(temporary.iterdir())


def test_the_files_are_those_of_a_run_with_a_service(tmp_path):
    def run(folder, **settings):
        folder.mkdir()
        (folder / "rows.csv").write_bytes(TABLE)
        (folder / "empty.csv").write_text("x,y,label\n")
        points = [[row, row % 7] for row in range(3000)]
        predict = {"kind": "mlp.predict", "model": {"upload": "@out/book-2/model.json"}}
        train = from_table("") | {"dataset": {"upload": "@rows.csv", "features": ["x", "y"]}}
        specs = predict | {"points": points}, train, from_table("@empty.csv")
        assert neuroreel(*write(folder, *specs, ANIMATED), **settings).returncode == 1
        return {path.relative_to(folder): content(path) for path in folder.glob("out/*/*")}

    def content(path):
        if path.name != "job.json":
            return path.read_bytes()
        job = json.loads(path.read_text())
        job |= dict.fromkeys(["id", "batch"])
        job |= {name: job[name][-1] for name in ("created_at", "started_at", "completed_at")}
        job["artifacts"] = [each | {"url": bool(each["url"])} for each in job["artifacts"]]
        if job["error"]:
            job["progress"] = list(job["progress"])
        return re.sub(r"upload_[0-9a-f]+", "", json.dumps(job))

    with serving(tmp_path / "data") as service:
        expected = run(tmp_path / "there", url=service.url)
    assert len(expected) == 11
    assert run(tmp_path / "here") == expected


@pytest.mark.parametrize(
    ("spec", "settings", "message"),
    [
        ({"kind": "mlp.train", "view": {"widht": 640}}, {}, "/view/widht: There is no field"),
        ({"kind": "mlp.train"}, {"max_rows": 10}, "NEUROREEL_MAX_ROWS"),
        (from_table("@book.jsonl"), {"max_upload_bytes": 10}, "NEUROREEL_MAX_UPLOAD_BYTES"),
        ({"kind": "mlp.render", "model": "job_1"}, {}, 'There is no job "job_1"'),
    ],
)
def test_a_wrong_spec_ends_the_run_before_any_job_starts(tmp_path, spec, settings, message):
    done = neuroreel(*write(tmp_path, QUICK, spec), **settings)
    assert done.returncode == 1
    assert done.stderr.startswith(f"{tmp_path}/book.jsonl:2: ")
    assert message in done.stderr
    assert not list((tmp_path / "out").iterdir())


def test_a_job_that_runs_out_of_time_fails_alone(tmp_path):
    done = neuroreel(*write(tmp_path, ENDLESS, QUICK), workers=1, max_job_seconds=3)
    assert "1 failed, 1 succeeded" in done.stdout
    assert saved(tmp_path, "book-1")["error"]["type"].endswith(":time-limit")


def test_the_time_limit_ends_a_library_call_and_does_not_count_compiling():
    script = """
import ctypes, time, numba
from numba.extending import overload
from neuroreel.cli.running.time_limit import time_limit

def slow_to_compile(): ...
overload(slow_to_compile)(lambda: time.sleep(1) or (lambda: 1))
kernel = numba.njit(lambda: slow_to_compile())
with time_limit(0.5):
    print(kernel(), flush=True)
    ctypes.PyDLL(None).sleep(600)
"""
    done = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True)
    assert (done.stdout, done.returncode) == ("1\n", -signal.SIGALRM), done.stderr


def test_a_job_whose_process_keeps_dying_fails_alone(tmp_path):
    with Command(*write(tmp_path, ENDLESS, QUICK), workers=2) as run:
        run.expect("book-2")
        while run.process.poll() is None:
            for child in alive(run.family()[1:]):
                with suppress(ProcessLookupError):
                    os.kill(child.pid, signal.SIGKILL)
            time.sleep(0.05)
        assert "1 failed, 1 succeeded" in run.log
    lost = saved(tmp_path, "book-1")
    assert (lost["attempts"], lost["error"]["type"]) == (3, "urn:neuroreel:failure:worker-lost")


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGHUP, signal.SIGKILL], ids=str)
def test_a_stopped_run_keeps_what_ended_and_leaves_no_process(tmp_path, temporary, number):
    arguments = write(tmp_path, ENDLESS, QUICK)
    with Command(*arguments, env={"TMPDIR": str(temporary)}, workers=2) as run:
        run.expect("book-2")
        family = run.family()
        assert run.stop(number) == (-number if number == signal.SIGKILL else 130)
        wait_until(lambda: not alive(family), seconds=10)
        assert "Traceback" not in run.log
    assert len(family) == 3
    assert (tmp_path / "out/book-2/recalls.csv").exists()
    assert not list(temporary.iterdir())
