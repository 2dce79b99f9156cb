"""The artifacts and the result of a warp, for a network of any kind."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from io import BytesIO
from typing import Any

import numpy as np

from neuroreel_engine.arrays import Flags, Indices
from neuroreel_engine.drawing.page import Page
from neuroreel_engine.errors import InputError
from neuroreel_engine.figures.explorer.document import write_explorer
from neuroreel_engine.figures.explorer.rows import RowDetails
from neuroreel_engine.figures.split_score import SplitScore
from neuroreel_engine.figures.warp.animation import draw_warp
from neuroreel_engine.figures.warp.dots import Dots
from neuroreel_engine.figures.warp.separation import draw_separation
from neuroreel_engine.figures.warp.stages import draw_stages
from neuroreel_engine.figures.warp.warp import Warp
from neuroreel_engine.layers.activations import Activations
from neuroreel_engine.layers.choice import (
    MOST_SEPARATION_LOST,
    copies_notes,
    is_true_picture,
    separation_notes,
)
from neuroreel_engine.phrases import quote_all
from neuroreel_engine.progress import Progress, no_progress, progress_between
from neuroreel_engine.specs.layers import StageResult
from neuroreel_engine.specs.warp_view import WarpView

PLACING_SHARE = 0.5  # Of the first artifact's progress, which includes placing the rows.


def is_warp_output(name: str) -> bool:
    return name.startswith(("warp.", "stages.", "separation."))


@dataclass(eq=False)
class WarpPictures:
    """The rows are placed once, when an artifact first needs them."""

    activations: Activations  # Of the drawn rows, in the order that they are painted.
    dots: Dots
    view: WarpView
    rows: Indices  # The number of each drawn row.
    score: SplitScore | None = None  # Of all the rows. By default, of those drawn.
    wrong: Flags | None = None  # For a network whose output layer is not known.
    classes: tuple[str, ...] | None = None  # Their own names, if the dots show others.
    details: Callable[[], RowDetails] = RowDetails  # Only `warp.html` asks for them.
    _warp: Warp | None = None

    @property
    def warp(self) -> Warp:
        return self._placed(no_progress)

    def artifact(self, name: str, progress: Progress = no_progress) -> bytes:
        """Return an output for which `is_warp_output` holds."""
        if name.startswith("separation.") and len(self.dots.classes) < 2:
            count = "only one" if self.dots.classes else "none"
            raise InputError(
                f'"{name}" shows how well classes are parted, and these rows have {count}. '
                'Give them labels of two or more classes, or leave it out of "outputs".',
                "/outputs",
            )
        placing = 0 if self._warp else PLACING_SHARE
        warp, page = self._placed(progress_between(progress, 0, placing)), Page(self.view)
        progress = progress_between(progress, placing, 1)
        match name.split("."):
            case "warp", "html":
                return write_explorer(page, warp, self.rows, self.details())
            case "warp", format:
                return draw_warp(format, page, warp, progress)
            case "stages", "npz":
                return self._stages_file()
            case "stages", format:
                return draw_stages(format, page, warp, progress)
            case "separation", format:
                return draw_separation(format, page, warp)
        raise ValueError(f'A warp has no artifact called "{name}".')

    def stages(self, outputs: Iterable[str]) -> tuple[StageResult, ...]:
        """Return the result's `stages`. There are none unless one of the outputs shows them."""
        if not any(map(is_warp_output, outputs)):
            return ()
        return tuple(
            StageResult(
                name=self.warp.title(stage),
                units=self.warp.units(stage),
                projection=stage.method,
                separation=stage.separation,
                separation_shown=stage.separation_shown,
            )
            for stage in self.warp.stages
        )

    def notes(self) -> list[str]:
        """Say what the artifacts that were made leave out."""
        if not (warp := self._warp):
            return []
        notes, untrue = [], [stage for stage in warp.stages if not is_true_picture(stage)]
        if warp.stages[0].separation is not None:
            notes += separation_notes(self.dots.labels)
        if warp.tells_separation:
            notes += copies_notes(self.activations.inputs)
        if untrue and warp.tells_separation:
            notes.append(
                f"At {quote_all([*map(warp.title, untrue)])}, the picture's separation "
                f"is over {MOST_SEPARATION_LOST * 100:.0f} points from the layer's own. Judge by "
                'the figures in "stages", not by the look.'
            )
        return notes

    def _placed(self, progress: Progress) -> Warp:
        if self._warp is None:
            self._warp = Warp.of(
                self.activations, self.dots, self.view, self.score, self.wrong, progress
            )
        return self._warp

    def _stages_file(self) -> bytes:
        """Return the numbers behind the pictures, for users who draw their own."""
        order, dots, stages = self.rows.argsort(), self.dots, self.warp.stages
        shown = np.array([stage.positions[order] for stage in stages])
        arrays: dict[str, Any] = {
            "rows": self.rows[order],
            "labels": (np.zeros_like(dots.labels) if dots.scale else dots.labels)[order],
            "classes": np.array(self.classes or dots.classes, str),
            "stages": np.array([self.warp.title(stage) for stage in stages]),
            "shown": shown,
        }
        layers = zip(self.activations.layers, self.activations.of_rows(order), strict=True)
        arrays |= {layer.key: values.astype(np.float32) for layer, values in layers if layer.key}
        file = BytesIO()
        np.savez(file, allow_pickle=False, **arrays)
        return file.getvalue()
