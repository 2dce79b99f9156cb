"""One figure or animation while it is drawn: its page, its format, and notes for the user."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass, field

from neuroreel_engine.drawing.page import Page
from neuroreel_engine.drawing.text import undrawable_notes
from neuroreel_engine.progress import Progress, no_progress


@dataclass
class Rendering:
    page: Page
    format: str
    progress: Progress = no_progress
    check_frames: Callable[[int], None] = lambda count: None  # may refuse a number of frames
    _labels: list[str] = field(default_factory=list, init=False)
    _sample: str = field(default="", init=False)

    def record_labels(self, labels: Iterable[str]) -> None:
        """Remember the user's labels that are shown, to report characters that no font has."""
        self._labels += labels

    def record_sample(self, shown: int, total: int, things: str) -> str:
        """Remember how many are shown. Return a caption that says so, or "" if all are."""
        self._sample = f"{shown:,} of {total:,} {things}" if shown < total else ""
        return self._sample and f"{self._sample} shown"

    def notes(self, name: str) -> list[str]:
        sample = [f"{name} shows {self._sample}."] if self._sample else []
        return sample + undrawable_notes([*self.page.view.texts, *self._labels])
