"""How a Hopfield memory learns and settles, and which setting a sweep varies."""

import math
from collections.abc import Iterable
from fractions import Fraction
from typing import Annotated, Any, Self

from pydantic import Field, model_validator

from neuroreel_engine.hopfield.names import Parameter, Update
from neuroreel_engine.specs.base import Value

MAX_POWER = 20
Power = Annotated[int, Field(ge=2, le=MAX_POWER)]
Beta = Annotated[float, Field(ge=1e-6, le=1e9)]
Number = Annotated[float, Field(ge=-1e9, le=1e9)]


class Dynamics(Value):
    """How the units are updated."""

    update: Update = "sync"
    """Update all units at once, or one at a time in random order."""
    threshold: Number = 0.0
    """A unit turns on when its field is above this. The scale of a field depends on the rule."""
    temperature: Annotated[float, Field(ge=0, le=1e9)] = 0.0
    """Above 0, units turn on by chance, and each run takes all its steps. Recall ends near 1."""
    max_steps: Annotated[int, Field(ge=1, le=1000)] = 100
    """The most steps that a run may take. A step updates every unit once."""
    damage: Annotated[float, Field(ge=0, le=1)] = 0.0
    """The share of the weights that are set to 0, in symmetric pairs."""


_USUAL_VALUES = {
    "noise": tuple(step / 20 for step in range(11)),
    "load": tuple(step / 50 for step in range(1, 16)),
    "temperature": tuple(step / 10 for step in range(14)),
    "damage": tuple(step / 20 for step in range(21)),
    "beta": tuple(float(f"{10 ** (step / 8):.3g}") for step in range(-8, 17)),
}


class Over(Value):
    """The setting to vary. Give `values`, or `start`, `stop` and `step`."""

    parameter: Parameter = "noise"
    """What to vary. Load is stored patterns ÷ units, and draws fresh random patterns."""
    values: Annotated[tuple[Number, ...], Field(min_length=1, fail_fast=True)] | None = None
    """The values to try. Every parameter but the threshold has a usual range by default."""
    start: Number | None = None
    """The first value."""
    stop: Number | None = None
    """Where to stop. This value is left out."""
    step: Number | None = None
    """The distance from one value to the next."""

    @model_validator(mode="before")
    @classmethod
    def _usual_values(cls, given: Any) -> Any:
        if isinstance(given, dict) and all(
            given.get(key) is None for key in ("values", "start", "stop", "step")
        ):
            return given | {"values": _USUAL_VALUES.get(str(given.get("parameter", "noise")))}
        return given

    @model_validator(mode="after")
    def _check_values(self) -> Self:
        bounds = [bound for bound in (self.start, self.stop, self.step) if bound is not None]
        if len(bounds) != (0 if self.values else 3):
            raise ValueError('Give either "values", or all of "start", "stop" and "step"')
        if self.step == 0 or self.count() < 1:
            raise ValueError('This range is empty. Make "step" lead from "start" toward "stop"')
        low, high = self.extremes()
        if self.parameter == "noise" and not 0 <= low <= high <= 1:
            raise ValueError("Noise is a chance. Keep every value from 0 to 1")
        if self.parameter == "damage" and not 0 <= low <= high <= 1:
            raise ValueError("Damage is a share of the weights. Keep every value from 0 to 1")
        if self.parameter == "temperature" and low < 0:
            raise ValueError("A temperature cannot be negative. Start at 0 or above")
        if self.parameter == "beta" and low < 1e-6:
            raise ValueError("β must be at least 0.000001. Start above 0")
        if self.parameter == "load" and low <= 0:
            raise ValueError("At a load of 0 or less nothing is stored. Start above 0")
        return self

    def count(self) -> int:
        if self.values:
            return len(self.values)
        start, stop, step = self._range()
        return math.ceil((stop - start) / step)

    def each(self) -> list[float]:
        """List the values. Check their `count` first: a range may hold any number."""
        return list(self.values or self._at(range(self.count())))

    def extremes(self) -> tuple[float, float]:
        ends = self.values or self._at([0, self.count() - 1])
        return min(ends), max(ends)

    def _at(self, positions: Iterable[int]) -> list[float]:
        start, _, step = self._range()
        return [float(start + position * step) for position in positions]

    def _range(self) -> list[Fraction]:
        # Read as the decimals that were typed, so that three steps of 0.1 make 0.3.
        return [Fraction(str(bound)) for bound in (self.start, self.stop, self.step)]


def patterns_at(load: float, n_units: int) -> int:
    return max(1, round(load * n_units))
