import pytest
from pydantic import ValidationError

from neuroreel_engine.errors import InputError
from neuroreel_engine.limits import Limits
from neuroreel_engine.specs import SPEC
from tests.engine.hopfield.running import random_patterns, values

LOAD = {"parameter": "load"}


def parse(kind, fields):
    return SPEC.validate_python({"kind": f"hopfield.{kind}"} | fields)


@pytest.mark.parametrize(
    ("kind", "fields"),
    [
        ("train", {}),
        ("train", {"rule": "dense", "patterns": {"text": "ab"}}),
        ("recall", {"memory": "job", "cues": {"hide": "top"}}),
        ("recall", {"memory": {"upload": "u"}, "cues": {"uploads": ["c"]}}),
        ("recall", {"patterns": values([[0, 1]]), "cues": values([[1, -1]])}),
        ("sweep", {"over": LOAD, "rule": ["dense", "hebb"]}),
        ("sweep", {"memory": "job", "over": {"start": 0, "stop": 1, "step": 0.1}}),
    ],
)
def test_an_echoed_spec_is_the_same_spec(kind, fields):
    spec = parse(kind, fields)
    assert SPEC.validate_json(spec.model_dump_json()) == spec


@pytest.mark.parametrize(
    ("kind", "fields", "reason"),
    [
        ("train", {"patterns": {"name": "faces"}}, "letters, mnist, random or photos"),
        ("train", {"patterns": {"name": "mnist", "first": 19, "per_digit": 2}}, "20 samples"),
        ("train", {"patterns": {"values": [[1, 0], [1]]}}, "row 1 has 1 numbers"),
        ("train", {"patterns": values([[1, 0, 1], [1, 0, -1]])}, "both 0 and -1"),
        ("train", {"patterns": values([[1, 0]]) | {"shape": [2, 2]}}, "holds 4 units"),
        ("train", {"rule": "hebb", "power": 3}, 'Only the rule "dense"'),
        ("train", {"rule": "exponential", "outputs": ["weights.svg"]}, "no weights"),
        ("train", {"rule": ["hebb"]}, "rule"),
        ("recall", {"memory": "job", "rule": "hebb"}, "has its own"),
        ("recall", {"memory": "job", "patterns": {"name": "letters"}}, "has its own"),
        ("recall", {"patterns": None}, 'either "memory"'),
        ("recall", {"rule": "dense", "dynamics": {"threshold": 1}}, "has no weights"),
        ("recall", {"rule": "exponential", "dynamics": {"temperature": 1}}, "has no weights"),
        ("recall", {"cues": values([[1, 0]])}, "stored patterns have 25"),
        ("recall", {"cues": {"noise": 0.1, "flips": 2}}, '"noise" or "flips"'),
        ("recall", {"cues": values([[1] * 25]) | {"sources": [3]}}, "no stored pattern 3"),
        ("recall", {"cues": values([[1] * 25]) | {"sources": [0, 1]}}, "one for each cue"),
        ("recall", {"rule": "dense", "dynamics": {"damage": 0.1}}, "has no weights"),
        ("sweep", {"and_over": {"parameter": "noise"}}, "already varies"),
        ("sweep", {"over": {"parameter": "damage", "values": [2]}}, "from 0 to 1"),
        ("recall", {"cues": {"nosie": 0.1}}, "nosie\n  Extra"),
        ("recall", {"cues": 3}, "Give an object"),
        (
            "sweep",
            {"rule": "dense", "over": {"parameter": "threshold", "values": [0]}},
            "no weights",
        ),
        ("sweep", {"cues": {"flips": 3}}, "its own noisy cues"),
        ("sweep", {"over": LOAD, "patterns": {"name": "mnist"}}, "fresh random"),
        ("sweep", {"over": LOAD, "memory": "job"}, "fresh random"),
        ("sweep", {"over": LOAD, "cues": {"uploads": ["c"]}}, "your own cues"),
        ("sweep", {"over": {"parameter": "threshold"}}, 'either "values"'),
        ("sweep", {"over": {"values": [0], "step": 1}}, 'either "values"'),
        ("sweep", {"over": {"start": 0, "stop": 1, "step": 0}}, "range is empty"),
        ("sweep", {"over": {"start": 1, "stop": 0, "step": 1}}, "range is empty"),
        ("sweep", {"over": {"values": [1.5]}}, "from 0 to 1"),
        ("sweep", {"over": {"parameter": "temperature", "values": [-1]}}, "negative"),
        ("sweep", {"over": LOAD | {"values": [0]}}, "nothing is stored"),
    ],
)
def test_a_senseless_spec_is_refused_once_with_the_reason(kind, fields, reason):
    with pytest.raises(ValidationError, match=reason) as refusal:
        parse(kind, fields)
    assert refusal.value.error_count() == 1


@pytest.mark.parametrize(
    ("kind", "fields", "limit"),
    [
        ("train", {"patterns": random_patterns(1, 2**20 + 1)}, "UNITS"),
        ("train", {"patterns": random_patterns(257, 2**20)}, "PATTERN_CELLS"),
        ("train", {"patterns": random_patterns(10**6, 4)}, "PATTERNS"),
        ("train", {"patterns": random_patterns(1, 8193), "rule": "storkey"}, "STORKEY_UNITS"),
        ("train", {"patterns": random_patterns(256, 2**20)}, "JOB_BYTES"),
        ("train", {"view": {"width": 4000}}, "SIDE"),
        ("recall", {"cues": {"random": 100_001}}, "CUES"),
        ("recall", {"patterns": random_patterns(1, 2**20), "cues": {"random": 9999}}, "JOB_BYTES"),
        ("sweep", {"trials": 1001}, "TRIALS"),
        ("sweep", {"over": {"start": 0, "stop": 1, "step": 1e-300}}, "SWEEP_VALUES"),
        ("sweep", {"over": LOAD | {"values": [1e6]}}, "PATTERNS"),
    ],
)
def test_too_large_a_job_is_refused_from_its_spec(kind, fields, limit):
    with pytest.raises(InputError, match=f"NEUROREEL_MAX_{limit}"):
        parse(kind, fields).check_limits(Limits())


def test_every_file_and_job_that_is_needed_is_listed():
    def listed(**fields):
        return [(r.id, r.pointer, r.job_kind) for r in parse("recall", fields).references()]

    assert listed(memory="j") == [("j", "/memory", "hopfield.train")]
    assert listed(memory={"upload": "m"}) == [("m", "/memory/upload", None)]
    assert listed(patterns={"uploads": ["a"]}, cues={"uploads": ["b"]}) == [
        ("a", "/patterns/uploads/0", None),
        ("b", "/cues/uploads/0", None),
    ]
