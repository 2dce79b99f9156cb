"""Make the artifacts that a spec asks for."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import partial

from neuroreel_engine.context import Context
from neuroreel_engine.drawing.page import Page
from neuroreel_engine.figures.memory.rendering import Rendering
from neuroreel_engine.hopfield.names import RULES_WITHOUT_WEIGHTS, Rule
from neuroreel_engine.progress import Progress
from neuroreel_engine.specs.outputs import ANIMATION_FORMATS
from neuroreel_engine.specs.view import View

Draw = Callable[[Rendering], bytes]


@dataclass(frozen=True)
class Makers:
    """How to make each artifact. Files go by their whole name, and pictures by their stem."""

    figures: dict[str, Draw]
    files: Mapping[str, Callable[[Progress], bytes]]
    animations: dict[str, Draw] = field(default_factory=dict)


def without_weights(names: list[str], rule: Rule) -> tuple[list[str], list[str]]:
    """Ask for the overlaps if the rule has no weights. Return the names, and a note."""
    if rule not in RULES_WITHOUT_WEIGHTS or not any("weights." in name for name in names):
        return names, []
    note = f'The rule "{rule}" has no weights, so the overlaps are drawn instead.'
    return [name.replace("weights.", "overlaps.") for name in names], [note]


def make_artifacts(
    names: Sequence[str], makers: Makers, view: View, context: Context
) -> tuple[dict[str, bytes], list[str]]:
    """Make each named artifact once. Return them, and the notes about the pictures."""
    names = list(dict.fromkeys(names))
    check_frames = partial(context.limits.enforce, "max_frames", pointer="/outputs")
    artifacts, notes = {}, []
    for index, name in enumerate(names):
        progress = context.phase("drawing", index / len(names), (index + 1) / len(names))
        progress(0)
        if name in makers.files:
            artifacts[name] = makers.files[name](progress)
            continue
        stem, _, format = name.partition(".")
        pictures = makers.animations if format in ANIMATION_FORMATS else makers.figures
        rendering = Rendering(Page(view), format, progress, check_frames)
        artifacts[name] = pictures[stem](rendering)
        notes += rendering.notes(name)
    return artifacts, list(dict.fromkeys(notes))
