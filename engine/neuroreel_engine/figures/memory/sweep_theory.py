"""The theory of Hebb's rule, as curves to draw beside a sweep."""

import numpy as np

from neuroreel_engine.arrays import Floats
from neuroreel_engine.drawing.chart import Axis
from neuroreel_engine.figures.memory.panels.sweep_map import Phases
from neuroreel_engine.hopfield import theory
from neuroreel_engine.hopfield.sweeps import Sweep
from neuroreel_engine.specs.hopfield.cues import NoisyCues
from neuroreel_engine.specs.hopfield.jobs import HopfieldSweep
from neuroreel_engine.specs.hopfield.patterns import RandomPatterns


def theory_holds(spec: HopfieldSweep, sweep: Sweep) -> bool:
    """It is about random patterns under Hebb's rule, with no threshold and no damage."""
    plain = not (sweep.plan.fixed.threshold or sweep.plan.fixed.damage)
    copies = isinstance(spec.cues, NoisyCues) and isinstance(spec.patterns, RandomPatterns)
    return plain and copies and "hebb" in sweep.rules


def expected_overlaps(sweep: Sweep) -> Floats | None:
    """Return the overlap against the swept parameter, shape (n, 2), if theory gives it."""
    plan, count, n_units = sweep.plan, sweep.patterns.count, sweep.patterns.n_units
    one_step = plan.dynamics.max_steps == 1
    fixed = plan.fixed._replace(load=max(count - 1, 1e-9) / n_units)
    if one_step:
        known = plan.parameter in ("load", "noise") and plan.dynamics.update == "sync"
        known &= not fixed.temperature
    else:
        known = plan.parameter in ("load", "temperature")
        if count <= np.log2(n_units):  # so few patterns are no load: m = tanh(m / T)
            fixed = fixed._replace(load=0)
    if not known:
        return None
    values = np.linspace(plan.values.min(), plan.values.max(), 120)
    settings = [fixed._replace(**{plan.parameter: value}) for value in values.tolist()]
    sample = sweep.samples[0]
    start = float((sample.cues * sample.targets[0]).mean())  # for exact flips
    overlaps = [
        theory.overlap_after_one_step(
            at.load, 1 - 2 * at.noise if "noise" in plan.over or at.noise else start
        )
        if one_step
        else theory.retrieval_overlap(at.load, at.temperature)
        for at in settings
    ]
    return np.column_stack([values, overlaps])


def phases(x: Axis, y: Axis) -> Phases:
    """Return the phases of Amit, Gutfreund and Sompolinsky, for axes of load and temperature."""
    temperatures = np.linspace(0, 1, 41)
    capacities = [theory.capacity(each) for each in temperatures.tolist()]
    loads = max(x.high, 0) * np.linspace(0, 1, 60) ** 2
    glass = theory.glass_temperature(loads)
    names = [("Retrieval", 0.05, 0.2), ("Spin glass", 0.7 * x.high, 0.75)]
    if x.high < 0.05:  # that point would be in the retrieval phase
        names.pop()
    if y.high > (edge := np.interp(0.35 * x.high, loads, glass)) + 0.1:
        names.append(("Disorder", 0.2 * x.high, (y.high + edge) / 2))
    return Phases(
        np.column_stack([capacities, temperatures]), np.column_stack([loads, glass]), names
    )
