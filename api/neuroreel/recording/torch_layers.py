"""Names for the values in a traced PyTorch model, and the choice among them."""

from collections import Counter
from collections.abc import Mapping, Sequence
from itertools import groupby
from typing import Any

from neuroreel.recording.flow import Candidate
from neuroreel.recording.network import INPUT, LOGITS, MOST_LAYERS, OUTPUT
from neuroreel.recording.torch_trace import Place, Trace
from neuroreel_engine.arrays import evenly_spaced


def name_places(trace: Trace, usable: Sequence[Place]) -> dict[str, Place]:
    """Name each module's output, and each value that functions make between two modules."""
    named: dict[str, Place] = {}
    counts, flow = Counter[str](), trace.flow
    trunk = flow.trunk(trace.output_value or 0)
    latest, known = "", {0}
    for place in usable:
        value = trace.places[place].value
        if not place.taken:
            name = latest = place.module
        elif latest and value in trunk and flow.origin(value) not in known:
            name = f"after {latest}"
        else:
            continue
        known.add(flow.origin(value or 0))
        # A module of the model may well be called "output".
        counts[name] += 1
        suffix = " module" if name in (INPUT, OUTPUT, LOGITS) else ""
        named[name + suffix + (f" #{counts[name]}" if counts[name] > 1 else "")] = place
    return named


def default_layers(
    trace: Trace, named: Mapping[str, Place], modules: Mapping[str, Any]
) -> list[str]:
    def is_block(place: Place) -> bool:
        listed = place.module.rpartition(".")[2].isdigit()
        parts = dict(modules[place.module].named_children()).keys() - {"parametrizations"}
        return listed and not place.taken and bool(parts)

    if trace.output_value is None:
        # The flow was lost, as when `forward` goes through NumPy. Show the outermost modules.
        outermost = [name for name in named if "." not in name][:-1]
        return [outermost[place] for place in evenly_spaced(len(outermost), MOST_LAYERS - 2)]
    candidates = []
    for value, group in groupby(named, lambda name: trace.places[named[name]].value):
        # Nested modules end in the same value, the outermost last. A block's name says the most.
        names = list(group)
        blocks = [name for name in names if is_block(named[name])]
        name = (blocks or names)[-1]
        if value is not None:
            candidates.append(Candidate(name, value, name.count("."), bool(blocks)))
    candidates.sort(key=lambda each: each.value)
    return [each.name for each in trace.flow.choose(candidates, trace.output_value)]


def layer_names(
    layers: Sequence[Any], named: Mapping[str, Place], modules: Mapping[str, Any]
) -> list[str]:
    """Take names, titles or modules. A module that runs several times gives each of its calls."""
    titled, names = {title(name, modules): name for name in named}, []
    for layer in layers:
        name = titled.get(str(layer), str(layer))
        calls = [
            each
            for each, place in named.items()
            if not place.taken and (place.module == name or modules[place.module] is layer)
        ]
        names += [name] if name in (INPUT, OUTPUT, LOGITS) else calls or [name]
    return names


def title(name: str, modules: Mapping[str, Any]) -> str:
    """Make a name fit for a caption: "bert.encoder.layer.3" becomes "layer.3"."""
    path = name.removeprefix("after ").partition(" ")[0]
    if path.isdigit() and path in modules:  # A Sequential only numbers its modules.
        return name.replace(path, f"{type(modules[path]).__name__} ({path})", 1)
    parts = path.split(".")
    for start in range(len(parts) - 1, 0, -1):
        end = ".".join(parts[start:])
        is_word = not parts[start].isdigit() and end not in (INPUT, OUTPUT, LOGITS)
        if is_word and sum(f".{each}".endswith(f".{end}") for each in modules) == 1:
            return name.replace(path, end, 1)
    return name
