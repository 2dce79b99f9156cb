"""What the figures need of one model and its data. Each part is computed when first used."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property, partial

from neuroreel_engine.arrays import Floats, Indices
from neuroreel_engine.drawing.page import Page
from neuroreel_engine.estimates.warp import DRAWN_ROWS
from neuroreel_engine.figures.warp.animation import draw_warp
from neuroreel_engine.figures.warp.curves import TEST_COLOR, Scores, draw_loss
from neuroreel_engine.figures.warp.decisions import draw_boundary
from neuroreel_engine.figures.warp.dots import Dots, drawn_rows
from neuroreel_engine.figures.warp.grid import grid_over
from neuroreel_engine.figures.warp.plane import Plane
from neuroreel_engine.figures.warp.stages import draw_stages
from neuroreel_engine.figures.warp.training import Checkpoint, TrainingRun, draw_training
from neuroreel_engine.figures.warp.units import draw_units
from neuroreel_engine.figures.warp.warp import Warp
from neuroreel_engine.jobs.mlp.pictures.activations import activations_of, stages_file
from neuroreel_engine.jobs.mlp.pictures.planes import best_slice, logit_map, unit_maps
from neuroreel_engine.layers.projections import Projection
from neuroreel_engine.layers.stages import output_stage
from neuroreel_engine.mlp.datasets import Dataset
from neuroreel_engine.mlp.model import Model
from neuroreel_engine.mlp.training import History
from neuroreel_engine.progress import Progress
from neuroreel_engine.specs.warp_view import WarpView


@dataclass(frozen=True, eq=False)
class ModelPictures:
    model: Model
    dataset: Dataset
    history: History | None
    view: WarpView

    def artifact(self, name: str, progress: Progress) -> bytes:
        """Return one of a spec's outputs, such as "warp.gif". A new figure gets its case here."""
        page, model = self.page, self.model
        match name.split("."):
            case "warp", format:
                return draw_warp(format, page, self.warp, progress)
            case "stages", "npz":
                return stages_file(model, self.dataset, self.rows)
            case "stages", format:
                return draw_stages(format, page, self.warp, progress)
            case "boundary", format:
                projection, share_true = self._slice
                logits = partial(logit_map, model, projection)
                return draw_boundary(format, page, self.plane, self.dots, logits, share_true)
            case "units", format:
                names = [*(f"Layer {depth}" for depth in range(1, len(model.layers))), "Output"]
                widths = dict(zip(names, model.widths[1:], strict=True))
                maps = partial(unit_maps, model, self._slice[0])
                return draw_units(format, page, self.plane, widths, maps, progress)
            case "loss", format:
                return draw_loss(format, page, *self.scores())
            case "training", format:
                hidden = bool(model.hidden)
                run = TrainingRun(self.checkpoints(), self.dots, self.plane, hidden, *self.scores())
                return draw_training(format, page, run, progress)
        raise ValueError(f'There is no picture called "{name}".')

    @cached_property
    def page(self) -> Page:
        return Page(self.view)

    @cached_property
    def rows(self) -> Indices:
        """The rows of the data set that are drawn, in the order that they are painted."""
        return drawn_rows(self.dataset.labels, DRAWN_ROWS)

    @cached_property
    def dots(self) -> Dots:
        return Dots.of(self.page.theme, self.dataset.labels[self.rows], self.model.classes)

    @cached_property
    def inputs(self) -> Floats:
        """The drawn rows, standardized."""
        return self.model.standardize(self._points)

    @cached_property
    def warp(self) -> Warp:
        activations = activations_of(self.model, self.inputs, self._predictions)
        return Warp.of(activations, self.dots, self.view)

    @cached_property
    def plane(self) -> Plane:
        model, (projection, _) = self.model, self._slice
        return Plane(projection(self.inputs), model.input_mean, model.input_scale, model.features)

    def scores(self) -> tuple[Scores, Scores | None]:
        """Return the curves of the training rows, and of any test rows."""
        history = self.history
        assert history, "Only a job that trains has a history to draw."
        training = Scores(history.steps, history.loss, history.accuracy, self.page.theme.ink)
        if history.test_loss is None or history.test_accuracy is None:
            return training, None
        return training, Scores(history.steps, history.test_loss, history.test_accuracy, TEST_COLOR)

    def checkpoints(self) -> Iterator[Checkpoint]:
        """Yield each snapshot of the model, with its output stage turned to match the last."""
        assert self.history, "Only a job that trains has a history to draw."
        grid, stage = grid_over(self.inputs, self.view.grid), None
        for model in self.history.snapshots:
            activations = activations_of(model, self.inputs, model.predict(self._points))
            stage = output_stage(activations, earlier=stage)
            warp = Warp(activations, [stage], self.dots, self.view, grid)
            yield Checkpoint(warp, partial(logit_map, model, self._slice[0]))

    @cached_property
    def _points(self) -> Floats:
        return self.dataset.points[self.rows]

    @cached_property
    def _predictions(self) -> Indices:
        return self.model.predict(self._points)

    @cached_property
    def _slice(self) -> tuple[Projection, float | None]:
        """The plane of the input that is shown and, beyond two features, how true it is."""
        if self.model.widths[0] <= 2:
            return Projection.first_units(self.model.widths[0], 2), None
        return best_slice(self.model, self.inputs, self.dots.labels, self._predictions)
