"""How the input flows through a network's operations, and which values are worth a stage.

A value inside a residual branch, or one head of attention, is only a part of what the network
knows at that depth. A stage should be on the trunk: a value that no other path goes around.
"""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from itertools import accumulate, groupby
from math import prod

from neuroreel.recording.network import MOST_LAYERS, Head
from neuroreel_engine.arrays import evenly_spaced

# Operations go by PyTorch's or ONNX's names, in lower case and without underscores.
WEIGHTED = (
    *("linear", "bilinear", "gemm", "addmm", "matmul", "mm", "einsum", "conv", "embedding"),
    *("lstm", "gru", "rnn", "multiheadattention", "fusedconv", "fusedgemm", "qlinear"),
)
SQUASHING = {"softmax", "logsoftmax", "sigmoid"}
RESHAPING = {
    *("view", "reshape", "flatten", "squeeze", "unsqueeze", "permute", "transpose", "contiguous"),
    *("identity", "dropout", "clone", "cast", "to", "float"),
}


@dataclass(frozen=True)
class Operation:
    name: str
    sources: tuple[int, ...]
    channels: int | None = None  # Of a convolution.

    @property
    def weighted(self) -> bool:
        return self.name.startswith(WEIGHTED)


@dataclass(frozen=True)
class Candidate:
    """A value that can be recorded."""

    name: str
    value: int  # The operation that made it.
    nesting: int = 0  # How many modules it lies within.
    block: bool = False  # It ends one of a list of blocks.


@dataclass
class Flow:
    """The operations that depend on the input, in order. A value is its operation's index."""

    operations: list[Operation] = field(default_factory=lambda: [Operation("input", ())])

    def add(self, name: str, sources: Iterable[int], channels: int | None = None) -> int:
        self.operations.append(Operation(name.lower().replace("_", ""), tuple(sources), channels))
        return len(self.operations) - 1

    def channels_first(self, value: int, row: tuple[int, ...]) -> bool:
        """Tell whether a value, with rows of this shape, is laid out as a convolution's output."""
        weighted = [each.channels for each in self.operations[: value + 1] if each.weighted]
        convolved = [channels for channels in weighted if channels is not None]
        if not convolved:
            return False
        if weighted[-1] is None:  # A linear map works on the last axis, but may be turned back.
            return row[0] == convolved[-1] != row[-1]
        # A vision transformer moves the channels of its one convolution to the end.
        return row[0] == convolved[-1] or row[-1] != convolved[-1]

    def origin(self, value: int) -> int:
        """Go back past the operations that only rearrange numbers."""
        while self.operations[value].name in RESHAPING:
            value = self.operations[value].sources[0]
        return value

    def final(self, outputs: Sequence[int | None]) -> int:
        """Choose among a model's outputs: the first, unless more weights make another from it.

        So `return features, logits` gives the logits, as `return logits, features` does.
        """
        ends, chosen = [self._last_weighted(output or 0) for output in outputs], 0
        for index, end in enumerate(ends):
            if ends[chosen] in self._ancestors(end):
                chosen = index
        return chosen

    def logits(self, output: int) -> int:
        """Go back past a final softmax or sigmoid, which would crush each class into a dot."""
        last = self.operations[self.origin(output)]
        if last.name == "concat" and self.operations[last.sources[0]].sources == last.sources[1:]:
            last = self.operations[last.sources[1]]  # Two classes' probabilities: 1 − p, and p.
        return self.origin(last.sources[0] if last.name in SQUASHING else output)

    def head(self, output: int, row: tuple[int, ...]) -> Head:
        """Describe an output whose rows have this shape."""
        if sum(length > 1 for length in row) > 1:
            return Head()
        last = self.operations[self.origin(output)]
        # A bias may be added in a step of its own.
        biased = last.name == "add" and self.operations[last.sources[0]].weighted
        is_squashed = self.logits(output) != self.origin(output)
        return Head(prod(row), last.weighted or biased, is_squashed, has_logits=is_squashed)

    def trunk(self, output: int) -> set[int]:
        """Return the values that every path from the input to the output passes through.

        A path around more than half of the weights is not counted. It is a mask or a long skip,
        and would leave nothing to show.
        """
        depths, trunk = self._depths(), set()
        needed, reach = {output}, output  # `reach` is the earliest value that is still read.
        for value in range(output, -1, -1):
            if value in needed:
                if reach >= value:
                    trunk.add(value)
                for source in self.operations[value].sources:
                    needed.add(source)
                    if 2 * (depths[value] - depths[source]) <= depths[output]:
                        reach = min(reach, source)
        return trunk

    def choose(self, candidates: Sequence[Candidate], output: int) -> list[Candidate]:
        """Pick the stages between the input and the output, from candidates in running order."""
        depths, trunk = self._depths(), self.trunk(output)
        logits = self.logits(output)
        inner = [
            each
            for each in candidates
            if each.value in trunk and depths[each.value] and self.origin(each.value) < logits
        ]
        chosen = []
        # Weights, normalization, activation function and pooling make one layer: show its end.
        for depth, group in groupby(inner, lambda each: depths[each.value]):
            steps = list(group)
            end = self.origin(steps[-1].value)
            ends = [each for each in steps if self.origin(each.value) == end]
            # Of the modules that end there, the outermost has the shortest name.
            around = [each for each in ends if f"{each.name}." in f"{ends[0].name}."]
            last = min(around, key=lambda each: each.nesting)
            chosen += [each for each in steps if each.block and each.value < last.value][-1:]
            chosen += [last] if depth < depths[output] or last.block else []
        return _thinned(chosen, MOST_LAYERS - 2)

    def _last_weighted(self, value: int) -> int:
        while value and not self.operations[value].weighted:
            value = max(self.operations[value].sources)
        return value

    def _ancestors(self, value: int) -> set[int]:
        found = set(self.operations[value].sources)
        for earlier in range(value - 1, 0, -1):
            if earlier in found:
                found.update(self.operations[earlier].sources)
        return found

    def _depths(self) -> list[int]:
        return list(accumulate(int(each.weighted) for each in self.operations))


def _thinned(chosen: list[Candidate], most: int) -> list[Candidate]:
    """Leave out the most deeply nested while enough remain. Then keep an even spread."""
    while len(chosen) > most:
        deepest = max(each.nesting for each in chosen)
        outer = [each for each in chosen if each.nesting < deepest]
        if len(outer) < most // 2:
            return [chosen[place] for place in evenly_spaced(len(chosen), most)]
        chosen = outer
    return chosen
