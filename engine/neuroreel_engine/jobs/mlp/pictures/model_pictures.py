"""What the figures need of one model and its data. Each part is computed when first used."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property, partial

from neuroreel_engine.arrays import Floats, Indices
from neuroreel_engine.drawing.legend import Legend
from neuroreel_engine.drawing.page import Page
from neuroreel_engine.drawing.theme import Color
from neuroreel_engine.estimates.warp import DRAWN_ROWS
from neuroreel_engine.figures.split_score import SplitScore
from neuroreel_engine.figures.training.animation import TrainingRun, draw_training
from neuroreel_engine.figures.training.boundary import draw_boundary
from neuroreel_engine.figures.training.curves import TEST_COLOR, Curve, draw_loss
from neuroreel_engine.figures.training.panel import Panel
from neuroreel_engine.figures.training.plane import Window
from neuroreel_engine.figures.training.units import draw_units
from neuroreel_engine.figures.training.wiring import Wiring, draw_wiring
from neuroreel_engine.figures.warp.dots import Dots, drawn_rows
from neuroreel_engine.figures.warp.warp import Warp
from neuroreel_engine.jobs.mlp.pictures.activations import activations_of, row_details
from neuroreel_engine.jobs.mlp.pictures.last_layer import last_layer_panel
from neuroreel_engine.jobs.mlp.pictures.planes import InputPlane, choose_planes
from neuroreel_engine.jobs.mlp.pictures.predictions import confusion_panels, regions_panel
from neuroreel_engine.jobs.mlp.pictures.regression import regression_panels
from neuroreel_engine.jobs.warp import WarpPictures, is_warp_output
from neuroreel_engine.mlp.datasets import Dataset
from neuroreel_engine.mlp.evaluation import Scores, evaluate_split
from neuroreel_engine.mlp.history import History
from neuroreel_engine.mlp.model import Model
from neuroreel_engine.progress import Progress
from neuroreel_engine.specs.warp_view import WarpView


@dataclass(eq=False)
class ModelPictures:
    """A comparison sets the parts that its runs share, such as `dots` and `plane`."""

    model: Model
    dataset: Dataset
    history: History | None
    view: WarpView
    known_scores: Scores | None = None  # They take a pass over all the rows.

    def artifact(self, name: str, progress: Progress) -> bytes:
        """Return one of a spec's outputs, such as "warp.gif". A new figure gets its case here."""
        page, model = self.page, self.model
        if is_warp_output(name):
            return self.warp_pictures.artifact(name, progress)
        match name.split("."):
            case "boundary", format:
                panels = self.prediction_panels(page, [model], still=True)
                return draw_boundary(format, page, self.score, panels)
            case "units", format:
                return self._units(format, progress)
            case "loss", format:
                curves = self.curves(page.theme.ink, TEST_COLOR)
                return draw_loss(format, page, curves, self._curves_key(""), model.is_regression)
            case "training", format:
                return draw_training(format, page, self._training_run(), progress)
        raise ValueError(f'There is no picture called "{name}".')

    @cached_property
    def page(self) -> Page:
        return Page(self.view)

    @cached_property
    def rows(self) -> Indices:
        """The rows of the data set that are drawn, in the order that they are painted."""
        return drawn_rows(self.dataset.labels, DRAWN_ROWS)

    @cached_property
    def drawn(self) -> Dataset:
        return self.dataset.take(self.rows)

    @cached_property
    def dots(self) -> Dots:
        theme, drawn = self.page.theme, self.drawn
        if drawn.targets is not None:
            return Dots.of_targets(theme, drawn.targets, drawn.target or "target", drawn.test)
        return Dots.of(theme, drawn.labels, self.view.names_for(self.model.classes), drawn.test)

    @cached_property
    def n_classes(self) -> int:
        return len(self.model.classes)

    @cached_property
    def target_range(self) -> tuple[float, float]:
        targets = self.drawn.targets
        assert targets is not None, "Only a regression has targets."
        return float(targets.min()), float(targets.max())

    @cached_property
    def dimensions(self) -> int | None:
        """Of a regression's input. No curve or surface lies between one word and another."""
        return None if self.dataset.categories else self.model.n_features

    @cached_property
    def inputs(self) -> Floats:
        """The drawn rows, standardized."""
        return self.model.standardize(self.drawn.points)

    @cached_property
    def warp_pictures(self) -> WarpPictures:
        model = self.model
        activations = activations_of(model, self.inputs, model.predict(self.drawn.points))
        details = partial(row_details, model, self.drawn, self.dots.classes)
        return WarpPictures(
            activations, self.dots, self.view, self.rows, self.score, None, model.classes, details
        )

    @property
    def warp(self) -> Warp:
        return self.warp_pictures.warp

    @cached_property
    def plane(self) -> InputPlane:
        return choose_planes([(self.model, self.drawn)])[0]

    @cached_property
    def score(self) -> SplitScore:
        """Of all the rows, drawn or not."""
        training, test = self.known_scores or evaluate_split(self.model, self.dataset)
        return SplitScore(
            training.quality, test.quality if test else None, self.model.is_regression
        )

    @property
    def recorded(self) -> History:
        assert self.history, "Only a job that trains has a history to draw."
        return self.history

    def prediction_panels(self, page: Page, models: Sequence[Model], still: bool) -> list[Panel]:
        """Show the regions on a plane of the input or, where none is faithful, count the rows."""
        given = page, models, self.drawn, self.dots, self.plane
        if self.model.is_regression:
            return regression_panels(*given, self.target_range, self.dimensions, still)
        if self.plane.is_faithful:
            return [regions_panel(*given, self.n_classes, still)]
        return confusion_panels(page, models, self.dataset, self.dots, still)

    def scores(self, finished: bool = True) -> list[SplitScore]:
        """Return the score at each checkpoint. That of a `finished` model is of all the rows."""
        history = self.recorded
        tests = (
            [None] * len(history.steps) if history.test_quality is None else history.test_quality
        )
        pairs = zip(history.quality.tolist(), tests, strict=True)
        scores = [SplitScore(*pair, self.model.is_regression) for pair in pairs]
        return [*scores[:-1], self.score] if finished else scores

    def curves(self, color: Color, test_color: Color) -> list[Curve]:
        """Return the curves of the training rows, and of any test rows."""
        history = self.recorded
        curves = [Curve(history.steps, history.loss, history.quality, color)]
        if history.test_loss is not None and history.test_quality is not None:
            test = Curve(history.steps, history.test_loss, history.test_quality, test_color)
            curves.append(replace(test, dashed=True))
        return curves

    def _curves_key(self, noun: str) -> Legend:
        if self.recorded.test_loss is None:
            return []
        ink = self.page.theme.ink
        return [(f"training{noun}", ink, "line"), (f"test{noun}", TEST_COLOR, "dashed")]

    def _training_run(self) -> TrainingRun:
        models = self.recorded.snapshots
        panels = self.prediction_panels(self.page, models, still=False)
        if len(panels) == 1 and (
            layer := last_layer_panel(self.page, self.view, models, self.inputs, self.dots)
        ):
            panels = [layer, replace(panels[0], subject=panels[0].subject or "input")]
        curves = self.curves(self.page.theme.ink, TEST_COLOR)
        return TrainingRun(panels, self.scores(), curves, self._curves_key(" loss")[1:])

    def _units(self, format: str, progress: Progress) -> bytes:
        model, plane = self.model, self.plane
        names = [*(f"Layer {depth}" for depth in range(1, len(model.layers))), "Output"]
        outputs = self.dots.classes[-model.widths[-1] :] or [self.dataset.target or "target"]
        weights = [layer.weights for layer in model.layers]
        wiring = Wiring(["Input", *names], weights, model.expanded_names, outputs)
        if not wiring.is_small:
            widths = dict(zip(names, model.widths[1:], strict=True))
            maps = partial(plane.unit_maps, model)
            return draw_units(format, self.page, plane.plane, widths, maps, progress)

        def maps_from_input(window: Window, side: int) -> Iterator[Floats]:
            yield plane.inputs(model, window.cell_centers(side)).reshape(side, side, -1)
            yield from plane.unit_maps(model, window, side)

        return draw_wiring(format, self.page, plane.plane, wiring, maps_from_input)
