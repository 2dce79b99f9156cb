"""The textbooks' experiments: overlap, retrieval, masks, damage, maps and the landscape."""

import csv
import io
import json
from base64 import b64decode
from dataclasses import replace

import numpy as np
import pytest

from neuroreel_engine.errors import InputError
from neuroreel_engine.hopfield import landscape, lockstep
from neuroreel_engine.hopfield.cues import noisy_cues
from neuroreel_engine.hopfield.dynamics import Conditions, Dynamics, random_keys
from neuroreel_engine.hopfield.memory import store
from neuroreel_engine.hopfield.patterns import PatternSet
from neuroreel_engine.hopfield.settling import settle
from tests.engine.hopfield.running import (
    SIX_DIGITS,
    WEIGHTED,
    frames,
    job,
    last_states,
    peak_bytes,
    random_patterns,
    recall,
    stored,
    sweep,
    train,
    values,
)

LETTERS = stored().reshape(3, 25).astype(int)


def weights(**fields):
    return np.load(
        io.BytesIO(job("train", outputs=["weights.npy"], **fields).artifacts["weights.npy"])
    )


def cue_overlaps(**cues):
    return [run.overlap[0] for run in recall(cues=cues).recalls]


@pytest.mark.parametrize("sources", [{}, {"sources": [2]}])
def test_the_overlap_is_that_of_each_steps_state(sources):
    patterns = random_patterns(30, 300)
    pattern = stored(patterns=patterns).reshape(30, -1)[2].astype(int)
    cue = pattern * np.where(np.arange(300) < 70, -1, 1)
    fields = {"patterns": patterns, "rule": "hebb", "cues": values([cue]) | sources}
    made = job("recall", outputs=["recalls.csv"], **fields)
    (run,) = made.result.recalls
    steps = range(1, run.steps + 1)
    states = [cue, *(last_states(**fields, dynamics={"max_steps": n})[0] for n in steps)]
    assert run.steps > 1
    assert run.overlap == pytest.approx(states @ pattern / 300)
    (row,) = csv.DictReader(io.StringIO(made.artifacts["recalls.csv"].decode("utf-8-sig")))
    assert row["overlap"] == str(list(run.overlap))
    assert float(row["last_overlap"]) == run.overlap[-1]


def test_a_result_says_which_pattern_came_back_and_which_should_have():
    wrong, right = recall(cues=values(LETTERS[[2, 0]]) | {"sources": [1, 0]}).recalls
    assert (wrong.outcome, wrong.nearest_label, wrong.source_label) == ("other_pattern", "C", "B")
    assert (right.outcome, right.overlap) == ("exact", (1,))
    unknown = recall(cues=values(LETTERS[[2]]))
    assert (unknown.recalls[0].nearest_label, unknown.recalls[0].source_label) == ("C", None)
    assert "no known source" in unknown.notes[0]


def test_retrieved_is_within_a_tenth_of_the_way_to_the_nearest_other():
    patterns = random_patterns(60, 400)
    result = recall(patterns=patterns, rule="hebb", dynamics={"update": "async"})
    rows = np.r_[stored(patterns=patterns).reshape(60, -1), [[1] * 400, [-1] * 400]]
    for run in result.recalls:
        reach = np.sort((rows != rows[run.source]).sum(axis=1))[1] / 10
        assert (run.outcome == "retrieved") == (0 < run.wrong_units <= reach)
    assert result.exact < result.retrieved < 60


def test_a_mixture_names_its_parents():
    patterns = random_patterns(5, 1000)
    a, _, b, c, _ = stored(patterns=patterns).reshape(5, -1).astype(int)
    (run,) = recall(patterns=patterns, rule="hebb", cues=values([np.sign(a - b + c)])).recalls
    assert [(parent.pattern, parent.sign) for parent in run.parents] == [(0, 1), (2, -1), (3, 1)]


def test_flips_are_exact_and_spare_the_hidden_units():
    assert cue_overlaps(flips=4, per_pattern=9) == pytest.approx([17 / 25] * 27)
    assert cue_overlaps(flips=4, hide="top") == pytest.approx([7 / 25] * 3)
    assert cue_overlaps(noise=1, hide="top", first_patterns=2) == pytest.approx([-15 / 25] * 2)
    with pytest.raises(InputError, match="only 15 units"):
        cue_overlaps(flips=16, hide="top")


def test_a_mask_hides_the_same_units_as_nulls_do():
    mask = np.tri(5, dtype=int)
    nulls = values(np.where(mask.ravel(), None, LETTERS)) | {"sources": [0, 1, 2]}
    for rows in (mask, mask.reshape(1, 25), np.tile(mask.ravel(), (3, 1))):
        assert recall(cues={"hide": {"mask": rows.tolist()}}) == recall(cues=nulls)
    assert cue_overlaps(**nulls) == pytest.approx([10 / 25] * 3)
    with pytest.raises(InputError, match="The mask is 2 × 5"):
        recall(cues={"hide": {"mask": mask[:2].tolist()}})


def test_the_patterns_file_holds_each_pattern_as_a_picture():
    listing = json.loads(job("train", outputs=["patterns.json"]).artifacts["patterns.json"])
    pictures = [frames(b64decode(url.partition(",")[2]))[0][0] for url in listing["pictures"]]
    assert (listing["shape"], listing["labels"]) == ([5, 5], ["A", "B", "C"])
    assert np.array_equal(np.array(pictures)[..., 0] == 255, stored() > 0)


def test_the_weights_file_holds_w():
    np.testing.assert_allclose(weights(rule="hebb"), LETTERS.T @ LETTERS / 3 - np.eye(25))
    assert weights(patterns=random_patterns(10, 20)).shape == (20, 20)


@pytest.mark.parametrize("rule", WEIGHTED)
def test_damage_cuts_that_share_of_the_weights_in_pairs(rule):
    whole = store(PatternSet.numbered(LETTERS.astype(np.int8)), rule)
    whole = replace(whole, energy=replace(whole.energy, divisor=1))
    cut = whole.damaged(0.4, np.random.default_rng(0)).weights()
    changed = cut != whole.weights()
    assert np.array_equal(changed, changed.T)
    assert not cut[changed].any()
    assert changed.sum() == pytest.approx(0.4 * np.count_nonzero(whole.weights()), rel=0.1)


def test_a_memory_survives_much_damage_but_not_all():
    fields = {"patterns": random_patterns(5, 400), "rule": "hebb"}
    curve = sweep(**fields, over={"parameter": "damage", "values": [0.5, 0.99]}).curve
    assert [point.retrieved_share for point in curve] == [1, 0]
    assert recall(**fields, dynamics={"damage": 1}).outcomes == {"blank": 5}


@pytest.mark.parametrize(
    ("task", "fields"),
    [(recall, {"dynamics": {"damage": 0.5}}), (train, {"outputs": ["weights.npy"]})],
)
def test_full_weights_take_no_more_memory_than_they_were_reckoned_to(task, fields):
    fields |= {"patterns": random_patterns(3, 2500)}
    with pytest.raises(InputError, match="working memory"):
        task(**fields, limits={"max_job_bytes": peak_bytes(task, **fields)})


@pytest.mark.parametrize("rule", ["dense", "exponential"])
def test_the_votes_of_many_patterns_take_no_more_memory_than_they_were_reckoned_to(rule):
    fields = {"patterns": random_patterns(33_000, 9), "rule": rule, "dynamics": {"max_steps": 1}}
    fields["cues"] = {"random": 500}
    with pytest.raises(InputError, match="working memory"):
        recall(**fields, limits={"max_job_bytes": peak_bytes(recall, **fields)})


def test_each_line_of_a_map_is_a_sweep_over_one_parameter():
    fields = {"patterns": SIX_DIGITS, "over": {"values": [0.4, 0.1]}, "trials": 2}
    both = sweep(**fields, and_over={"parameter": "threshold", "values": [0.3, 0]})
    assert (both.and_parameter, both.best) == ("threshold", None)
    for level in (0.3, 0):
        line = [
            p.model_copy(update={"and_value": None}) for p in both.curve if p.and_value == level
        ]
        assert line == list(sweep(**fields, dynamics={"threshold": level}).curve)


def test_a_map_has_a_limit_on_its_points():
    with pytest.raises(InputError, match="154 pairs of values"):
        sweep(and_over={"parameter": "temperature"}, limits={"max_sweep_points": 153})


def test_the_phase_diagram_retrieves_inside_the_boundary_alone():
    curve = sweep(
        patterns={"name": "random", "units": 1000},
        rule="hebb",
        dynamics={"update": "async", "max_steps": 40},
        over={"parameter": "load", "values": [0.02, 0.08, 0.22]},
        and_over={"parameter": "temperature", "values": [0.1, 0.55, 1.1]},
        trials=2,
    ).curve
    shares = [point.retrieved_share for point in curve]
    assert shares == pytest.approx([1, 1, 0, 1, 0, 0, 0, 0, 0], abs=0.3)


def test_runs_side_by_side_end_as_runs_one_at_a_time_do():
    rng = np.random.default_rng(0)
    memory = store(PatternSet.numbered(rng.choice(np.int8([-1, 1]), (23, 301))), "hebb")
    cues = noisy_cues(memory.patterns, 0.2, 3, rng, hidden=np.arange(301) < 40)
    conditions = Conditions.of(Dynamics("async", 7, temperature=1), random_keys(69, 0))
    conditions = replace(conditions, temperatures=rng.uniform(0.01, 1.5, 69))
    assert lockstep.suits(memory, conditions)
    together, alone = (settle(memory, cues, conditions, curves=each) for each in (False, True))
    assert np.array_equal(together.states, alone.states)
    assert np.array_equal(together.results, alone.results)


def test_fields_too_large_for_16_bits_are_not_run_side_by_side():
    patterns = values([[1, -1] * 150] * 120)  # each field is 120 × 299
    over = {"parameter": "temperature", "values": [0.1]}
    dynamics = {"update": "async", "max_steps": 2}
    result = sweep(patterns=patterns, rule="hebb", over=over, dynamics=dynamics, trials=1)
    assert result.curve[0].overlap == 1


def test_a_stored_memory_is_swept_across_rules():
    file = job("train", patterns=SIX_DIGITS, rule="dense", power=7).artifacts["memory.npz"]
    rules = ["dense", "storkey"]
    from_file = sweep(memory={"upload": "m"}, files={"m": file}, rule=rules)
    assert from_file == sweep(patterns=SIX_DIGITS, rule=rules, power=7)


def test_labels_are_cut_to_the_limit():
    np.savez(file := io.BytesIO(), version=1, rule="hebb", patterns=[np.eye(4)], labels=["x" * 999])
    fields = {"memory": {"upload": "m"}, "files": {"m": file.getvalue()}}
    assert recall(**fields).recalls[0].source_label == "x" * 200
    assert recall(**fields, limits={"max_name_length": 9}).recalls[0].source_label == "x" * 9


@pytest.mark.parametrize(
    ("rule", "update", "count"),
    [("hebb", "async", 5), ("storkey", "sync", 2), ("dense", "sync", 8)],
)
def test_each_place_in_the_landscape_has_what_a_recall_from_its_state_gives(rule, update, count):
    patterns = random_patterns(count, 64)
    memory = store(PatternSet.numbered(stored(patterns=patterns).reshape(count, -1)), rule)
    land = landscape.survey(memory, range(count), Dynamics(update, 100), seed=0)
    states = land.slice.states(landscape.grid(land.side))
    for place in np.random.default_rng(0).choice(len(states), 60):
        cues, dynamics = values(states[[place]]), {"update": update}
        (run,) = recall(patterns=patterns, rule=rule, cues=cues, dynamics=dynamics).recalls
        assert land.energies[place] == pytest.approx(run.energy[0])
        assert (land.outcomes.name(place), land.outcomes.nearest[place]) == (
            run.outcome,
            run.nearest,
        )
    assert np.array_equal(land.slice.states(land.slice.wells)[:count], memory.patterns.states)


def test_notes_count_the_patterns_that_only_their_own_votes_hold():
    fields = {"patterns": random_patterns(60, 9), "rule": "exponential"}
    runs = recall(cues={"noise": 0}, dynamics={"update": "async"}, **fields)
    moved = sum(run.steps > 0 for run in runs.recalls)
    report = train(**fields)
    assert moved > report.count - report.stable
    words = f'"async" updates change {moved - (report.count - report.stable)} of 60'
    assert words in " ".join(report.notes)
    assert words in " ".join(runs.notes)
    assert '"async"' not in " ".join(recall(**fields).notes)
