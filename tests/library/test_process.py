"""`neuroreel.run` needs no service and no Unix, and leaves the caller's process as it was."""

import signal
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor

import matplotlib
import numpy as np
from threadpoolctl import threadpool_info, threadpool_limits

import neuroreel
from tests.client.specs import ENDLESS
from tests.library.cases import PICTURES, TABLE, TRAIN
from tests.service import environment

SERVICE = "neuroreel_api neuroreel_workers neuroreel.cli fastapi starlette uvicorn celery kombu"
SERVICE += " billiard sqlalchemy alembic psycopg redis boto3 httpx typer"
UNIX = "fcntl grp pty pwd resource syslog termios tty uvloop"

JOBS = f"""
import neuroreel
from pathlib import Path

outputs = ["warp.gif", "stages.svg", "loss.pdf"]
table = {{"upload": Path({str(TABLE)!r})}}
neuroreel.run({{"kind": "mlp.train", "dataset": table, "outputs": outputs}}).save("out")
pictures = {{"uploads": [Path({str(PICTURES[0])!r})]}}
neuroreel.run({{"kind": "hopfield.recall", "patterns": pictures}}).save("out")
"""


def python(script, folder):
    subprocess.run([sys.executable, "-c", script], cwd=folder, env=environment(), check=True)


def test_jobs_run_with_the_service_and_unix_modules_missing(tmp_path):
    # Importing a name that is None in `sys.modules` raises ImportError.
    block = f"import sys; sys.modules.update(dict.fromkeys({f'{SERVICE} {UNIX}'.split()}))"
    python(block + JOBS, tmp_path)
    assert {"warp.gif", "recall.gif"} <= {path.name for path in (tmp_path / "out").iterdir()}


def test_the_first_run_changes_no_setting_of_the_process(tmp_path):
    before = """
import gc, logging, os, signal
import matplotlib, numba, numpy, scipy.linalg, threadpoolctl
from PIL import Image

def settings():
    return [
        dict(os.environ), gc.isenabled(), gc.get_freeze_count(), gc.get_threshold(),
        {pool["filepath"]: pool["num_threads"] for pool in threadpoolctl.threadpool_info()
         if pool["user_api"] == "blas"},
        dict(dict.items(matplotlib.rcParams)), numba.config.CACHE_DIR, numpy.geterr(),
        numpy.random.get_state()[1].tolist(), Image.MAX_IMAGE_PIXELS,
        signal.getsignal(signal.SIGINT), list(logging.root.handlers),
    ]

threadpoolctl.threadpool_limits(3)
matplotlib.rcParams["svg.fonttype"] = "none"
before = settings()
"""
    python(before + JOBS + "for old, new in zip(before, settings()): assert old == new", tmp_path)


def test_the_callers_settings_change_no_byte():
    spec = TRAIN | {"outputs": ["stages.png", "loss.svg"]}
    expected = neuroreel.run(spec).artifacts
    style = {"svg.fonttype": "none", "savefig.bbox": "tight", "path.sketch": (1, 100, 2)}
    with matplotlib.rc_context(style), np.errstate(all="raise"):
        assert neuroreel.run(spec).artifacts == expected


def blas_threads():
    return {pool["num_threads"] for pool in threadpool_info() if pool["user_api"] == "blas"}


def test_runs_on_several_threads_each_have_one_blas_thread_and_put_the_rest_back():
    neuroreel.run(TRAIN)
    seen = set()

    def run(seed):
        return neuroreel.run(TRAIN | {"seed": seed}, lambda *_: seen.update(blas_threads()))

    with threadpool_limits(3), ThreadPoolExecutor(4) as pool:
        list(pool.map(run, range(8)))
        assert (seen, blas_threads()) == ({1}, {3})


def test_ctrl_c_stops_a_job_and_the_next_one_runs():
    script = f"""
import neuroreel, signal
signal.signal(signal.SIGINT, signal.default_int_handler)

def announce(phase, done):
    if done > 0:
        print("training", flush=True)

try:
    neuroreel.run({ENDLESS!r}, announce)
except KeyboardInterrupt:
    print(neuroreel.run({{"kind": "hopfield.train", "outputs": []}}))
"""
    command = [sys.executable, "-c", script]
    with subprocess.Popen(command, env=environment(), stdout=subprocess.PIPE, text=True) as child:
        try:
            child.stdout.readline()
            time.sleep(0.01)  # So that the signal arrives during compiled code.
            child.send_signal(signal.SIGINT)
            output, _ = child.communicate(timeout=120)
        finally:
            child.kill()
    assert output.endswith("Run(kind='hopfield.train', artifacts=['memory.npz'])\n")
