"""Hebb's rule under `async` above temperature 0, for many cues side by side.

This is the work of a phase diagram. The cues visit their units in one order, so each takes a lane
of the processor's vectors, and Hebb's whole numbers fit in 16 bits. The states are exactly those
that `settling` reaches one cue at a time.
"""

# Numba's code generation has no type annotations.
# mypy: allow-untyped-calls, allow-untyped-defs, disable-error-code=call-arg

import numpy as np
from llvmlite import ir
from numba import njit, types
from numba.core import cgutils
from numba.extending import intrinsic

from neuroreel_engine.arrays import Floats, Singles
from neuroreel_engine.hopfield.bits import LANES, Shorts, lanes
from neuroreel_engine.hopfield.dynamics import Conditions
from neuroreel_engine.hopfield.energy import QuadraticEnergy
from neuroreel_engine.hopfield.kernels import logistic_noise, noise_seeds, visiting_orders
from neuroreel_engine.hopfield.memory import Memory
from neuroreel_engine.hopfield.states import Keys, Orders, States
from neuroreel_engine.progress import Progress


def suits(memory: Memory, conditions: Conditions) -> bool:
    """Tell whether these runs are of the right kind, and no field can pass 16 bits."""
    patterns = memory.patterns
    return (
        (memory.rule, memory.damage, conditions.dynamics.update) == ("hebb", 0, "async")
        and conditions.share_orders(patterns.n_units)
        and not conditions.thresholds.any()
        and patterns.count <= patterns.n_units
        and patterns.count * patterns.n_units**2 < 2**30  # a quick estimate of what follows
        and _largest_field(patterns.values) < 2**15 - 64
    )


def _largest_field(patterns: Floats) -> float:
    """No field exceeds √N times the length of a row of XᵀX, which is found without forming it."""
    squared_lengths = ((patterns @ patterns.T) @ patterns * patterns).sum(axis=0)
    return float(np.sqrt(patterns.shape[1] * squared_lengths.max()))


def run(
    memory: Memory, cues: States, conditions: Conditions, progress: Progress
) -> tuple[States, Shorts]:
    """Return the last states, and each unit's sum over the second half of the run."""
    assert isinstance(memory.energy, QuadraticEnergy)
    patterns, steps = memory.patterns, range(1, conditions.dynamics.max_steps + 1)
    orders = np.concatenate(
        [visiting_orders(conditions.shared_key, step, patterns.n_units) for step in steps]
    )
    columns = patterns.columns.astype(np.int16)
    scales = memory.energy.noise_scales(conditions)
    last, sums = np.empty_like(cues), np.empty(cues.shape, np.int16)
    states, overlaps = lanes(patterns.n_units), lanes(patterns.count)
    for start in range(0, len(cues), LANES):
        progress(start / len(cues))
        own = np.arange(start, start + LANES).clip(max=len(cues) - 1)  # spare lanes repeat a cue
        states[:], overlaps[:] = cues[own].T, patterns.overlaps(cues[own]).T
        summed = _run_lanes(states, overlaps, columns, orders, conditions.keys[own], scales[own])
        last[own], sums[own] = states.T, summed.T
    return last, sums


@njit(cache=True, nogil=True, error_model="numpy")
def _run_lanes(
    states: Shorts,
    overlaps: Shorts,
    columns: Shorts,
    orders: Orders,
    keys: Keys,
    scales: Singles,
) -> Shorts:
    """Take a step for each order. `states` and `overlaps` have a column for each cue."""
    count, previous = np.int16(len(overlaps)), 0
    sums, fields = np.zeros_like(states), np.zeros(LANES, np.int16)
    changes, noise = np.zeros(LANES, np.int16), np.zeros(LANES, np.float32)
    for step in range(len(orders)):
        seeds = noise_seeds(keys, step + 1)
        for unit in orders[step]:
            for lane in range(len(seeds)):
                noise[lane] = scales[lane] * logistic_noise(seeds[lane], unit)
            _carry_and_sum(overlaps, columns, previous, changes, np.intp(unit), fields)
            for lane in range(len(seeds)):
                old = states[unit, lane]
                field = np.int16(fields[lane] - count * old)
                new = np.int16(1 if np.float32(field) > noise[lane] else -1)
                states[unit, lane], changes[lane] = new, new - old
            previous = np.intp(unit)
        if step >= len(orders) // 2:
            sums += states
    return sums


@intrinsic
def _carry_and_sum(typing, overlaps, columns, previous, changes, unit, fields):
    """Carry the last visit's changes into the overlaps, and sum this unit's fields, in one pass.

        overlaps += np.outer(columns[previous], changes)
        fields[:] = columns[unit] @ overlaps

    Written as a Numba loop, this keeps its sums in memory and not in registers.
    """

    def build(context, builder, signature, arguments):
        overlaps, columns, changes, fields = (
            context.make_array(signature.args[i])(context, builder, arguments[i])
            for i in (0, 1, 3, 5)
        )
        vector, count = (
            ir.VectorType(ir.IntType(16), LANES),
            builder.extract_value(columns.shape, 1),
        )
        rows, change, total = (
            builder.bitcast(array.data, vector.as_pointer())
            for array in (overlaps, changes, fields)
        )
        change = builder.load(change, align=2)
        running = cgutils.alloca_once_value(builder, vector(None))

        def spread(unit: ir.Value, pattern: ir.Value) -> ir.Value:
            place = builder.add(builder.mul(unit, count), pattern)
            sign = builder.load(builder.gep(columns.data, [place]))
            first = builder.insert_element(vector(None), sign, ir.IntType(32)(0))
            return builder.shuffle_vector(first, first, ir.VectorType(ir.IntType(32), LANES)(None))

        with cgutils.for_range(builder, count) as loop:
            row = builder.gep(rows, [loop.index])
            carried = builder.mul(spread(arguments[2], loop.index), change)
            overlap = builder.add(builder.load(row, align=2), carried)
            builder.store(overlap, row, align=2)
            vote = builder.mul(spread(arguments[4], loop.index), overlap)
            builder.store(builder.add(builder.load(running), vote), running)
        builder.store(builder.load(running), total, align=2)

    return types.void(overlaps, columns, types.intp, changes, types.intp, fields), build
