"""Parts of a job that run side by side."""

import threading

import pytest

from neuroreel_engine.hopfield import threads
from tests.engine.hopfield.running import job, random_patterns


@pytest.mark.parametrize(
    "fields",
    [
        {"patterns": random_patterns(100, 1024), "over": {"parameter": "noise", "values": [0.35]}},
        {"patterns": {"name": "photos", "shape": [16, 16]}, "over": {"parameter": "beta"}},
    ],
)
def test_the_number_of_threads_changes_no_byte(monkeypatch, fields):
    made = job("sweep", outputs=["sweep.csv"], **fields)
    monkeypatch.setattr(threads, "THREADS", 1)
    assert made == job("sweep", outputs=["sweep.csv"], **fields)


def endless(part, progress):
    while part:
        progress(0.5)
    raise ValueError("a part failed")


def test_the_callers_progress_stops_every_part():
    def stop(done):
        assert threading.current_thread() is threading.main_thread()
        if done:
            raise TimeoutError

    with pytest.raises(TimeoutError):
        threads.side_by_side(endless, [1, 1, 1], stop)


def test_a_failed_part_stops_the_others():
    with pytest.raises(ValueError, match="a part failed"):
        threads.side_by_side(endless, [1, 0, 1], lambda done: None)
