"""The runs' losses in one chart, and their accuracies in another."""

from collections.abc import Mapping, Sequence

from neuroreel_engine.drawing.legend import Legend
from neuroreel_engine.drawing.page import Page
from neuroreel_engine.figures.training.curves import Curve, draw_loss


def draw_losses(
    format: str, page: Page, runs: Mapping[str, Sequence[Curve]], more: Legend, is_r2: bool
) -> bytes:
    """`runs` has, by name, the curves of the training rows and then of any test rows."""
    curves = [each for run in runs.values() for each in run]
    legend: Legend = [(name, run[0].color, "line") for name, run in runs.items()]
    if any(each.diverged for each in curves):
        more = [*more, ("diverged", page.theme.muted, "cross")]
    return draw_loss(format, page, curves, [*legend, *more], is_r2)
