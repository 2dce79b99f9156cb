"""What a job is given besides its spec, and what it gives back."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Self, TypeVar

from neuroreel_engine.limits import Limits
from neuroreel_engine.progress import Progress, progress_between
from neuroreel_engine.specs.base import JobSpec, Value

T = TypeVar("T")

# Takes the name of the phase, such as "training", and the share of the whole job that is done.
# It may raise, to stop the job.
JobProgress = Callable[[str, float], None]


@dataclass(frozen=True)
class Upload:
    name: str
    data: bytes


@dataclass(frozen=True)
class EarlierJob:
    """A succeeded training job, with its `model.json` or `memory.npz`."""

    spec: JobSpec
    model: bytes


@dataclass(frozen=True)
class Context:
    """All that a job needs besides its spec. The mappings go by id, and may load lazily."""

    uploads: Mapping[str, Upload] = field(default_factory=dict)
    jobs: Mapping[str, EarlierJob] = field(default_factory=dict)
    progress: JobProgress = lambda phase, done: None
    limits: Limits = field(default_factory=Limits)

    def phase(self, name: str, start: float = 0, stop: float = 1) -> Progress:
        """Return the progress of a phase that takes this span of the job."""
        return progress_between(lambda done: self.progress(name, done), start, stop)

    def phases(self, name: str, items: Sequence[T]) -> Iterator[tuple[T, Progress]]:
        """Start an equal span of the job for each item in turn."""
        for index, item in enumerate(items):
            progress = self.phase(name, index / len(items), (index + 1) / len(items))
            progress(0)
            yield item, progress

    def part(self, start: float, stop: float) -> Self:
        """Return the context of a part that counts from 0 to 1 within this span of the job."""
        return replace(self, progress=lambda phase, done: self.phase(phase, start, stop)(done))


@dataclass(frozen=True)
class JobOutput:
    result: Value
    artifacts: dict[str, bytes]
