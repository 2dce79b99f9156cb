"""Cues, outcomes, reports and tables."""

import csv
import io
import json

import numpy as np
import pytest
from PIL import Image

from neuroreel_engine.errors import InputError
from neuroreel_engine.hopfield.patterns import PatternSet
from neuroreel_engine.jobs.hopfield.sources import make_cues
from neuroreel_engine.specs.hopfield.cues import HiddenCues, NoisyCues
from tests.engine.hopfield.running import (
    SIX_DIGITS,
    job,
    peak_bytes,
    random_patterns,
    recall,
    run,
    stored,
    train,
    values,
)


def png(on, dark_marks=True):
    Image.fromarray(np.uint8(255) * (on != dark_marks)).save(file := io.BytesIO(), "png")
    return file.getvalue()


def table(data):
    return list(csv.DictReader(io.StringIO(data.decode("utf-8-sig"))))


def cues_of(source, patterns):
    return make_cues(source, patterns, np.random.default_rng(0)).states


@pytest.mark.parametrize(
    ("side", "hidden"),
    [("top", np.s_[:2]), ("bottom", np.s_[3:]), ("left", np.s_[:, :3]), ("right", np.s_[:, 4:])],
)
def test_a_hidden_half_is_zero_and_the_middle_line_is_kept(side, hidden):
    expected = np.ones((5, 7))
    expected[hidden] = 0
    patterns = PatternSet.numbered(np.ones((1, 35), np.int8), (5, 7))
    assert np.array_equal(cues_of(HiddenCues(hide=side), patterns).reshape(5, 7), expected)


def test_a_single_row_has_no_bottom_half():
    with pytest.raises(InputError, match="no bottom half"):
        recall(patterns=values([[1, 0, 1]]), cues={"hide": "bottom"})


@pytest.mark.parametrize("noise", [0, 0.3, 1])
def test_noise_is_the_chance_of_a_flip(noise):
    cues = cues_of(NoisyCues(noise=noise), PatternSet.numbered(np.ones((3, 100_000), np.int8)))
    assert (cues < 0).mean() == pytest.approx(noise, rel=0.01)


@pytest.mark.parametrize("dark_marks", [True, False])
@pytest.mark.parametrize("invert", [True, False])
def test_an_uploaded_cue_is_never_read_as_its_own_negative(dark_marks, invert):
    digits = stored(patterns=SIX_DIGITS) > 0
    noisy = digits ^ (np.random.default_rng(0).random(digits.shape) < 0.15)
    noisy[:, [0, -1], :] = noisy[:, :, [0, -1]] = True  # a border that misleads
    files = {f"p{index}": png(digit) for index, digit in enumerate(digits)}
    cues = {f"c{index}": png(cue, dark_marks) for index, cue in enumerate(noisy)}
    result = recall(
        patterns={"uploads": list(files), "invert": invert},
        cues={"uploads": list(cues)},
        files=files | cues,
    )
    assert [(run.outcome, run.nearest) for run in result.recalls] == [
        ("exact", i) for i in range(6)
    ]


def test_an_uploaded_cue_is_fitted_to_the_memorys_shape():
    three = np.kron(stored(patterns=SIX_DIGITS)[3, :, 3:-3] > 0, np.ones((9, 9), bool))
    (run,) = recall(patterns=SIX_DIGITS, cues={"uploads": ["c"]}, files={"c": png(three)}).recalls
    assert (run.outcome, run.nearest, run.source) == ("exact", 3, None)


@pytest.mark.parametrize("margins", [((0, 0), (16, 16)), ((30, 30), (0, 0))])
def test_a_cue_with_more_paper_beside_it_is_cropped_and_not_shrunk(margins):
    letters = {"text": "ABCDE", "shape": [64, 64]}
    files = {"c": png(np.pad(stored(patterns=letters)[2] > 0, margins))}
    (run,) = recall(patterns=letters, cues={"uploads": ["c"]}, files=files).recalls
    assert (run.outcome, run.nearest, run.steps) == ("exact", 2, 0)


def test_full_noise_gives_the_inverse():
    result = recall(rule="hebb", cues={"noise": 1})
    assert [(run.outcome, run.nearest, run.wrong_units) for run in result.recalls] == [
        ("inverse", index, 25) for index in range(3)
    ]


def test_settling_on_the_wrong_pattern_is_not_exact():
    (first, second) = recall(
        patterns=values([[1, 1, 1, 0], [0, 0, 0, 1]]), rule="exponential", cues={"noise": 1}
    ).recalls
    assert (first.outcome, first.source, first.nearest, first.wrong_units) == (
        "other_pattern",
        0,
        1,
        4,
    )
    assert second.nearest == 0


def test_a_repeated_pattern_is_recalled_as_itself():
    result = recall(patterns=values([[1, 0, 1, 1]] * 2), cues={"noise": 0})
    assert [(run.outcome, run.nearest) for run in result.recalls] == [("exact", 0), ("exact", 1)]


def test_a_run_cut_short_says_so_but_one_that_just_arrived_does_not():
    slow = {"patterns": SIX_DIGITS, "rule": "centered_hebb", "cues": {"random": 1}}
    (whole,) = recall(**slow, dynamics={"threshold": 30}).recalls
    (arrived,) = recall(**slow, dynamics={"threshold": 30, "max_steps": whole.steps}).recalls
    stopped = recall(**slow, dynamics={"threshold": 30, "max_steps": whole.steps - 1})
    assert arrived == whole
    assert whole.outcome == "spurious"
    assert (stopped.recalls[0].outcome, stopped.recalls[0].energy) == (
        "step_limit",
        whole.energy[:-1],
    )
    assert "max_steps" in stopped.notes[0]


def test_a_run_above_temperature_0_takes_every_step_and_its_last_state_is_judged():
    result = recall(dynamics={"temperature": 0.01, "max_steps": 7})
    assert [(run.outcome, run.steps, len(run.energy)) for run in result.recalls] == [
        ("exact", 7, 8)
    ] * 3


def test_storing_names_unstable_and_alike_patterns_and_a_better_rule():
    digits = stored(patterns=SIX_DIGITS).reshape(6, -1)
    twin = digits[2].copy()
    twin[:3] *= -1
    result = train(patterns=values([*digits, twin]), rule="hebb")
    assert (result.count, result.units, result.shape, result.stable) == (7, 784, (28, 28), 0)
    assert result.unstable == tuple(range(7))
    assert [(pair.patterns, pair.differing_units) for pair in result.alike] == [((2, 6), 3)]
    assert result.better_rule == "projection"
    assert "overlap by" in result.notes[0]


def test_a_failed_recall_says_why_and_a_good_one_says_nothing():
    assert "past Hebb's capacity" in " ".join(
        recall(patterns=random_patterns(80, 200), rule="hebb").notes
    )
    assert recall().notes == train().notes == ()


def test_a_few_failed_cues_do_not_set_off_a_check_of_every_pattern():
    stages, fields = set(), {"patterns": random_patterns(20_000, 64), "rule": "hebb"}
    spec = {"kind": "hopfield.recall", "cues": {"random": 1}, "outputs": []} | fields
    notes = run(spec, progress=lambda stage, done: stages.add(stage)).result.notes
    assert "checking" not in stages
    assert [note[:11] for note in notes] == ["1 of 1 cue "]


def test_checking_many_patterns_reports_progress():
    stages = []
    spec = {"kind": "hopfield.train", "patterns": random_patterns(2000, 64), "outputs": []}
    run(spec, progress=lambda stage, done: stages.append(stage))
    assert stages.count("checking") > 10


def test_the_table_holds_every_cue_and_agrees_with_the_result():
    made = job(
        "recall", rule="hebb", cues={"noise": 0.3, "per_pattern": 50}, outputs=["recalls.csv"]
    )
    rows = table(made.artifacts["recalls.csv"])
    assert len(rows) == 150
    assert sum(row["outcome"] == "exact" for row in rows) == made.result.exact
    for row, listed in zip(rows, made.result.recalls, strict=False):
        assert (row["outcome"], row["label"]) == (listed.outcome, "ABC"[listed.source])
        assert tuple(json.loads(row["energy"])) == listed.energy
        assert float(row["last_energy"]) == pytest.approx(listed.energy[-1])


def test_a_label_in_the_table_is_not_a_formula():
    made = job("recall", patterns={"text": "=@"}, outputs=["recalls.csv"])
    assert [row["label"] for row in table(made.artifacts["recalls.csv"])] == ["'=", "'@"]


def test_the_seed_alone_decides_the_cues():
    def first_energies(**fields):
        return [run.energy[0] for run in recall(patterns=SIX_DIGITS, **fields).recalls]

    assert first_energies() == first_energies(dynamics={"update": "async", "temperature": 1})
    assert first_energies() != first_energies(seed=1)


@pytest.mark.parametrize("kind", ["train", "recall", "sweep"])
def test_progress_only_rises(kind):
    seen = []
    run({"kind": f"hopfield.{kind}"}, progress=lambda stage, done: seen.append(done))
    assert len(seen) > 3
    assert (np.diff([0, *seen, 1]) > -1e-9).all()


@pytest.mark.parametrize(
    "fields",
    [
        {"patterns": random_patterns(20, 512 * 512), "dynamics": {"update": "async"}},
        {"patterns": random_patterns(300, 2000), "rule": "storkey"},
        {"patterns": random_patterns(1500, 300), "rule": "dense"},
        {"patterns": {"text": "".join(map(chr, range(0x3041, 0x3097))), "shape": [1024, 4]}},
    ],
)
def test_a_job_takes_no_more_memory_than_it_was_reckoned_to(fields):
    peak = peak_bytes(recall, **fields)
    assert peak < 400e6
    with pytest.raises(InputError, match="working memory"):
        recall(**fields, limits={"max_job_bytes": peak})
