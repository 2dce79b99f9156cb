"""scikit-learn's MLPs and Pipelines, as they are and converted to ONNX."""

import numpy as np
import pandas as pd
import pytest
from skl2onnx import to_onnx
from sklearn.compose import TransformedTargetRegressor, make_column_transformer
from sklearn.datasets import make_moons
from sklearn.decomposition import PCA
from sklearn.feature_extraction.text import HashingVectorizer
from sklearn.impute import SimpleImputer
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import GridSearchCV
from sklearn.neural_network import MLPClassifier, MLPRegressor
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder, StandardScaler

from neuroreel import RecordingError, record
from tests.recording.digits import DIGIT_LABELS, DIGITS, result, share

pytestmark = pytest.mark.filterwarnings("ignore::sklearn.exceptions.ConvergenceWarning")

WORDS = np.array(["ash", "elm", "oak"])[DIGIT_LABELS % 3]
TABLE = pd.DataFrame(
    {"size": np.where(DIGITS[:, 20] == 3, np.nan, DIGITS[:, 20]), "leaf": WORDS[::-1]}
)
TEXTS = [" ".join(f"pixel{n}" for n in np.flatnonzero(row > 8)) for row in DIGITS]


def mlp(**options):
    options = {"max_iter": 5, "learning_rate_init": 0.01, "random_state": 0} | options
    return MLPClassifier((16, 8), **options)


def mixed_columns():
    return make_column_transformer((SimpleImputer(), ["size"]), (OneHotEncoder(), ["leaf"]))


@pytest.mark.parametrize(
    ("model", "X", "y"),
    [
        (mlp(), DIGITS, DIGIT_LABELS),
        (mlp(), DIGITS, DIGIT_LABELS % 2 == 0),
        (make_pipeline(StandardScaler(), PCA(9), mlp()), DIGITS, WORDS),
        (make_pipeline(mixed_columns(), mlp()), TABLE, pd.Series(WORDS)),
        (make_pipeline(HashingVectorizer(n_features=5000), mlp(max_iter=1)), TEXTS, WORDS),
        (GridSearchCV(mlp(), {"alpha": [0.1]}, cv=2), DIGITS, DIGIT_LABELS + 1),
    ],
    ids=["mlp", "two classes", "pipeline", "words and gaps", "text", "search"],
)
def test_the_accuracy_is_the_models_own_score(model, X, y):
    model.fit(X, y)
    assert result(model, X, y)["accuracy"] == model.score(X, y) == share(model.predict(X) == y)


@pytest.mark.parametrize("activation", ["identity", "logistic", "relu", "tanh"])
def test_the_logits_give_the_models_own_probabilities(activation):
    model = make_pipeline(StandardScaler(), mlp(activation=activation)).fit(DIGITS, WORDS)
    layers = record(model, DIGITS).layers
    assert list(layers) == ["input", "standardscaler", "Layer 1", "Layer 2", "logits"]
    odds = np.exp(layers["logits"])
    probabilities = odds / odds.sum(axis=1, keepdims=True)
    np.testing.assert_allclose(probabilities, model.predict_proba(DIGITS), atol=1e-5)


def test_a_regressor_has_targets_and_its_own_output():
    model = MLPRegressor(hidden_layer_sizes=(8,), max_iter=3).fit(DIGITS, DIGIT_LABELS)
    recording = record(model, DIGITS, DIGIT_LABELS)
    assert recording.targets.tolist() == DIGIT_LABELS.tolist()
    np.testing.assert_allclose(recording.layers["output"][:, 0], model.predict(DIGITS), atol=1e-5)
    np.testing.assert_allclose(record(model, DIGITS).predictions, model.predict(DIGITS))
    found = result(model, DIGITS, DIGIT_LABELS)
    assert found["accuracy"] is None
    assert found["r2"] == pytest.approx(model.score(DIGITS, DIGIT_LABELS))


def test_a_sampled_regressor_with_scaled_targets_has_the_r2_of_all_its_rows():
    inner = MLPRegressor(hidden_layer_sizes=(8,), max_iter=3, random_state=0)
    model = TransformedTargetRegressor(inner, transformer=StandardScaler())
    model.fit(DIGITS, DIGIT_LABELS)
    found = result(model, DIGITS, DIGIT_LABELS, max_rows=40)
    assert found["r2"] == pytest.approx(model.score(DIGITS, DIGIT_LABELS))


def test_the_grid_goes_through_a_pipeline_that_needs_its_column_names():
    points, y = make_moons(60, noise=0.1, random_state=0)
    X = pd.DataFrame(points, columns=["x", "y"])
    model = make_pipeline(StandardScaler(), mlp()).fit(X, y)
    grid = record(model, X, y).grid
    nodes = pd.DataFrame(grid["input"].reshape(-1, 2), columns=X.columns)
    expected = model.predict_proba(nodes)[:, 1]
    np.testing.assert_allclose(1 / (1 + np.exp(-grid["logits"].ravel())), expected, atol=1e-5)


@pytest.mark.parametrize("zipmap", [True, False])
@pytest.mark.parametrize("y", [WORDS, DIGIT_LABELS % 2 + 5], ids=["words", "two numbers"])
def test_a_converted_pipeline_has_the_same_accuracy_and_layers(y, zipmap):
    X = DIGITS.astype(np.float32)
    model = make_pipeline(StandardScaler(), mlp()).fit(X, y)
    graph = to_onnx(model, X[:1], options={"zipmap": zipmap})
    assert result(graph, X, y)["accuracy"] == share(model.predict(X) == y)
    converted, own = (list(record(each, X, y).layers.values()) for each in (graph, model))
    for found, expected in zip(converted[-3:], own[-3:], strict=True):
        np.testing.assert_allclose(found, expected, atol=1e-4)


@pytest.mark.parametrize(
    ("model", "message"),
    [
        (mlp(), "not fitted yet"),
        (make_pipeline(StandardScaler(), LogisticRegression()), "LogisticRegression has no layers"),
        (len, "cannot be recorded. Give a torch.nn.Module"),
        (b"not a graph", "not an ONNX model"),
    ],
)
def test_a_model_that_cannot_be_recorded_is_refused(model, message):
    with pytest.raises(RecordingError, match=message):
        record(model, DIGITS)
