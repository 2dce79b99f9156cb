"""Points with classes or with targets."""

from dataclasses import dataclass, field, replace
from typing import Self

import numpy as np
from numpy.random import Generator
from numpy.typing import NDArray

from neuroreel_engine.arrays import Floats, Indices, spread_rows
from neuroreel_engine.mlp.features import Categories, input_names


@dataclass(frozen=True, eq=False)
class Dataset:
    """In a regression the rows have `targets`; there are no `classes`, and every label is 0."""

    points: Floats  # (n_samples, n_features), in the user's own units. Words are one-hot.
    labels: Indices  # (n_samples,): each row's index in `classes`
    classes: tuple[str, ...]
    features: tuple[str, ...] | None
    numeric_classes: bool = False  # The classes were given as numbers, or as true and false.
    categories: Categories = field(default_factory=dict)
    targets: Floats | None = None  # (n_samples,), in the user's own units
    target: str | None = None  # The name of the targets' column.
    test: NDArray[np.bool_] | None = None  # (n_samples,): true for the rows that are held out
    row_numbers: Indices | None = None  # (n_samples,): each row's number in the user's own data
    picture_shape: tuple[int, int] | None = None  # If each point is a gray picture, from 0 to 1.

    @classmethod
    def of_targets(
        cls,
        points: Floats,
        targets: Floats,
        features: tuple[str, ...] | None = None,
        target: str | None = None,
        categories: Categories | None = None,
    ) -> Self:
        labels = np.zeros(len(points), np.intp)
        return cls(points, labels, (), features, False, categories or {}, targets, target)

    @property
    def input_names(self) -> tuple[str, ...] | None:
        return input_names(self.features, self.categories)

    def one_hot_columns(self) -> NDArray[np.bool_]:
        """Return whether each column of `points` stands for a word."""
        if not self.features:
            return np.zeros(self.points.shape[1], bool)
        counts = [len(self.categories.get(name, [name])) for name in self.features]
        return np.repeat([name in self.categories for name in self.features], counts)

    def take(self, rows: Indices) -> Self:
        return replace(
            self,
            points=self.points[rows],
            labels=self.labels[rows],
            targets=None if self.targets is None else self.targets[rows],
            test=None if self.test is None else self.test[rows],
            row_numbers=None if self.row_numbers is None else self.row_numbers[rows],
        )

    def sample(self, most: int) -> Self:
        """Return at most this many rows, spread over all of them."""
        return self.take(spread_rows(len(self.labels), most))

    def hold_out(self, test_share: float, rng: Generator) -> Self:
        """Mark this share of each class as test rows. Each class keeps a row to train on."""
        test = np.zeros(len(self.labels), bool)
        for label, count in enumerate(np.bincount(self.labels).tolist()):
            if test_count := min(round(test_share * count), max(count - 1, 0)):
                rows = np.flatnonzero(self.labels == label)
                test[rng.choice(rows, test_count, replace=False)] = True
        return replace(self, test=test if test.any() else None)

    def training_rows(self) -> Self:
        return self if self.test is None else self.take(np.flatnonzero(~self.test))

    def test_rows(self) -> Self | None:
        return None if self.test is None else self.take(np.flatnonzero(self.test))
