"""Training beside compiled JAX and scikit-learn, each on one core."""

import os
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial
from itertools import pairwise

import jax
import jax.numpy as jnp
import numpy as np
import psutil
from sklearn.datasets import make_friedman1
from sklearn.exceptions import ConvergenceWarning
from sklearn.neural_network import MLPClassifier, MLPRegressor
from sklearn.preprocessing import scale
from threadpoolctl import threadpool_limits

from benchmarks.timing import Task, compare, report
from neuroreel_engine.jobs.mlp.train import training_plan
from neuroreel_engine.mlp.built_in import BuiltInSet, generate
from neuroreel_engine.mlp.datasets import Dataset
from neuroreel_engine.mlp.evaluation import fit
from neuroreel_engine.mlp.training import best_run
from neuroreel_engine.specs.mlp.jobs import MlpTrain

JAX_ACTIVATIONS = {
    "tanh": jnp.tanh,
    "relu": jax.nn.relu,
    "leaky_relu": jax.nn.leaky_relu,
    "sigmoid": jax.nn.sigmoid,
    "softplus": jax.nn.softplus,
    "gelu": partial(jax.nn.gelu, approximate=False),
    "sine": jnp.sin,
    "linear": lambda z: z,
}
SCIKIT_ACTIVATIONS = {"tanh": "tanh", "relu": "relu", "sigmoid": "logistic", "linear": "identity"}
MOST_SCIKIT_STEPS = 2000  # It takes a tenth of a millisecond a step, however small the net.


def run() -> None:
    with _one_core(), warnings.catch_warnings(action="ignore", category=ConvergenceWarning):
        _compare([20, 10, 5], 10, 50_000, "sgd", points=5000, output="sigmoid", target=4)
        _compare([256, 256], 128, 500)
        _compare([256, 256], 128, 500, "sgd", "relu")
        for optimizer in ("sgd", "momentum"):
            _compare([16, 16, 16], 64, 2000, optimizer)
        for activation in JAX_ACTIVATIONS:
            _compare([16, 16, 16], 64, 2000, activation=activation)
        _compare([32] * 16, 64, 1000)
        _compare([24] * 16, 64, 1000, "momentum", "sigmoid")  # Its gradients vanish.
        _compare([64, 64], 100, 1000, classes=20)
        _compare([300, 100], 1, 2000, activation="relu")
        _compare([100, 100], 2000, 50, points=2000)
        _compare([1024, 1024], 128, 50, activation="relu")
        for rows, noise in (500, 1), (2000, 1), (2000, 0):
            _compare_regression(rows, noise)


@contextmanager
def _one_core() -> Iterator[None]:
    """Hold every thread to one core, since JAX has no setting for it."""

    def pin(cores: set[int]) -> None:
        for thread in psutil.Process().threads():
            os.sched_setaffinity(thread.id, cores)

    cores = os.sched_getaffinity(0)
    pin({min(cores)})
    try:
        with threadpool_limits(1):
            yield
    finally:
        pin(cores)


def _compare(
    hidden: list[int],
    batch: int,
    steps: int,
    optimizer: str = "adam",
    activation: str = "tanh",
    output: str = "softmax",
    classes: int = 2,
    points: int = 640,
    target: float = 1,
) -> None:
    """Each sets up its weights, draws its batches and trains. Ours scores the result too."""
    training = {"optimizer": optimizer, "batch_size": batch, "steps": steps}
    spec = MlpTrain.model_validate(
        {
            "kind": "mlp.train",
            "network": {"hidden": hidden, "activation": activation, "output": output},
            "training": training | {"early_stop": False, "restarts": 0},
            "outputs": [],
        }
    )
    data = generate(BuiltInSet("spirals", points, classes=classes), np.random.default_rng(0))
    peers = {"JAX": _jax(spec, data)}
    if activation in SCIKIT_ACTIVATIONS and steps <= MOST_SCIKIT_STEPS:
        peers["scikit-learn"] = _scikit_learn(spec, data)
    layers = "-".join(map(str, hidden)) if len(hidden) < 5 else f"{len(hidden)}×{hidden[0]}"
    title = f"2-{layers}-{classes} {activation}, {optimizer}, {steps:,} steps of {batch}"
    compare(title, lambda: best_run(data, training_plan(spec, data)), peers, target, rounds=3)


def _compare_regression(rows: int, noise: float) -> None:
    """Fit Friedman's set: first with the same steps, then each until it stops by its own rule."""
    points, targets = map(scale, make_friedman1(rows + 2000, noise=noise, random_state=0))
    data = Dataset.of_targets(points[:rows], targets[:rows])
    title = f"Friedman, {rows:,} rows, noise {noise}"
    peer = partial(MLPRegressor, hidden_layer_sizes=(16, 16, 16), activation="tanh", random_state=0)

    def ours(**training: object) -> Task:
        spec = MlpTrain.model_validate({"kind": "mlp.train", "training": training, "outputs": []})
        return lambda: best_run(data, training_plan(spec, data))[0].model

    drawn = np.random.default_rng(0).choice(rows, MOST_SCIKIT_STEPS * 64)
    x, y = points[drawn].astype(np.float32), targets[drawn].astype(np.float32)
    one_epoch = peer(learning_rate_init=0.005, batch_size=64, max_iter=1, shuffle=False)
    compare(
        f"{title}, {MOST_SCIKIT_STEPS:,} steps of 64",
        ours(steps=MOST_SCIKIT_STEPS, early_stop=False, restarts=0),
        {"scikit-learn": lambda: one_epoch.fit(x, y)},
        target=20,
        rounds=3,
    )
    settled = peer(max_iter=2000)
    fits = {"scikit-learn": lambda: settled.fit(data.points, data.targets)}
    compare(f"{title}, defaults", ours(), fits, target=20, rounds=3)
    test = Dataset.of_targets(points[rows:], targets[rows:])
    scores = fit(ours()(), test).r2, settled.score(test.points, test.targets)
    report(f"{title}, held-out R²", "{:.4f}; scikit-learn {:.4f}".format(*scores))


def _jax(spec: MlpTrain, data: Dataset) -> Task:
    settings, activate = spec.training, JAX_ACTIVATIONS[spec.network.activations()[0]]

    def loss(layers, x, targets):
        for weights, bias in layers[:-1]:
            x = activate(x @ weights + bias)
        z = x @ layers[-1][0] + layers[-1][1]
        if spec.network.output == "sigmoid":
            return (jax.nn.softplus(z) - targets * z).sum() / len(x)
        return -(targets * jax.nn.log_softmax(z)).sum() / len(x)

    @jax.jit
    def train(layers, points, targets, batches):
        def step(state, rows):
            layers, mean, square, count = state
            direction = gradient = jax.grad(loss)(layers, points[rows], targets[rows])
            rate = settings.learning_rate
            if settings.optimizer == "momentum":
                direction = mean = jax.tree.map(lambda m, g: 0.9 * m + g, mean, gradient)
            elif settings.optimizer == "adam":
                count += 1
                rate *= jnp.sqrt(1 - 0.999**count) / (1 - 0.9**count)
                mean = jax.tree.map(lambda m, g: 0.9 * m + 0.1 * g, mean, gradient)
                square = jax.tree.map(lambda v, g: 0.999 * v + 0.001 * g * g, square, gradient)
                direction = jax.tree.map(lambda m, v: m / (jnp.sqrt(v) + 1e-8), mean, square)
            layers = jax.tree.map(lambda p, d: p - rate * d, layers, direction)
            return (layers, mean, square, count), None

        zeros = jax.tree.map(jnp.zeros_like, layers)
        return jax.lax.scan(step, (layers, zeros, zeros, 0.0), batches)[0][0]

    def task() -> object:
        rng = np.random.default_rng(0)
        widths = pairwise([2, *spec.network.hidden, len(data.classes)])
        layers = [(rng.normal(0, i**-0.5, (i, o)), np.zeros(o)) for i, o in widths]
        batches = rng.integers(0, len(data.labels), (settings.steps, settings.batch_size))
        targets = np.eye(len(data.classes))[data.labels]
        return jax.block_until_ready(train(layers, data.points, targets, batches))

    return task


def _scikit_learn(spec: MlpTrain, data: Dataset) -> Task:
    """Take exactly as many steps, as one epoch over rows that are drawn beforehand."""
    settings = spec.training
    rows = np.random.default_rng(0).choice(len(data.labels), settings.steps * settings.batch_size)
    points, labels = data.points[rows].astype(np.float32), data.labels[rows]
    net = MLPClassifier(
        spec.network.hidden,
        SCIKIT_ACTIVATIONS[spec.network.activations()[0]],
        solver="adam" if settings.optimizer == "adam" else "sgd",
        momentum=0.9 if settings.optimizer == "momentum" else 0,
        nesterovs_momentum=False,
        learning_rate_init=settings.learning_rate,
        batch_size=settings.batch_size,
        max_iter=1,
        shuffle=False,
        random_state=0,
    )
    return lambda: net.fit(points, labels)
