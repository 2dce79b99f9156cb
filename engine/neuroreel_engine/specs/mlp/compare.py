"""The spec and the result of `mlp.compare`."""

from typing import Annotated, Any, Literal, Self

from pydantic import Field, TypeAdapter, ValidationError, model_validator

from neuroreel_engine.errors import InputError
from neuroreel_engine.estimates import mlp as estimates
from neuroreel_engine.estimates.comparison import comparison_bytes
from neuroreel_engine.limits import Limits
from neuroreel_engine.phrases import quote
from neuroreel_engine.specs.base import JobSpec, Reference, Seed, Value
from neuroreel_engine.specs.mlp.data import SETS_WITH, BuiltInData, Data, DataSize, data_references
from neuroreel_engine.specs.mlp.jobs import MlpTrain
from neuroreel_engine.specs.mlp.results import MlpTrainResult
from neuroreel_engine.specs.mlp.settings import Network, Training
from neuroreel_engine.specs.outputs import Outputs
from neuroreel_engine.specs.warp_view import WarpView

FEWEST_RUNS, MOST_RUNS = 2, 12
DATA_SOURCES = ("upload", "points", "name")  # The field that says where the rows come from.


class ComparedTraining(Training):
    """Minibatch gradient descent. By default every run takes all its steps, from one start."""

    early_stop: bool = False
    """Stop a run once its training rows are separated by a clear margin, or closely fitted."""
    restarts: Annotated[int, Field(ge=0)] = 0
    """Further starts from new weights, until one separates or fits the rows. The best is kept."""


class ComparedRun(Value):
    """A name, and the fields that this run changes. All that it leaves out is shared."""

    name: Annotated[str, Field(min_length=1, max_length=100)]
    """What the pictures and the result call this run."""
    dataset: Data | None = None
    """The fields of the data to change."""
    network: Network | None = None
    """The fields of the network to change."""
    training: ComparedTraining | None = None
    """The fields of the training to change."""
    seed: Seed | None = None
    """Another seed: for built-in data, the test rows, the first weights and the batches."""


PARTS: dict[str, TypeAdapter[Any]] = {
    "dataset": TypeAdapter(Data),
    "network": TypeAdapter(Network),
    "training": TypeAdapter(ComparedTraining),
}


class MlpCompare(JobSpec):
    """Train several networks that differ in a few fields, and show them side by side."""

    kind: Literal["mlp.compare"]
    """The kind of job."""
    dataset: Data = BuiltInData()
    """The points to classify or fit: a built-in set, your own points, or an uploaded table."""
    network: Network = Network()
    """The layers."""
    training: ComparedTraining = ComparedTraining()
    """How the weights are learned."""
    runs: Annotated[
        tuple[ComparedRun, ...], Field(min_length=FEWEST_RUNS, max_length=MOST_RUNS, fail_fast=True)
    ]
    """Each run's name, and what it changes."""
    view: WarpView = WarpView()
    """How the pictures look."""
    outputs: Annotated[
        tuple[str, ...],
        Outputs(
            animations=("training", "warp"), figures=("boundary", "loss"), files=("history.csv",)
        ),
    ] = ("training.gif", "boundary.png", "loss.png")
    """The artifacts to make."""

    @model_validator(mode="before")
    @classmethod
    def _runs_inherit(cls, fields: Any) -> Any:
        """Fill in each part that a run changes, so that it is checked as a whole."""
        runs = fields.get("runs") if isinstance(fields, dict) else None
        if not isinstance(runs, list | tuple) or len(runs) > MOST_RUNS:
            return fields
        runs = [dict(run) if isinstance(run, dict) else run for run in runs]
        for part, adapter in PARTS.items():
            changing = [run for run in runs if isinstance(run, dict) and run.get(part) is not None]
            shared = fields.get(part, {})
            is_valid = changing and isinstance(shared, dict) and _is_valid(adapter, shared)
            for run in changing:
                if not is_valid:  # The shared part's own error is reported, and only once.
                    run[part] = None if isinstance(shared, dict) else run[part]
                elif isinstance(run[part], dict):
                    kept = _kept_data(shared, run[part]) if part == "dataset" else shared
                    run[part] = kept | run[part]
        return fields | {"runs": runs}

    @model_validator(mode="after")
    def _runs_can_be_compared(self) -> Self:
        names, first = [run.name for run in self.runs], self.runs[0].dataset or self.dataset
        for index, run in enumerate(self.runs):
            if run.name in names[:index]:
                raise InputError(
                    f"two runs are called {quote(run.name)}; give each its own name",
                    f"/runs/{index}/name",
                )
            if (run.dataset or self.dataset).has_targets() != first.has_targets():
                raise InputError(
                    "one run has classes and another has targets, and their losses cannot be "
                    "compared; put them in separate jobs",
                    f"/runs/{index}/dataset",
                )
        return self

    def alone(self, index: int) -> MlpTrain:
        """Return the job that would train this run by itself, with the same outputs."""
        run = self.runs[index]
        return MlpTrain.model_construct(
            kind="mlp.train",
            seed=self.seed if run.seed is None else run.seed,
            dataset=run.dataset or self.dataset,
            network=run.network or self.network,
            training=run.training or self.training,
            view=self.view,
            outputs=self.outputs,
        )

    def blame(self, index: int, error: InputError) -> InputError:
        """Return an error of one run alone, pointing at the run if it changed that part."""
        part = error.pointer.removeprefix("/").partition("/")[0]
        if part in PARTS and getattr(self.runs[index], part):
            return InputError(str(error), f"/runs/{index}{error.pointer}")
        return error

    def references(self) -> list[Reference]:
        uploads = {each.id: each for each in data_references(self.dataset)}
        for index, run in enumerate(self.runs):
            for each in data_references(run.dataset):
                uploads.setdefault(each.id, Reference(each.id, f"/runs/{index}{each.pointer}"))
        return list(uploads.values())

    def check_limits(self, limits: Limits) -> None:
        specs = [self.alone(index) for index in range(len(self.runs))]
        for index, spec in enumerate(specs):
            try:
                spec.check_limits(limits)
            except InputError as error:
                raise self.blame(index, error) from None
        self.check_sizes([spec.dataset.size() for spec in specs], limits)

    def check_sizes(self, sizes: list[DataSize], limits: Limits) -> None:
        """Refuse the first runs, with data of these sizes, if together they need too much."""
        runs = [
            (size.rows, self.alone(index).network.widths(size.features, size.classes))
            for index, size in enumerate(sizes)
        ]
        batch_size = max(self.alone(index).training.batch_size for index in range(len(sizes)))
        needed = comparison_bytes(
            runs,
            n_data_sets=len({self.data_key(index) for index in range(len(sizes))}),
            keeps_checkpoints=self.alone(0).needs_history(),
            n_animations=sum(name.startswith(("warp.", "training.")) for name in self.outputs),
            pixels=self.view.width * self.view.height,
        )
        needed += max(estimates.batch_bytes(widths, batch_size) for _, widths in runs)
        limits.enforce("max_job_bytes", needed, "/runs")

    def data_key(self, index: int) -> tuple[int, int]:
        """Runs with the same key have the same rows, which are then read only once."""
        spec = self.alone(index)
        return id(spec.dataset), spec.seed if isinstance(spec.dataset, BuiltInData) else 0


def _is_valid(adapter: TypeAdapter[Any], value: object) -> bool:
    try:
        adapter.validate_python(value)
    except ValidationError:
        return False
    return True


def _kept_data(shared: dict[str, Any], changes: dict[str, Any]) -> dict[str, Any]:
    """Return the shared fields that still apply to data with these changes."""
    source = next((field for field in DATA_SOURCES if field in shared), "name")
    if any(field in changes for field in DATA_SOURCES if field != source):
        return {}
    name = changes.get("name")
    unsuited = [field for field, sets in SETS_WITH.items() if name and name not in sets]
    return {field: value for field, value in shared.items() if field not in unsuited}


class RunResult(MlpTrainResult):
    """How one run went. If it diverged, `steps` says when, and it has no figures."""

    name: str
    """The run's name."""
    diverged: bool
    """Whether the network's numbers grew without bound."""
    loss: float | None  # type: ignore[assignment]
    """The mean cross-entropy, or half the standardized targets' squared error. No penalties."""
    max_stretch: float | None  # type: ignore[assignment]
    """The most that the hidden layers magnify a small distance at a data point."""


class MlpCompareResult(Value):
    """How each run went."""

    runs: tuple[RunResult, ...]
    """In the order of the spec."""
    notes: tuple[str, ...]
    """What you may want to know about the pictures. Each run has notes of its own."""
