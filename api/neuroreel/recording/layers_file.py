"""A `Recording`, and the layers file that it writes."""

import os
from dataclasses import dataclass, field
from io import BytesIO
from pathlib import Path
from typing import IO
from zipfile import ZipFile, ZipInfo

import numpy as np

from neuroreel.files import atomic_write
from neuroreel.python_specs import File
from neuroreel.recording.batches import Array
from neuroreel_engine.specs.layers import GRID_PREFIX, RESERVED, VERSION


@dataclass(frozen=True, eq=False, repr=False)
class Recording:
    """The values that some rows take in each layer of a network.

    It may stand where the upload of a layers file belongs, in `run` and in the client.
    """

    layers: dict[str, Array]  # Each (n_rows, width), in the order that they run.
    rows: Array  # Which rows of X these are.
    total_rows: int
    units: dict[str, int] = field(default_factory=dict)  # Of the layers that were pooled.
    total_right: int | None = None
    r2: float | None = None  # Of all the rows of X, in a regression.
    labels: Array | None = None
    predictions: Array | None = None
    targets: Array | None = None
    names: Array | None = None
    pictures: Array | None = None
    grid: dict[str, Array] = field(default_factory=dict)
    notes: tuple[str, ...] = ()

    @property
    def accuracy(self) -> float | None:
        """The share of all the rows of X that the model gets right."""
        return None if self.total_right is None else self.total_right / self.total_rows

    def save(self, path: str | os.PathLike[str]) -> Path:
        """Write a layers file, and return its path."""
        with atomic_write(Path(path)) as file:
            self._write(file)
        return Path(path)

    def as_file(self) -> File:
        self._write(content := BytesIO())
        return File("layers.npz", content.getvalue())

    def __repr__(self) -> str:
        widths = {name: values.shape[1] for name, values in self.layers.items()}
        score = f"accuracy={self.accuracy}" if self.r2 is None else f"r2={self.r2}"
        summary = f"Recording(rows={len(self.rows)}, layers={widths}, {score})"
        return "\n".join([summary, *self.notes])

    def _write(self, file: IO[bytes]) -> None:
        sampled = len(self.rows) < self.total_rows
        units = [self.units.get(name, values.shape[1]) for name, values in self.layers.items()]
        arrays = {
            "version": VERSION,
            "labels": self.labels,
            "predictions": self.predictions,
            "targets": self.targets,
            "names": self.names,
            "pictures": self.pictures,
            "row_numbers": self.rows if sampled else None,
            "total_rows": self.total_rows if sampled else None,
            "total_right": self.total_right if sampled else None,
            "total_r2": self.r2 if sampled else None,
            "layer_units": units if self.units else None,
            **self.layers,
            **{GRID_PREFIX + name: values for name, values in self.grid.items()},
        }
        # `np.savez` would take a layer called "file" for its own argument.
        with ZipFile(file, "w") as archive:
            for name, values in arrays.items():
                if values is not None:
                    with archive.open(ZipInfo(f"{name}.npy"), "w", force_zip64=True) as member:
                        np.save(member, np.asarray(values), allow_pickle=False)


def layer_name(name: str) -> str:
    """Return a name that a layers file does not keep for something else."""
    return f"layer {name}" if name in RESERVED or name.startswith(GRID_PREFIX) else name
