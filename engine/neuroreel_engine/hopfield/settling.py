"""Update each cue until it stops changing, repeats itself or runs out of steps."""

from dataclasses import dataclass

import numpy as np

from neuroreel_engine.arrays import Floats, Indices
from neuroreel_engine.hopfield.dynamics import Conditions
from neuroreel_engine.hopfield.memory import Memory
from neuroreel_engine.hopfield.states import Flags, States, batches
from neuroreel_engine.progress import Progress


@dataclass(frozen=True)
class Runs:
    states: States  # (n_cues, n_units), the last of each run
    steps: Indices  # (n_cues,)
    energies: Floats  # (max_steps + 1, n_cues), set up to each cue's last step
    cycled: Flags  # went back and forth between two states
    unsettled: Flags  # was still changing at the last step

    def energy(self, cue: int) -> Floats:
        return self.energies[: self.steps[cue] + 1, cue]


def settle(memory: Memory, cues: States, conditions: Conditions, progress: Progress) -> Runs:
    dynamics = conditions.dynamics
    count, energy, stochastic = len(cues), memory.energy, dynamics.temperature > 0
    runs = Runs(
        states=np.empty_like(cues),
        steps=np.zeros(count, np.intp),
        energies=np.empty((dynamics.max_steps + 1, count)),
        cycled=np.zeros(count, np.bool_),
        unsettled=np.zeros(count, np.bool_),
    )
    work = 2**33 if dynamics.update == "sync" else 2**29  # visits are far slower than products
    for rows in batches(count, memory.patterns.count, memory.patterns.n_units, work):
        active = np.arange(rows.start, rows.stop)
        states = before = cues[rows]
        for step in range(dynamics.max_steps + 1):
            share = step / (dynamics.max_steps + 1)
            progress((rows.start + (rows.stop - rows.start) * share) / count)
            batch = conditions[active]
            products, runs.energies[step, active] = energy.evaluate(states, batch)
            # The update after the last step is not kept. It shows whether the run had ended.
            updated = energy.update(states, products, batch, step + 1)
            running = ((updated != states).any(axis=1) | stochastic) & ~runs.cycled[active]
            if dynamics.update == "sync" and not stochastic:
                runs.cycled[active] |= running & (updated == before).all(axis=1)
            if step == dynamics.max_steps:
                runs.unsettled[active] = running & (not stochastic)
                running[:] = False
            if not running.all():
                ended = active[~running]
                runs.states[ended], runs.steps[ended] = states[~running], step
                active, states, updated = active[running], states[running], updated[running]
            if not len(active):
                break
            before, states = states, updated
    return runs
