"""Every rule against the literal, exact oracle."""

from itertools import product

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays

from neuroreel_engine.errors import InputError
from neuroreel_engine.hopfield.cues import CueSet
from neuroreel_engine.hopfield.dynamics import Conditions, Dynamics, random_keys
from neuroreel_engine.hopfield.kernels import visiting_orders
from neuroreel_engine.hopfield.memory import store
from neuroreel_engine.hopfield.patterns import PatternSet
from neuroreel_engine.hopfield.recall import recall_cues
from neuroreel_engine.hopfield.trajectories import Trajectories
from tests.engine.hopfield import oracle
from tests.engine.hopfield.running import (
    RULES,
    WEIGHTED,
    last_states,
    random_patterns,
    recall,
    stored,
    train,
    values,
)


@st.composite
def problems(draw, hidden=True):
    """Small patterns, often repeated or dependent, so that ties are common; and cues."""
    n_units, count = draw(st.integers(1, 12)), draw(st.integers(1, 7))
    rng = np.random.default_rng(draw(st.integers(0, 2**32)))
    plain = draw(arrays(np.int8, (count, n_units), elements=st.sampled_from([-1, 1])))
    patterns = plain if draw(st.booleans()) else rng.choice(np.int8([-1, 1]), (count, n_units))
    cues = rng.choice(np.int8([-1, 1, 1, -1, 0] if hidden else [-1, 1]), (4, n_units))
    return patterns, np.concatenate([cues, patterns[:1]])


def recalled(patterns, cues, rule, power=3, **dynamics):
    memory = store(PatternSet.numbered(patterns), rule, power)
    conditions = Conditions.of(
        Dynamics(**{"update": "sync", "max_steps": 100} | dynamics), random_keys(len(cues), 0)
    )
    return recall_cues(memory, CueSet(cues), conditions)


@pytest.mark.parametrize("update", ["sync", "async"])
@pytest.mark.parametrize("rule", RULES)
@given(problems(), st.sampled_from([0, 0, 0.5, -1, 0.2]), st.sampled_from([2, 3, 4, 7]))
def test_states_and_energies_equal_those_of_exact_arithmetic(rule, update, problem, level, power):
    (patterns, cues), threshold = problem, level * (rule in WEIGHTED)
    ours = recalled(patterns, cues, rule, power, update=update, threshold=threshold, max_steps=4)
    exact = oracle.Memory(patterns, rule, threshold, power)
    history = list(Trajectories(ours, np.arange(len(cues))).states())
    for cue, state in enumerate(cues.astype(int)):
        for step, energy in enumerate(ours.runs.energy(cue)):
            assert history[step][cue].tolist() == state.tolist()
            assert energy == pytest.approx(float(exact.energy(state)), abs=1e-8)
            order = visiting_orders(ours.conditions.keys, step + 1, len(state))[cue]
            last, state = (
                state,
                exact.sync(state) if update == "sync" else exact.visit(state, order),
            )
        still_moving = ours.runs.swings[cue] > 0 or ours.runs.unsettled[cue]
        assert still_moving == (last.tolist() != state.tolist())


@pytest.mark.parametrize("rule", RULES)
@given(problems())
def test_stable_patterns_are_the_exact_fixed_points(rule, problem):
    patterns, _ = problem
    exact = oracle.Memory(patterns, rule)
    fixed = [(exact.sync(x) == x).all() for x in patterns.astype(int)]
    assert store(PatternSet.numbered(patterns), rule).stable().tolist() == fixed


@pytest.mark.parametrize("rule", RULES)
@given(st.integers(1, 60), st.integers(2, 90), st.integers(0, 2**32), st.floats(-2, 2))
def test_async_energy_never_rises(rule, count, units, seed, level):
    result = recall(
        patterns=random_patterns(count, units),
        rule=rule,
        cues={"random": 10},
        dynamics={"update": "async", "threshold": level * (rule in WEIGHTED)},
        seed=seed,
    )
    for run in result.recalls:
        assert (np.diff(run.energy) <= 0).all()
        assert run.outcome not in ("cycle", "step_limit")


def test_every_tie_among_the_letters_goes_to_off():
    letters = stored().reshape(3, 25).astype(int)
    cues = np.random.default_rng(0).choice([-1, 1], (2000, 25))
    fields = cues @ (letters.T @ letters - 3 * np.eye(25, dtype=int))
    assert (fields == 0).sum() > 1000
    states = last_states(rule="hebb", cues=values(cues), dynamics={"max_steps": 1})
    assert np.array_equal(states, np.where(fields > 0, 1, -1))


def test_hebb_stays_exact_where_float32_would_round():
    # Each field is 2,049 × 8,192, just above 2²⁴, where float32 holds only even numbers.
    patterns = np.ones((2049, 8193), np.int8)
    cue = patterns[:1]
    for threshold, expected in ((8192, -1), (8192 - 1 / 2049, 1)):
        ours = recalled(patterns, cue, "hebb", threshold=threshold, max_steps=1)
        assert (ours.runs.states == expected).all()


@pytest.mark.parametrize("rule", WEIGHTED)
@pytest.mark.parametrize(("count", "units"), [(40, 400), (150, 60)])
def test_weights_equal_the_dense_formula_when_thin_and_when_full(rule, count, units):
    X = np.random.default_rng(1).choice(np.int8([-1, 1, 1]), (count, units))
    if rule == "storkey":
        W = np.zeros((units, units))
        for x in X.astype(float):
            h = (W @ x)[:, None] - W * x
            W += (np.outer(x, x) - x[:, None] * h.T - h * x) / units
            np.fill_diagonal(W, 0)
    else:
        F = X - X.mean() * (rule == "centered_hebb")
        W = np.linalg.pinv(F) @ F if rule == "projection" else F.T @ F / count
        np.fill_diagonal(W, 0)
    energy = store(PatternSet.numbered(X), rule).energy
    for run in (1, 4):
        pooled = W.reshape(units // run, run, units // run, run).sum(axis=(1, 3))
        ours = energy.weights.block_sums(np.arange(0, units, run)) / energy.divisor
        np.testing.assert_allclose(ours, pooled, atol=1e-10)


def test_projection_copes_with_repeated_dependent_and_nearly_equal_patterns():
    a, b = np.random.default_rng(0).choice(np.int8([-1, 1]), (2, 100_000))
    near = a.copy()
    near[:2] *= -1
    crossed = np.r_[a[:500], b[500:]], np.r_[b[:500], a[500:]]  # these two sum to a + b
    patterns = np.array([a, a, -a, b, near, *crossed])
    memory = store(PatternSet.numbered(patterns), "projection")
    assert len(memory.energy.weights.factors) == 4
    assert recalled(patterns, patterns, "projection").runs.steps.tolist() == [0] * 7


@pytest.mark.parametrize(("count", "varied"), [(300, 300), (400, 150), (900, 200), (700, 600)])
def test_projection_finds_the_span_of_many_dependent_patterns(count, varied):
    # Only some of the 600 units vary, so the patterns span little more than those.
    X = np.random.default_rng(0).choice(np.int8([-1, 1]), (count, 600))
    X[:, varied:] = 1
    W = np.linalg.pinv(X, 1e-10) @ X
    np.fill_diagonal(W, 0)
    ours = store(PatternSet.numbered(X), "projection").energy.weights.block_sums(np.arange(600))
    np.testing.assert_allclose(ours, W, atol=1e-11)


@pytest.mark.parametrize("rule", WEIGHTED)
def test_a_memory_of_many_strips_updates_as_its_dense_matrix_does(rule):
    rng = np.random.default_rng(0)
    X, cues = rng.choice(np.int8([-1, 1]), (9, 1300)), rng.choice(np.int8([-1, 0, 1]), (140, 1300))
    ours = recalled(X, cues, rule, threshold=0.0123, max_steps=1)
    energy = ours.memory.energy
    fields = cues @ energy.weights.block_sums(np.arange(1300)) / energy.divisor
    assert np.array_equal(ours.runs.states, np.where(fields > 0.0123, 1, -1))
    energies = -(fields * cues).sum(axis=1) / 2 + 0.0123 * cues.sum(axis=1)
    np.testing.assert_allclose(ours.runs.energies[0], energies, atol=1e-8)


@pytest.mark.parametrize("rule", WEIGHTED)
def test_long_runs_with_carried_overlaps_follow_the_dense_matrix(rule):
    rng = np.random.default_rng(0)
    X, states = (rng.choice(np.int8([-1, 1]), (rows, 600)) for rows in (50, 60))
    ours = recalled(X, states, rule, threshold=1e-7, max_steps=30)
    W = ours.memory.weights()
    for step in range(30):
        running = ours.runs.steps > step
        states[running] = np.where(states[running] @ W > 1e-7, 1, -1)
    assert ours.runs.steps.mean() > 10
    assert np.array_equal(ours.runs.states, states)


@pytest.mark.parametrize("rule", ["projection", "centered_hebb"])
def test_a_field_too_near_the_threshold_for_its_estimate_is_worked_out_in_full(rule):
    rng = np.random.default_rng(0)
    X, cue = (rng.choice(np.int8([-1, 1]), (rows, 600)) for rows in (50, 1))
    (fields,) = cue @ store(PatternSet.numbered(X), rule).weights()
    for unit, side in product(range(10), (-1, 1)):
        ours = recalled(X, cue, rule, threshold=fields[unit] - side * 3e-9, max_steps=1)
        assert ours.runs.states[0, unit] == side


@pytest.mark.parametrize(("count", "units"), [(1, 63), (8, 129), (67, 5000), (513, 1100)])
@pytest.mark.parametrize("on", [0.5, 0.9])  # the overlaps of similar patterns sum to over 2¹⁶
def test_hebb_on_bits_equals_whole_number_products(count, units, on):
    rng = np.random.default_rng(0)
    X = np.where(rng.random((count, units)) < on, np.int8(1), np.int8(-1))
    cues = X[rng.integers(count, size=70)] * rng.choice(np.int8([1, 1, 1, 0, -1]), (70, units))
    overlaps = cues @ X.T.astype(float)
    assert np.array_equal(PatternSet.numbered(X).overlaps(cues), overlaps)
    fields = overlaps @ X - count * cues.astype(float)
    tie = np.sort(fields[0])[units // 2]
    ours = recalled(X, cues, "hebb", threshold=tie / count, max_steps=1)
    assert np.array_equal(ours.runs.states, np.where(fields > tie, 1, -1))


@pytest.mark.parametrize("update", ["sync", "async"])
@pytest.mark.parametrize(("rule", "weight"), [("hebb", 1), ("projection", 0.5)])
def test_temperature_turns_units_on_with_the_logistic_probability(rule, weight, update):
    # Two units joined by one weight, both on. The first to update sees a field of that weight.
    threshold, temperature, cues = 0.2, 1.5, np.ones((20_000, 2), np.int8)
    ours = recalled(
        cues[:2],
        cues,
        rule,
        update=update,
        threshold=threshold,
        temperature=temperature,
        max_steps=1,
    )
    first = visiting_orders(ours.conditions.keys, 1, 2)[:, 0]
    share = (ours.runs.states[np.arange(len(cues)), first] > 0).mean()
    assert share == pytest.approx(
        1 / (1 + np.exp(-2 * (weight - threshold) / temperature)), abs=0.01
    )


def test_visiting_orders_are_uniform_shuffles():
    orders = visiting_orders(random_keys(24_000, 0), 1, 4)
    kinds, counts = np.unique(orders, axis=0, return_counts=True)
    assert (np.sort(kinds) == np.arange(4)).all()
    assert len(kinds) == 24
    assert np.abs(counts - 1000).max() < 130  # four standard deviations


@pytest.mark.parametrize("update", ["sync", "async"])
def test_a_stochastic_run_replays_alone_as_it_went_among_many(update):
    rng = np.random.default_rng(0)
    patterns, cues = (
        rng.choice(np.int8([-1, 1]), (5, 1500)),
        rng.choice(np.int8([-1, 1]), (300, 1500)),
    )
    ours = recalled(patterns, cues, "hebb", update=update, temperature=100, max_steps=4)
    assert ours.runs.steps.tolist() == [4] * 300
    alone = Trajectories(ours, np.array([217]))
    energies = [alone.energies_of(states)[0] for states in alone.states()]
    assert energies == ours.runs.energy(217).tolist()


@pytest.mark.parametrize(
    ("patterns", "dynamics", "expected"),
    [
        (random_patterns(10, 80), {}, "projection"),
        (random_patterns(11, 80), {}, "exponential"),
        (random_patterns(11, 80), {"threshold": 0.1}, "projection"),
        (random_patterns(11, 80), {"temperature": 0.1}, "projection"),
        (values([[1] * 20, [1] * 19 + [0]]), {}, "exponential"),  # one unit tells them apart
    ],
)
def test_auto_chooses_the_rule(patterns, dynamics, expected):
    assert recall(patterns=patterns, dynamics=dynamics).rule == expected


def test_storkey_holds_more_random_patterns_than_hebb():
    patterns = random_patterns(80, 400)
    assert train(patterns=patterns, rule="storkey").stable == 80
    assert train(patterns=patterns, rule="hebb").stable < 10


def test_storkeys_divergence_is_refused_before_it_overflows():
    assert train(patterns=random_patterns(300, 25), rule="storkey").stable < 10
    with pytest.raises(InputError, match="without bound"):
        train(patterns=random_patterns(20_000, 25), rule="storkey")
