"""The real `neuroreel` command as processes, on loopback.

    with serving(tmp_path, workers=1, api_keys="ada:secret") as service:
        httpx.get(f"{service.url}/readyz")

Keyword arguments are settings: `max_rows=5` becomes `NEUROREEL_MAX_ROWS=5`. `env` holds any other
variables. The caller's own `NEUROREEL_*` variables are never passed on.
"""

import os
import re
import signal
import subprocess
import sys
import time
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from tempfile import NamedTemporaryFile

import httpx
import psutil

# The first start compiles the engines.
START_SECONDS = 300


def wait_until(condition, seconds=60):
    """Return the condition's first true value."""
    deadline = time.monotonic() + seconds
    while not (value := condition()):
        assert time.monotonic() < deadline, f"Still not true after {seconds} s: {condition}"
        time.sleep(0.02)
    return value


def alive(processes):
    def runs(process):
        with suppress(psutil.NoSuchProcess):
            return process.is_running() and process.status() != psutil.STATUS_ZOMBIE

    return [process for process in processes if runs(process)]


@contextmanager
def frozen(processes):
    def each(act):
        for process in processes:
            with suppress(psutil.NoSuchProcess):
                act(process)

    each(psutil.Process.suspend)
    try:
        yield
    finally:
        each(psutil.Process.resume)


def environment(env=None, **settings):
    inherited = {name: value for name, value in os.environ.items() if "NEUROREEL_" not in name}
    chosen = {f"NEUROREEL_{name.upper()}": str(value) for name, value in settings.items()}
    return inherited | (env or {}) | chosen


def neuroreel(*arguments, cwd=None, env=None, **settings):
    """Run a command to its end."""
    return subprocess.run(
        [sys.executable, "-m", "neuroreel", *map(str, arguments)],
        cwd=cwd,
        env=environment(env, **settings),
        capture_output=True,
        text=True,
        timeout=START_SECONDS,
    )


class Command:
    """A running command. Leaving its block kills it and all below it."""

    module = "neuroreel"

    def __init__(self, *arguments, env=None, **settings):
        self._log = NamedTemporaryFile("ab", suffix=".log")  # noqa: SIM115
        self.process = subprocess.Popen(
            [sys.executable, "-m", self.module, *map(str, arguments)],
            env=environment(env, **settings),
            stdin=subprocess.DEVNULL,
            stdout=self._log,
            stderr=self._log,
        )

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.kill()
        if "PYTEST_CURRENT_TEST" in os.environ:
            print(self.log)  # pytest shows it if the test fails.
        self._log.close()

    @property
    def log(self):
        """Standard output and standard error so far."""
        return Path(self._log.name).read_text(errors="replace")

    @property
    def url(self):
        return self.expect(r" at (http://\S+)\n")[1]

    def expect(self, pattern):
        def printed():
            ended = self.process.poll() is not None
            match = re.search(pattern, self.log)
            assert match or not ended, f"The command ended without {pattern!r}:\n{self.log}"
            return match

        return wait_until(printed, START_SECONDS)

    def family(self):
        """The process and all its descendants."""
        if self.process.poll() is None:
            with suppress(psutil.NoSuchProcess):
                process = psutil.Process(self.process.pid)
                return [process, *process.children(recursive=True)]
        return []

    def part(self, name):
        """The latest process that `serve` started for "API" or "worker"."""
        return psutil.Process(
            int(re.findall(rf"Started the {name} as process (\d+)", self.log)[-1])
        )

    def stop(self, number=signal.SIGTERM):
        """Signal the top process alone, and return its exit status."""
        self.process.send_signal(number)
        return self.process.wait(60)

    def kill(self):
        family = self.family()
        for process in family:
            with suppress(psutil.NoSuchProcess):
                process.kill()
        self.process.wait()
        wait_until(lambda: not alive(family))


def wait_for(url, commands=()):
    """Wait until the URL answers 200. None of the commands may end meanwhile."""

    def ready():
        for command in commands:
            assert command.process.poll() is None, command.log
        with suppress(httpx.TransportError):
            return http.get(url).status_code == 200

    with httpx.Client(trust_env=False) as http:
        wait_until(ready, START_SECONDS)


@contextmanager
def serving(data_dir, env=None, **settings):
    """Give a `neuroreel serve` that is ready, with one worker process unless told otherwise."""
    settings = {"data_dir": data_dir, "port": 0, "workers": 1} | settings
    with Command("serve", env=env, **settings) as service:
        service.expect("is ready at")
        yield service


@dataclass(frozen=True)
class Cluster:
    apis: list[Command]
    workers: list[Command]

    @property
    def url(self):
        return self.apis[0].url


@contextmanager
def cluster(data_dir, api_count=1, worker_count=1, env=None, **settings):
    """Give separate `api` and `worker` commands, which nothing restarts.

    With `worker_count=0`, jobs stay queued.
    """
    settings = {"data_dir": data_dir, "port": 0, "workers": 1} | settings
    with ExitStack() as stack:

        def start(part, count):
            return [stack.enter_context(Command(part, env=env, **settings)) for _ in range(count)]

        started = Cluster(start("api", api_count), start("worker", worker_count))
        for api in started.apis:
            wait_for(api.url + ("/readyz" if worker_count else "/healthz"), [api, *started.workers])
        yield started
