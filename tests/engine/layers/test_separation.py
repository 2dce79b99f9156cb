"""Nearest rows and separation, against a search of every pair in float64."""

import numpy as np
import pytest
from scipy.spatial.distance import cdist

from neuroreel_engine.layers.neighbors import nearest_rows
from neuroreel_engine.layers.separation import Leaves, separation


def true_nearest(values):
    distances = cdist(values, values, "sqeuclidean")
    np.fill_diagonal(distances, np.inf)
    return distances.argsort(axis=1, kind="stable")[:, : min(10, len(values) - 1)]


def true_separation(values, labels):
    votes = [np.bincount(labels[rows]).argmax() for rows in true_nearest(values)]
    return np.mean(votes == labels)


def cloud(kind, width, n_rows=700):
    rng = np.random.default_rng(width)
    normal = rng.normal(size=(n_rows, width))
    return {
        "normal": lambda: normal,
        "ties": lambda: rng.integers(0, 3, (n_rows, width)).astype(float),
        "copies": lambda: normal[rng.integers(0, 30, n_rows)],
        "tight and far": lambda: (normal * 16).round() + 2**14 * rng.integers(0, 3, (n_rows, 1)),
        "huge": lambda: normal * 1e90,
        "tiny": lambda: normal * 1e-90,
        "one spot": lambda: np.ones_like(normal),
    }[kind]()


KINDS = ["normal", "ties", "copies", "tight and far", "huge", "tiny", "one spot"]


@pytest.mark.parametrize("width", [4, 90])
@pytest.mark.parametrize("kind", KINDS)
def test_the_nearest_rows_are_exact_and_ties_go_to_the_earlier_row(kind, width):
    values = cloud(kind, width)
    np.testing.assert_array_equal(nearest_rows(values), true_nearest(values))


@pytest.mark.parametrize("width", [1, 2, 3, 12])
@pytest.mark.parametrize("kind", KINDS)
def test_separation_is_exact(kind, width):
    values, rng = cloud(kind, width), np.random.default_rng(1)
    by_place = np.digitize(values[:, 0], np.quantile(values[:, 0], [0.3, 0.9]))
    labels = np.where(rng.random(len(values)) < 0.15, rng.integers(0, 5, len(values)), by_place)
    for each in by_place, labels:
        assert separation(values, each) == true_separation(values, each)


@pytest.mark.parametrize("width", [2, 8])
@pytest.mark.parametrize("n_rows", [2, 3, 11, 12])
def test_few_rows_vote_with_all_the_others(n_rows, width):
    values, labels = cloud("normal", width, n_rows), np.arange(n_rows) // 4
    assert separation(values, labels) == true_separation(values, labels)


def test_leaves_from_another_layer_give_the_same_figure():
    values = cloud("normal", 6)
    labels = (values[:, 0] > 0).astype(np.intp)
    unrelated = Leaves.of(cloud("normal", 2), labels)
    assert unrelated.separation(values) == true_separation(values, labels)


@pytest.mark.parametrize("noise", [0, 0.02, 3])
def test_many_rows_of_a_wide_layer_have_exact_neighbors_however_few_axes_they_fill(noise):
    rng = np.random.default_rng(0)
    values = rng.normal(rng.normal(size=(2000, 8)) @ rng.normal(size=(8, 48)), noise)
    values = (values * 64).round()  # Whole numbers have no rounding errors to decide a near tie.
    values[::7] = values[1::7]
    np.testing.assert_array_equal(nearest_rows(values), true_nearest(values))


def test_a_far_outlier_leaves_the_other_rows_their_neighbors():
    values = cloud("normal", 9)
    values[-1] *= 1e30
    np.testing.assert_array_equal(nearest_rows(values)[:-1], true_nearest(values)[:-1])


@pytest.mark.parametrize("fill", [np.finfo(np.float32).min, np.float64(1e99)])
@pytest.mark.parametrize("filled", [slice(1), slice(0, None, 3), slice(500)])
def test_a_fill_value_leaves_the_rows_their_neighbors(fill, filled):
    values = (cloud("normal", 9) * 64).round().astype(fill.dtype) / 2**16
    values[filled, 2] = fill
    # To row 0 alone, all rows are as far. Beside 500 filled rows, the others lose that column.
    rows = slice(1, 500)
    np.testing.assert_array_equal(nearest_rows(values)[rows], true_nearest(values)[rows])
