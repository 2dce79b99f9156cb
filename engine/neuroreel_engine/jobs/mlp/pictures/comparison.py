"""What the figures need of several runs: one plane, one scale and one key for them all."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

from neuroreel_engine.drawing.color_scale import ColorScale
from neuroreel_engine.drawing.legend import Legend
from neuroreel_engine.drawing.page import Page
from neuroreel_engine.errors import InputError
from neuroreel_engine.figures.comparison.losses import draw_losses
from neuroreel_engine.figures.comparison.runs import (
    CHART_SHARE,
    RunPanel,
    draw_boundaries,
    draw_trainings,
)
from neuroreel_engine.figures.comparison.tiles import page_for_tiles
from neuroreel_engine.figures.comparison.warps import WarpRun, draw_warps
from neuroreel_engine.figures.training.curves import Curve
from neuroreel_engine.figures.warp.dots import Dots
from neuroreel_engine.jobs.mlp.pictures.model_pictures import ModelPictures
from neuroreel_engine.jobs.mlp.pictures.planes import choose_planes
from neuroreel_engine.mlp.datasets import Dataset
from neuroreel_engine.mlp.evaluation import Scores
from neuroreel_engine.mlp.history import History
from neuroreel_engine.mlp.model import Model
from neuroreel_engine.phrases import quote
from neuroreel_engine.progress import Progress, progress_between
from neuroreel_engine.specs.warp_view import WarpView


@dataclass(frozen=True, eq=False)
class TrainedRun:
    name: str
    model: Model  # If the run diverged, as it began.
    dataset: Dataset
    history: History | None
    diverged_at: int | None = None
    scores: Scores | None = None


def all_classes(datasets: Iterable[Dataset]) -> tuple[str, ...]:
    return tuple(dict.fromkeys(name for dataset in datasets for name in dataset.classes))


@dataclass(frozen=True, eq=False)
class ComparisonPictures:
    runs: Sequence[TrainedRun]
    view: WarpView

    def artifact(self, name: str, progress: Progress) -> bytes:
        names = [run.name for run in self.runs]
        match name.split("."):
            case "boundary", format:
                page = page_for_tiles(self.page, names)
                return draw_boundaries(format, page, self._panels(page, still=True), progress)
            case "training", format:
                page = page_for_tiles(self.page, names, 1 - CHART_SHARE)
                runs = self._panels(page, still=False)
                return draw_trainings(format, page, runs, self._test_key(" loss"), progress)
            case "loss", format:
                curves = {run.name: self._curves(index) for index, run in enumerate(self.runs)}
                is_r2 = self.runs[0].model.is_regression
                return draw_losses(format, self.page, curves, self._test_key(""), is_r2)
            case "warp", format:
                page = page_for_tiles(self.page, names)
                warps = self._warps(progress_between(progress, 0, 0.3))
                return draw_warps(format, page, warps, progress_between(progress, 0.3, 1))
        raise ValueError(f'A comparison has no picture called "{name}".')

    @cached_property
    def page(self) -> Page:
        return Page(self.view)

    @cached_property
    def each(self) -> list[ModelPictures]:
        """The pictures of each run."""
        each = [
            ModelPictures(run.model, run.dataset, run.history, self.view, run.scores)
            for run in self.runs
        ]
        planes = choose_planes(
            [(pictures.model, pictures.drawn) for pictures in each],
            ignored={index for index, run in enumerate(self.runs) if run.diverged_at},
        )
        for pictures, plane in zip(each, planes, strict=True):
            pictures.plane = plane
        if each[0].model.is_regression:
            self._share_targets(each)
        else:
            self._share_classes(each)
        return each

    def _share_classes(self, each: Sequence[ModelPictures]) -> None:
        """Give a class the same name and color in every run that has it."""
        theme, names = self.page.theme, self.view.names_for(self._classes)
        for pictures in each:
            drawn, pictures.n_classes = pictures.drawn, len(names)
            places = [self._classes.index(name) for name in drawn.classes]
            dots = Dots.of(theme, drawn.labels, tuple(names[i] for i in places), drawn.test)
            colors = [theme.color(place) for place in places]
            pictures.dots = replace(dots, colors=colors, tints=[*map(theme.tint, colors)])

    def _share_targets(self, each: Sequence[ModelPictures]) -> None:
        """Give all runs one sort of panel and one color scale, and each target one axis."""
        ranges: dict[str | None, tuple[float, float]] = {}
        for pictures in each:
            ends = *ranges.get(pictures.dataset.target, ()), *pictures.target_range
            ranges[pictures.dataset.target] = min(ends), max(ends)
        lows, highs = zip(*ranges.values(), strict=True)
        names = ", ".join(name or "target" for name in ranges)
        scale = ColorScale.of(self.page.theme, min(lows), max(highs), names)
        dimensions = {pictures.dimensions for pictures in each}
        for pictures in each:
            targets = pictures.drawn.targets
            assert targets is not None
            pictures.target_range = ranges[pictures.dataset.target]
            pictures.dimensions = pictures.dimensions if len(dimensions) == 1 else None
            pictures.dots = replace(pictures.dots, labels=scale.indices(targets), scale=scale)

    @cached_property
    def _classes(self) -> tuple[str, ...]:
        return all_classes(run.dataset for run in self.runs)

    def _panels(self, page: Page, still: bool) -> list[RunPanel]:
        runs = []
        for index, (run, pictures) in enumerate(zip(self.runs, self.each, strict=True)):
            models = [run.model] if still else pictures.recorded.snapshots
            panels = pictures.prediction_panels(page, models, still)
            # Of two confusion matrices, that of the test rows tells the runs apart.
            panel = panels[0 if run.model.is_regression else -1]
            if still:
                runs.append(RunPanel(run.name, panel, [pictures.score], (), run.diverged_at))
            else:
                scores = pictures.scores(finished=not run.diverged_at)
                runs.append(RunPanel(run.name, panel, scores, self._curves(index), run.diverged_at))
        return runs

    def _curves(self, index: int) -> list[Curve]:
        """A run's color comes after those of a few classes, so that it is not taken for one."""
        n_taken = max(len(self._classes), 1)  # A regression's dots have the first color.
        color = self.page.theme.color(index + n_taken * (n_taken <= 8))
        diverged = bool(self.runs[index].diverged_at)
        return [replace(each, diverged=diverged) for each in self.each[index].curves(color, color)]

    def _warps(self, progress: Progress) -> list[WarpRun]:
        warps = []
        for index, (run, pictures) in enumerate(zip(self.runs, self.each, strict=True)):
            progress(index / len(self.runs))
            try:
                warp = None if run.diverged_at else pictures.warp
            except InputError as error:  # Such as a list of captions that suits another depth.
                raise InputError(f"In the run {quote(run.name)}: {error}", error.pointer) from None
            warps.append(WarpRun(run.name, warp, pictures.score, run.diverged_at))
        return warps

    def _test_key(self, noun: str) -> Legend:
        has_test = any(each.recorded.test_loss is not None for each in self.each)
        return [(f"test{noun}", self.page.theme.muted, "dashed")] if has_test else []
