from typing import get_args

import numpy as np
import pytest
from numpy.testing import assert_allclose

from neuroreel_engine.mlp.built_in import FUNCTIONS, SHAPES, BuiltInSet, generate
from neuroreel_engine.mlp.datasets import Dataset
from neuroreel_engine.specs.mlp.data import BuiltInData, SetName


def groups(name, points_per_class=500, **fields):
    data = generate(BuiltInSet(name, points_per_class, **fields), np.random.default_rng(0))
    return [data.points[data.labels == label] for label in range(len(data.classes))]


def test_specs_offer_exactly_the_sets_there_are():
    assert set(get_args(SetName)) == {*SHAPES, *FUNCTIONS, "digits"}


@pytest.mark.parametrize("count", [1, 7])
@pytest.mark.parametrize("name", [*SHAPES, "digits"])
def test_a_set_has_the_size_that_its_spec_declares(name, count):
    size = BuiltInData(name=name, points_per_class=count).size()
    assert np.shape(groups(name, points_per_class=count)) == (size.classes, count, size.features)


def test_spirals_are_the_classic_curve_and_its_negative():
    t = np.linspace(-4, 0.75, 500)
    arm = -np.exp(0.4 * t)[:, None] * np.c_[0.65 * np.cos(t), np.sin(t)]
    assert_allclose(groups("spirals"), [arm, -arm], atol=1e-14)


def test_spirals_wind_as_often_as_asked():
    for arm in groups("spirals", turns=2.5, classes=3):
        angles = np.unwrap(np.arctan2(arm[:, 1], arm[:, 0] / 0.65))
        assert angles[-1] - angles[0] == pytest.approx(5 * np.pi)


def test_waves_are_the_classic_curves():
    x = np.linspace(-1, 1, 500)
    upper = np.c_[x, 0.5 - 0.5 * np.cos(3 * x)]
    assert_allclose(groups("waves"), [upper, upper - [0, 1]], atol=1e-14)


@pytest.mark.parametrize("name", ["annulus", "intervals"])
def test_the_inner_third_is_surrounded_by_the_outer_third(name):
    inner, outer = (np.linalg.norm(points, axis=1) for points in groups(name))
    assert_allclose([inner.max(), outer.min(), outer.max()], [1 / 3, 2 / 3, 1], atol=0.01)


@pytest.mark.parametrize(("name", "side"), [("xor", 2), ("checkerboard", 4)])
def test_boards_fill_the_middle_of_alternate_cells(name, side):
    for label, points in enumerate(groups(name)):
        cells, inside = np.divmod((points + 1) * side / 2, 1)
        assert (cells.sum(axis=1) % 2 == label).all()
        assert len(np.unique(cells, axis=0)) == side**2 / 2
        assert abs(inside - 0.5).max() <= 0.4


def test_the_links_have_linking_number_one():
    # Gauss's integral, over each ring's points averaged into a smooth loop.
    a, b = (
        ring.reshape(100, -1, 3).mean(axis=1) for ring in groups("links", points_per_class=5000)
    )
    gaps = a[:, None] - b
    turns = np.cross((np.roll(a, -1, 0) - a)[:, None], np.roll(b, -1, 0) - b)
    integral = (np.sum(gaps * turns, axis=2) / np.linalg.norm(gaps, axis=2) ** 3).sum()
    assert abs(integral) / (4 * np.pi) == pytest.approx(1, abs=0.05)


def test_noise_has_the_deviation_asked_for():
    added = np.subtract(groups("annulus", noise=0.2), groups("annulus"))
    assert added.std() == pytest.approx(0.2, rel=0.05)


def test_a_split_takes_a_share_of_each_class_but_never_its_last_row():
    labels = np.repeat([0, 1, 2], [100, 10, 1])
    data = Dataset(np.arange(111.0)[:, None], labels, ("a", "b", "c"), None)
    marked = data.hold_out(0.6, np.random.default_rng(0))
    train, test = marked.training_rows(), marked.test_rows()
    assert np.bincount(train.labels).tolist() == [40, 4, 1]
    assert sorted([*train.points[:, 0], *test.points[:, 0]]) == list(range(111))
