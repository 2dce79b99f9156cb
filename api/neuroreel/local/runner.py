"""`neuroreel.run`, and the `Run` that it returns.

The engine is imported inside functions, so that `from neuroreel import *` does not load it.
"""

import os
from collections.abc import Callable
from dataclasses import dataclass
from html import escape
from pathlib import Path
from typing import TYPE_CHECKING, Any

from neuroreel.files import write_files
from neuroreel.previews import EXPLORER, PREVIEW_TYPES, embedded_explorer, embedded_preview
from neuroreel.python_specs import Spec, to_json

if TYPE_CHECKING:
    from neuroreel.local.jobs import JobRecord


@dataclass(frozen=True, eq=False, repr=False)
class Run:
    """A finished job: its `result` as a dict, and the bytes of its `artifacts` by name.

    It may stand in a later spec where a job's id belongs.
    """

    result: dict[str, Any]
    artifacts: dict[str, bytes]
    _record: "JobRecord"

    def save(self, folder: str | os.PathLike[str]) -> list[Path]:
        """Write every artifact into a folder, which is made if needed. Return the paths."""
        return write_files(self.artifacts, folder)

    def __repr__(self) -> str:
        return f"Run(kind={self._record.spec.kind!r}, artifacts={list(self.artifacts)})"

    def _repr_html_(self) -> str | None:
        """Show every picture in a notebook, animations first, and then the result's notes."""
        from neuroreel_engine.specs.outputs import media_type

        pictures = [
            embedded_preview(name, preview_type, data)
            for preview_type in PREVIEW_TYPES
            for name, data in self.artifacts.items()
            if media_type(name) == preview_type
        ]
        if EXPLORER in self.artifacts:
            pictures[:1] = [embedded_explorer(self.artifacts[EXPLORER], *pictures[:1])]
        if not pictures:
            return None
        notes = [escape(note) for note in self.result.get("notes", [])]
        # The classes stop MathJax from reading "$" in a column's name as the start of a formula.
        start = '<div class="tex2jax_ignore mathjax_ignore">'
        return "\n".join(f"{start}{part}</div>" for part in pictures + notes)


def run(spec: Spec, progress: Callable[[str, float], Any] | None = None) -> Run:
    """Run a job in this process, and return what a worker would have made.

    The spec may hold arrays; a `Path`, bytes, a DataFrame or a `Recording` where an upload's id
    belongs; and an earlier `Run` where a job's id belongs. `progress` is called with the name of
    the phase and the share of the job that is done. It may raise, to stop the job.
    """
    from neuroreel.local.jobs import Inputs, run_job

    inputs = Inputs()

    def id_of(value: object) -> str | None:
        return inputs.add_job(value._record) if isinstance(value, Run) else None

    body = to_json(spec, inputs.add_file, id_of)
    return Run(*run_job(body, inputs, progress or (lambda phase, done: None)))
