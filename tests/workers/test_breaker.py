from contextlib import ExitStack

import pytest

from neuroreel_workers import breaker
from neuroreel_workers.errors import Unavailable


def test_after_a_hang_only_trial_calls_go_through_until_one_succeeds(monkeypatch):
    guard = breaker.Breaker().guard

    def calls_let_in():
        with ExitStack() as stack:
            for count in range(10):
                try:
                    stack.enter_context(guard())
                except Unavailable:
                    return count
        return 10

    def fail():
        with pytest.raises(Unavailable), guard():
            raise Unavailable("No answer.")

    monkeypatch.setattr(breaker, "HUNG_SECONDS", 3600)
    fail()
    assert calls_let_in() == 10
    monkeypatch.setattr(breaker, "HUNG_SECONDS", -1)
    fail()
    assert calls_let_in() == breaker.TRIAL_CALLS
    assert calls_let_in() == 10
