"""An even random sample of a stream of rows, in fixed memory."""

from collections.abc import Mapping

import numpy as np

from neuroreel.recording.batches import Array


class Reservoir:
    """Keeps every row until it is full. Then each new row may replace a random one (Vitter's R)."""

    def __init__(self, capacity: int, widths: Mapping[str, int]) -> None:
        # Memory that is never written costs nothing.
        self._values = {name: np.empty((capacity, n), np.float32) for name, n in widths.items()}
        self._rows = np.empty(capacity, np.int64)
        self._random = np.random.default_rng(0)
        self.seen = 0

    def add(self, layers: Mapping[str, Array], count: int) -> None:
        rows, capacity = self.seen + np.arange(count), len(self._rows)
        slots = np.where(rows < capacity, rows, self._random.random(count) * (rows + 1)).astype(int)
        # Of the rows that draw one slot, the last stays.
        slots, from_end = np.unique(slots[::-1], return_index=True)
        slots, kept = slots[slots < capacity], (count - 1 - from_end)[slots < capacity]
        self._rows[slots] = rows[kept]
        for name, values in self._values.items():
            values[slots] = layers[name][kept]
        self.seen += count

    def finish(self) -> tuple[Array, dict[str, Array]]:
        """Return the indices of the rows kept, in order, and their values."""
        order = np.argsort(self._rows[: self.seen])
        return self._rows[order], {
            name: self._values.pop(name)[order] for name in list(self._values)
        }
