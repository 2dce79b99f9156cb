"""Matches the features and the classes of new data to those of a trained model."""

from dataclasses import replace

import numpy as np

from neuroreel_engine.context import Context
from neuroreel_engine.errors import InputError
from neuroreel_engine.inputs.spelling import find_words
from neuroreel_engine.jobs.mlp.checks import check_input_count
from neuroreel_engine.jobs.mlp.data import LoadedData, load_data
from neuroreel_engine.mlp.model import Model
from neuroreel_engine.phrases import quote, quote_all
from neuroreel_engine.specs.mlp.data import BuiltInData, Data, InlineData


def load_data_for(model: Model, data: Data, seed: int, context: Context) -> LoadedData:
    """Load data with its columns and classes in the order of a model that is already trained."""
    loaded = load_data(data, seed, context, model)
    dataset = loaded.dataset
    check_input_count(model, dataset.points.shape[1], "/dataset")
    if model.is_regression != (dataset.targets is not None):
        raise InputError(
            'This model fits numbers, but the data has classes. Give "target" or "targets".'
            if model.is_regression
            else 'This model tells classes apart, but the data has targets. Give "label" or '
            '"labels".',
            "/dataset",
        )
    if isinstance(data, InlineData) and dataset.features and model.input_names:
        positions = _feature_positions(dataset.features, model.input_names)
        dataset = replace(dataset, points=dataset.points[:, positions], features=None)
    if not dataset.features:
        dataset = replace(dataset, features=model.features, categories=model.categories)
    if not model.is_regression:
        indices = _class_indices(dataset.classes, model, by_position=isinstance(data, BuiltInData))
        labels = np.array(indices, np.intp)[dataset.labels]
        dataset = replace(
            dataset, labels=labels, classes=model.classes, numeric_classes=model.numeric_classes
        )
    return replace(loaded, dataset=dataset)


def _feature_positions(given: tuple[str, ...], wanted: tuple[str, ...]) -> list[int]:
    """Find the model's inputs by name: exactly, or else ignoring case and spacing."""
    positions = find_words(wanted, given)
    if sorted(positions) == list(range(len(given))):
        return positions
    raise InputError(
        f"The model takes {quote_all(wanted)}, but the points have {quote_all(given)}. Use the "
        'model\'s names, or leave "features" out to go by order.',
        "/dataset/features",
    )


def _class_indices(names: tuple[str, ...], model: Model, by_position: bool) -> list[int]:
    """Find each class among the model's. With `by_position`, unknown names go by their order."""
    indices = find_words(names, model.classes, _normalized)
    if -1 not in indices:
        return indices
    if by_position and len(names) <= len(model.classes):
        return list(range(len(names)))
    raise InputError(
        f"The data has the class {quote(names[indices.index(-1)])}, but the model knows "
        f"only {quote_all(model.classes)}.",
        "/dataset",
    )


def _normalized(name: str) -> str:
    """Undo what tools do to a label: spreadsheets write true as TRUE, data frames 1 as 1.0."""
    return name.casefold().removesuffix(".0")
