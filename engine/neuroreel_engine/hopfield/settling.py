"""Update each cue until it stops changing, repeats itself or runs out of steps."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from neuroreel_engine.arrays import Flags, Floats, Indices
from neuroreel_engine.hopfield import lockstep
from neuroreel_engine.hopfield.cues import CueSet
from neuroreel_engine.hopfield.dynamics import Conditions
from neuroreel_engine.hopfield.kernels import count_agreement
from neuroreel_engine.hopfield.memory import Memory
from neuroreel_engine.hopfield.states import States, batches, signs
from neuroreel_engine.hopfield.threads import side_by_side
from neuroreel_engine.progress import Progress, no_progress


@dataclass(frozen=True)
class Runs:
    states: States  # (n_cues, n_units), the last of each run
    # What is judged: the last state or, above temperature 0, the sign of each unit's mean over
    # the second half of the run.
    results: States
    steps: Indices  # (n_cues,)
    energies: Floats  # (max_steps + 1, n_cues), set up to each cue's last step
    overlaps: Floats  # the same, with each cue's source if it has one
    swings: Indices  # how many units went back and forth, where a run ended in a cycle
    unsettled: Flags  # was still changing at the last step

    def energy(self, cue: int) -> Floats:
        return self.energies[: self.steps[cue] + 1, cue]

    def overlap(self, cue: int) -> Floats:
        return self.overlaps[: self.steps[cue] + 1, cue]


def settle(
    memory: Memory,
    cues: CueSet,
    conditions: Conditions,
    progress: Progress = no_progress,
    curves: bool = True,
) -> Runs:
    dynamics, count, states = conditions.dynamics, len(cues), np.empty_like(cues.states)
    runs = Runs(
        states=states,
        results=np.empty_like(states) if conditions.thermal else states,
        steps=np.full(count, dynamics.max_steps),
        energies=np.empty((curves * (dynamics.max_steps + 1), count)),
        overlaps=np.empty((curves * (dynamics.max_steps + 1), count)),
        swings=np.zeros(count, np.intp),
        unsettled=np.zeros(count, np.bool_),
    )
    if not curves and lockstep.suits(memory, conditions):
        runs.states[:], sums = lockstep.run(memory, cues.states, conditions, progress)
        runs.results[:] = _mean_signs(sums, runs.states)
        return runs
    work = 2**33 if dynamics.update == "sync" else 2**29  # visits are far slower than products
    run = _run_all_steps if conditions.thermal else _run_until_settled

    def run_batch(rows: slice, part: Progress) -> None:
        run(_Stepper(memory, cues, conditions, runs, part), np.arange(rows.start, rows.stop))

    parts = batches(count, memory.patterns.count, memory.patterns.n_units, work)
    side_by_side(run_batch, list(parts), progress)
    return runs


@dataclass(frozen=True)
class _Stepper:
    memory: Memory
    cues: CueSet
    conditions: Conditions
    runs: Runs
    progress: Progress

    def advance(self, states: States, products: Floats, active: Indices, step: int) -> States:
        """Record these cues' states after this many steps, and return their next states."""
        runs, batch, energy = self.runs, self.conditions[active], self.memory.energy
        self.progress(step / (batch.dynamics.max_steps + 1))
        if len(runs.energies):
            runs.energies[step, active] = energy.energies(states, products, batch)
            if self.cues.sources is not None:
                stored, sources = self.memory.patterns.states, self.cues.sources[active]
                agreement = count_agreement(states, stored, sources)
                runs.overlaps[step, active] = agreement / states.shape[1]
        return energy.update(states, products, batch, step + 1)


def _run_until_settled(stepper: _Stepper, active: Indices) -> None:
    runs, dynamics = stepper.runs, stepper.conditions.dynamics
    states = before = stepper.cues.states[active]
    products, n_units = stepper.memory.energy.products(states), states.shape[1]
    for step in range(dynamics.max_steps + 1):
        # The update after the last step is not kept. It shows whether the run had ended.
        updated, each = stepper.advance(states, products, active, step), np.arange(len(active))
        agreement = count_agreement(updated, states, each)
        running = (agreement < n_units) & (runs.swings[active] == 0)
        if dynamics.update == "sync":
            cycled = running & (count_agreement(updated, before, each) == n_units)
            runs.swings[active[cycled]] = (n_units - agreement[cycled]) // 2
        if step == dynamics.max_steps:
            runs.unsettled[active] = running
            running[:] = False
        if not running.all():
            ended = active[~running]
            runs.states[ended], runs.steps[ended] = states[~running], step
            active, states, updated = active[running], states[running], updated[running]
            products = products[running]
        if not len(active):
            break
        before, states = states, updated
        products = stepper.memory.energy.products_after(products, before, states)


def _run_all_steps(stepper: _Stepper, active: Indices) -> None:
    last, products = stepper.conditions.dynamics.max_steps, stepper.memory.energy.products
    states = stepper.cues.states[active]
    sums = np.zeros(states.shape, np.int16)
    for step in range(last):
        states = stepper.advance(states, products(states), active, step)
        if step >= last // 2:
            sums += states
    stepper.advance(states, products(states), active, last)  # only to record the last state
    stepper.runs.states[active], stepper.runs.results[active] = states, _mean_signs(sums, states)


def _mean_signs(sums: NDArray[np.int16], last: States) -> States:
    """A unit that was on as often as off keeps its last sign."""
    return signs(2 * sums + last > 0)
