"""How well a network does on its training rows and its test rows, in as many words as fit."""

from collections.abc import Callable, Sequence
from functools import partial
from math import floor, isnan
from typing import NamedTuple, Self

import numpy as np

from neuroreel_engine.arrays import Flags
from neuroreel_engine.drawing.page import MIN_FONT_SIZE
from neuroreel_engine.drawing.text import first_that_fits
from neuroreel_engine.phrases import percent


class SplitScore(NamedTuple):
    training: float | None
    test: float | None = None
    is_r2: bool = False  # Otherwise they are accuracies.

    @classmethod
    def of(cls, right: Flags, test: Flags | None = None) -> Self:
        test = np.zeros_like(right) if test is None else test
        parts = right[~test], right[test]
        training, held_out = (float(part.mean()) if len(part) else None for part in parts)
        return cls(training, held_out)

    def words(self, short: bool = False) -> str:
        """Write "100% right in training, 71.6% in test", or "train 100%, test 71.6%"."""
        training, test = self.number(self.training), self.number(self.test)
        first = f"R² {training or test}" if self.is_r2 else f"{training or test} right"
        if not training or not test:
            return f"{first} in test" if test else first
        if short:
            return "R² " * self.is_r2 + f"train {training}, test {test}"
        return f"{first} in training, {test} in test"

    def number(self, value: float | None) -> str:
        """Round down, so that 100% and 1.000 mean that nothing is wrong."""
        if value is None or isnan(value):
            return ""
        if not self.is_r2:
            return percent(value)
        return (
            f"{floor(value * 1000 + 1e-9) / 1000:.3f}".replace("-", "−") if value > -10 else "< −10"
        )


Wording = Callable[[SplitScore], str]


def score_words(scores: Sequence[SplitScore], size: int, width: float) -> Wording:
    """Return the longest way to write a score in which all of these fit, or else the shortest."""
    ways = SplitScore.words, partial(SplitScore.words, short=True), bare_figures
    by_longest: dict[str, Wording] = {max(map(words, scores), key=len): words for words in ways}
    return by_longest[first_that_fits([*by_longest], size, width)]


def worded_size(scores: Sequence[SplitScore], size: int, width: float) -> int:
    """Return the largest size, up to this one, in which the scores fit with their words."""
    while size > MIN_FONT_SIZE and score_words(scores, size, width) is bare_figures:
        size -= 1
    return size


def bare_figures(score: SplitScore) -> str:
    """Write "100% / 71.6%". A figure that does so must also show `figures_key`."""
    return " / ".join(filter(None, map(score.number, (score.training, score.test))))


def figures_key(scores: Sequence[SplitScore], words: Wording) -> str:
    """Say what the figures are, unless their own words do."""
    if words is not bare_figures:
        return ""
    measure = "R²" if scores[0].is_r2 else "accuracy"
    return f"{measure}: train / test" if any(each.test is not None for each in scores) else measure
