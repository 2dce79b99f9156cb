import csv
import io

import numpy as np
import pytest

from neuroreel_engine.errors import InputError
from neuroreel_engine.specs import SPEC
from tests.engine.hopfield.running import (
    SIX_DIGITS,
    job,
    peak_bytes,
    random_patterns,
    recall,
    sweep,
    values,
)


def test_the_default_compares_hebb_with_projection_up_to_half_noise():
    result = sweep()
    shares = {(point.rule, point.value): point.exact_share for point in result.curve}
    assert list(shares) == [(rule, n / 20) for rule in ("hebb", "projection") for n in range(11)]
    assert (shares["hebb", 0], shares["projection", 0.2]) == (0, 1)
    assert shares["projection", 0.5] < 0.2
    assert result.best is None


@pytest.mark.parametrize("update", ["sync", "async"])
@pytest.mark.parametrize(
    ("parameter", "home", "tried"),
    [
        ("threshold", "dynamics", [60, 40]),
        ("temperature", "dynamics", [0, 0.2]),
        ("noise", "cues", [0.4]),
    ],
)
def test_each_point_equals_a_recall_with_that_setting(parameter, home, tried, update):
    fields = {"patterns": SIX_DIGITS, "rule": "centered_hebb", "seed": 3}
    over = {"parameter": parameter, "values": tried}
    curve = sweep(**fields, dynamics={"update": update}, over=over, trials=4).curve
    for point, value in zip(curve, tried, strict=True):
        settings = {"cues": {"per_pattern": 4}, "dynamics": {"update": update}}
        settings[home][parameter] = value
        runs = recall(**fields, **settings).recalls
        by_trial = np.reshape([run.wrong_units for run in runs], (4, 6)).mean(axis=1) / 784
        assert point.value == value
        assert (point.wrong_share, point.wrong_spread) == pytest.approx(
            (by_trial.mean(), by_trial.std())
        )


@pytest.mark.parametrize("cues", [{"hide": "left"}, {"random": 2}, values([[1] * 25])])
def test_any_cues_can_be_swept_and_drawn(cues):
    over = {"parameter": "threshold", "values": [0, 100]}
    made = job("sweep", patterns={"name": "letters"}, cues=cues, over=over, outputs=["sweep.gif"])
    assert [point.exact_share for point in made.result.curve if point.value] == [0, 0]
    assert made.artifacts["sweep.gif"].startswith(b"GIF")


def test_the_best_of_equally_good_thresholds_is_the_middle_one():
    over = {"parameter": "threshold", "values": [0.1, 5, -0.1, 0, -5]}
    assert sweep(rule="auto", over=over).best == {"projection": 0}


@pytest.mark.parametrize(
    ("bounds", "expected"),
    [
        ((0, 0.3, 0.1), [0, 0.1, 0.2]),
        ((0, 0.35, 0.1), [0, 0.1, 0.2, 0.3]),
        ((1, 0, -0.5), [1, 0.5]),
    ],
)
def test_a_range_is_counted_in_decimals_and_leaves_out_its_stop(bounds, expected):
    over = dict(zip(("start", "stop", "step"), bounds, strict=True))
    assert [point.value for point in sweep(rule="hebb", over=over, trials=1).curve] == expected


def test_load_alone_is_a_whole_spec():
    spec = SPEC.validate_python({"kind": "hopfield.sweep", "over": {"parameter": "load"}})
    assert (spec.patterns.name, spec.over.extremes()) == ("random", (0.02, 0.3))


def test_a_replaced_setting_and_a_best_at_the_edge_are_noted():
    over = {"parameter": "threshold", "values": [0, 10, 20]}
    notes = sweep(
        patterns=SIX_DIGITS, rule="centered_hebb", dynamics={"threshold": 7}, over=over
    ).notes
    assert "threshold of 7" in notes[0]
    assert "edge of the range, 20" in notes[-1]


def test_the_table_equals_the_curve():
    made = job("sweep", outputs=["sweep.csv"])
    rows = csv.DictReader(io.StringIO(made.artifacts["sweep.csv"].decode("utf-8-sig")))
    for row, point in zip(rows, made.result.curve, strict=True):
        read = {name: cell if name == "rule" else float(cell) for name, cell in row.items()}
        assert read == pytest.approx(point.model_dump(exclude_none=True))


def test_a_sweep_takes_no_more_memory_than_it_was_reckoned_to():
    fields = {"patterns": random_patterns(6, 2**16), "over": {"values": [0.1, 0.2]}}
    with pytest.raises(InputError, match="working memory"):
        sweep(**fields, limits={"max_job_bytes": peak_bytes(sweep, **fields)})
