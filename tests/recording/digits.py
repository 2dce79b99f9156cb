"""Small digits, and how a model scores on them."""

import numpy as np
from sklearn.datasets import load_digits

import neuroreel

DIGITS, DIGIT_LABELS = (part[:300] for part in load_digits(return_X_y=True))


def result(model, X, y=None, **options):
    """The result of a whole `show`, with the cheapest output."""
    options = {"outputs": ["stages.npz"], "projection": "aligned"} | options
    return neuroreel.show(model, X, y, **options).result


def share(right):
    right = np.asarray(right)
    assert 0 < right.sum() < len(right), "Such a model could not tell one accuracy from another."
    return right.sum() / len(right)
