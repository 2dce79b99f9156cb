import io
import time
import zipfile

import numpy as np
import pytest

from neuroreel_engine.context import EarlierJob
from neuroreel_engine.errors import InputError
from neuroreel_engine.specs.hopfield.jobs import HopfieldTrain
from tests.engine.hopfield.running import RULES, job, recall, run, sweep

GOOD = {"version": 1, "rule": "hebb", "patterns": [[[1, 0, 1], [0, 1, 1]]]}


def saved(**fields):
    return job("train", **fields).artifacts["memory.npz"]


def npz(**arrays):
    np.savez(file := io.BytesIO(), **{k: v for k, v in (GOOD | arrays).items() if v is not None})
    return file.getvalue()


def from_file(data, **fields):
    return recall(memory={"upload": "m"}, files={"m": data}, **fields)


@pytest.mark.parametrize("rule", RULES)
def test_a_stored_memory_recalls_as_its_patterns_do(rule):
    source = {"patterns": {"text": "Aя猫", "shape": [12, 9]}, "rule": rule}
    source |= {"power": 5} if rule == "dense" else {}
    asked = {"kind": "hopfield.recall", "cues": {"noise": 0.3}, "outputs": ["recall.png"]}
    earlier = EarlierJob(HopfieldTrain.model_validate(source), saved(**source))
    assert run(asked | {"memory": "j"}, jobs={"j": earlier}) == run(asked | source)


def test_numpy_opens_the_file_without_pickle():
    with np.load(io.BytesIO(saved()), allow_pickle=False) as file:
        assert (file["version"], file["rule"]) == (1, "projection")
        assert (file["patterns"].shape, file["patterns"].dtype) == ((3, 5, 5), np.int8)
        assert file["labels"].tolist() == ["A", "B", "C"]


def test_the_file_holds_no_date():
    with zipfile.ZipFile(io.BytesIO(saved())) as archive:
        assert time.localtime().tm_year not in {item.date_time[0] for item in archive.infolist()}


@pytest.mark.parametrize("dtype", [bool, np.uint8, ">i4", float])
def test_a_file_written_with_numpy_can_be_recalled_from(dtype):
    patterns = np.asfortranarray(GOOD["patterns"]).astype(dtype)
    result = from_file(npz(patterns=patterns), cues={"values": [[1, 0, 1, 0, 1, 1]]})
    assert (result.exact, result.recalls[0].steps) == (1, 0)


@pytest.mark.parametrize(
    ("data", "reason"),
    [
        (b"", "not an .npz"),
        (npz()[:-30], "damaged"),
        (npz(version=2), "version 2"),
        (npz(rule="auto"), '"rule"'),
        (npz(power=99), '"power"'),
        (npz(patterns=None), 'no "patterns"'),
        (npz(patterns=[[1, 0]]), "must be numbers of shape"),
        (npz(patterns=np.empty((0, 2, 2))), "must be numbers of shape"),
        (npz(patterns=np.array([[[{}]]], object)), "must be numbers of shape"),
        (npz(patterns=[[[1, 0, -1]]]), "only -1 and 1"),
        (npz(patterns=[[[1, np.nan]]]), "only -1 and 1"),
        (npz(labels=["a", "b"]), "2 labels for 1"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_wrong_file_is_refused_with_the_reason(data, reason):
    with pytest.raises(InputError, match=reason) as refusal:
        from_file(data)
    assert refusal.value.pointer == "/memory"


def test_any_damaged_byte_is_refused_or_harmless():
    whole, refusals = saved(), 0
    labels = {"recalls": {"__all__": {"source_label", "nearest_label"}}}  # optional in the file
    expected = from_file(whole).model_dump(exclude=labels)
    for place in range(len(whole)):
        damaged = bytearray(whole)
        damaged[place] ^= 0x55
        try:
            assert from_file(bytes(damaged)).model_dump(exclude=labels) == expected
        except InputError:
            refusals += 1
    assert refusals > len(whole) / 3


def test_a_huge_array_is_refused_by_its_header():
    file = io.BytesIO(npz(patterns=None))
    with zipfile.ZipFile(file, "a") as archive, archive.open("patterns.npy", "w") as member:
        header = {"descr": "|i1", "fortran_order": False, "shape": (50_000, 1000, 1000)}
        np.lib.format.write_array_header_1_0(member, header)
    with pytest.raises(InputError, match="MAX_PATTERN_CELLS"):
        from_file(file.getvalue())


def test_what_the_spec_could_not_know_is_checked_against_the_file():
    with pytest.raises(InputError, match="has no weights"):
        from_file(saved(rule="exponential"), dynamics={"threshold": 1})
    with pytest.raises(InputError, match="same length"):
        from_file(saved(), cues={"values": [[1, 0]]})
    with pytest.raises(InputError, match="MAX_STORKEY_UNITS"):
        from_file(saved(rule="storkey"), limits={"max_storkey_units": 24})


def test_a_stored_memory_can_be_swept():
    curve = sweep(memory={"upload": "m"}, files={"m": saved(rule="storkey")}).curve
    assert curve == sweep(patterns={"name": "letters"}, rule="storkey").curve
