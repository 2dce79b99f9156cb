"""How well a network classifies or fits some points, and how hard it stretches space to do so."""

from dataclasses import dataclass

import numpy as np

from neuroreel_engine.arrays import Floats, Indices, spread_rows
from neuroreel_engine.mlp.activations import ACTIVATION_FUNCTIONS
from neuroreel_engine.mlp.datasets import Dataset
from neuroreel_engine.mlp.model import Model
from neuroreel_engine.mlp.scaling import mean_and_deviation
from neuroreel_engine.progress import Progress, no_progress

SEPARATED_ACCURACY = 0.99
LEARNED_ACCURACY = 0.9  # On a class's own rows, however rare it is.
CLEAR_MARGIN = 3.0  # In logits: under a softmax, the right class is 20 times as likely as the next.
CLEAR_SHARE = 0.999  # Training may stop once this share of the rows is right by that margin.
FITTED_R2 = 0.99


@dataclass(frozen=True, eq=False)
class Tally:
    """How well classes are told apart."""

    rows: Indices  # (n_classes,): how many rows each class has.
    correct: Indices  # (n_classes,): how many of those are classified rightly.
    loss: float  # The mean cross-entropy.
    clear_share: float  # The share of the rows that are right by at least `CLEAR_MARGIN`.

    @property
    def accuracy(self) -> float:
        return float(self.correct.sum() / self.rows.sum())

    @property
    def succeeded(self) -> bool:
        return self.accuracy >= SEPARATED_ACCURACY

    @property
    def finished(self) -> bool:
        """Whether more training would change little."""
        return self.clear_share >= CLEAR_SHARE and not self.unlearned_classes

    @property
    def quality(self) -> float:
        return self.accuracy

    @property
    def unlearned_classes(self) -> list[int]:
        return np.flatnonzero(self.correct < LEARNED_ACCURACY * self.rows).tolist()


@dataclass(frozen=True)
class Fit:
    """How well targets are predicted."""

    loss: float  # Half the mean squared error of the standardized targets.
    rmse: float  # In the target's own units.
    r2: float  # The share of the targets' variance that is explained. NaN if they have none.

    @property
    def succeeded(self) -> bool:
        return self.r2 >= FITTED_R2

    @property
    def quality(self) -> float:
        return self.r2


Score = Tally | Fit
Scores = tuple[Score, Score | None]  # Of the training rows, and of any test rows.


def evaluate(model: Model, data: Dataset, progress: Progress = no_progress) -> Score:
    return (fit if model.is_regression else tally)(model, data, progress)


def evaluate_split(model: Model, data: Dataset) -> Scores:
    test = data.test_rows()
    return evaluate(model, data.training_rows()), evaluate(model, test) if test else None


def fair_sample(model: Model, data: Dataset, most: int, progress: Progress) -> Dataset:
    """Return at most so many rows, on which the model scores about as it does on all.

    They are spread from its best row to its worst. A plain sample may be off by several points.
    """
    if len(data.labels) <= most:
        return data
    errors = (squared_errors if model.is_regression else _class_errors)(model, data, progress)
    return data.take(errors.argsort(kind="stable")[spread_rows(len(errors), most)])


def _class_errors(model: Model, data: Dataset, progress: Progress) -> Floats:
    """Rank the wrong rows after the right ones, and each by the doubt in its own class."""
    errors = np.empty(len(data.labels))
    for part in model.row_slices(len(errors), progress):
        logits, labels = model.logits(data.points[part]), data.labels[part]
        own = model.probabilities(logits)[np.arange(len(labels)), labels]
        errors[part] = (model.decide(logits) != labels) - own
    return errors


def squared_errors(model: Model, data: Dataset, progress: Progress = no_progress) -> Floats:
    """Return each row's squared error, with the targets standardized."""
    assert model.target
    assert data.targets is not None
    parts = model.row_slices(len(data.targets), progress)
    outputs = np.concatenate([model.logits(data.points[part])[:, 0] for part in parts])
    return (outputs - model.target.standardize(data.targets)) ** 2


def fit(model: Model, data: Dataset, progress: Progress = no_progress) -> Fit:
    assert model.target
    assert data.targets is not None
    targets = model.target.standardize(data.targets)
    error = float(squared_errors(model, data, progress).mean())
    variance = float(mean_and_deviation(targets[:, None])[1][0]) ** 2
    r2 = 1 - error / variance if variance else np.nan
    return Fit(error / 2, model.target.scale * error**0.5, r2)


def tally(model: Model, data: Dataset, progress: Progress = no_progress) -> Tally:
    count, rows = len(data.labels), np.bincount(data.labels, minlength=len(model.classes))
    correct, loss, clear = np.zeros_like(rows), 0.0, 0
    for part in model.row_slices(count, progress):
        logits, labels = model.logits(data.points[part]), data.labels[part]
        correct += np.bincount(labels[model.decide(logits) == labels], minlength=len(rows))
        # (n_classes, n_samples): NumPy sums a few long rows much faster than many short ones.
        z = np.ascontiguousarray(logits.T)
        single_unit = len(z) == 1
        if single_unit:  # One sigmoid unit equals a softmax over 0 and its logit.
            z = np.vstack([np.zeros_like(z), z])
        is_label = np.arange(len(z))[:, None] == labels
        margins = z[labels, np.arange(len(labels))] - z  # The right class's lead over each class.
        if single_unit or model.layers[-1].activation == "softmax":
            loss += _softmax_loss(margins)
        else:
            loss += float(ACTIVATION_FUNCTIONS["softplus"].value(np.where(is_label, -z, z)).sum())
        clear += int(np.count_nonzero(((margins >= CLEAR_MARGIN) | is_label).all(axis=0)))
    return Tally(rows, correct, loss / count, clear / count)


def _softmax_loss(margins: Floats) -> float:
    """Return log Σₖ e^(−marginₖ), summed over the samples. The shift prevents overflow."""
    lowest = margins.min(axis=0)
    return float(np.sum(np.log(np.exp(lowest - margins).sum(axis=0)) - lowest))


def max_stretch(model: Model, data: Dataset) -> float:
    """Return the largest singular value of the hidden layers' Jacobian at any of the points.

    Distances are in standardized units, and extra inputs count as inputs. For large data or wide
    layers, only a sample is used.
    """
    if not model.hidden:
        return 1.0
    # With W = QR, the Jacobian has the same singular values without Q, and may have far fewer rows.
    jacobians = np.asarray(np.linalg.qr(model.hidden[0].weights, mode="r"))
    work_per_point = len(jacobians) * sum(layer.weights.size for layer in model.hidden[1:])
    numbers_per_point = len(jacobians) * max(model.widths[1:])
    affordable = min(2**28 // (work_per_point + 1), 2**18 // numbers_per_point)
    x = model.expand(model.standardize(data.sample(max(1, affordable)).points))
    jacobians = jacobians[:, None]  # (rank, n_samples, units)
    for index, layer in enumerate(model.hidden):
        z = layer.affine(x)
        x = layer.activate(z)
        derivatives = ACTIVATION_FUNCTIONS[layer.activation].derivative(z, x)
        if index:
            jacobians = np.tensordot(jacobians, layer.weights, 1)
        jacobians = jacobians * derivatives
    # The Frobenius norm is never below the largest singular value, so it rules most points out.
    norms = np.sqrt(np.einsum("inj,inj->n", jacobians, jacobians))
    lower_bound = np.linalg.norm(jacobians[:, norms.argmax()], 2)
    largest = np.linalg.norm(jacobians[:, norms > lower_bound], 2, axis=(0, 2))
    return float(largest.max(initial=lower_bound))
