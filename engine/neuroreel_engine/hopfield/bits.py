"""The two costly products of an update, Xs and Xᵀa, for patterns X that are held as bits."""

# Numba's code generation has no type annotations.
# mypy: allow-untyped-calls, allow-untyped-defs, disable-error-code=call-arg

import math

import numpy as np
from llvmlite import ir
from numba import njit, types
from numba.core import cgutils
from numba.extending import intrinsic
from numpy.typing import NDArray

from neuroreel_engine.arrays import Bytes, Flags, Floats
from neuroreel_engine.hopfield.kernels import sign_unless_close
from neuroreel_engine.hopfield.states import States

Words = NDArray[np.uint64]
Shorts = NDArray[np.int16]

LANES = 64  # cues that go side by side, each with 16 bits of the processor's vectors
STRIP = 128  # units whose sums wait in the fastest cache


def lanes(rows: int) -> Shorts:
    """Return room, shape (rows, LANES), placed so that no vector lies across two cache lines."""
    room = np.empty(rows * LANES + 32, np.int16)
    return room[-room.ctypes.data % 64 // 2 :][: rows * LANES].reshape(rows, LANES)


def as_words(flags: Flags | States) -> Words:
    """Pack each row into 64-bit words, with a bit for each entry that is not 0."""
    packed = np.packbits(flags, axis=1)
    words = np.zeros((len(flags), -(-packed.shape[1] // 8)), np.uint64)
    words.view(np.uint8)[:, : packed.shape[1]] = packed
    return words


def overlaps(states: States, patterns: Words) -> Floats:
    """Return Xs for each state. `patterns` has a column of words for each pattern."""
    sums = np.empty((len(states), patterns.shape[1]), np.float32)
    differing = np.empty(patterns.shape[1], np.int64)
    _count_overlaps(as_words(states > 0), as_words(states), patterns, differing, sums)
    return sums


@njit(cache=True, nogil=True)
def _count_overlaps(
    on: Words, visible: Words, patterns: Words, differing: NDArray[np.int64], sums: Floats
) -> None:
    for cue in range(len(on)):
        total = 0
        for k in range(len(differing)):
            differing[k] = 0
        for word in range(len(patterns)):
            own, seen, stored = on[cue, word], visible[cue, word], patterns[word]
            total += _count_bits(seen)
            for k in range(len(differing)):
                differing[k] += _count_bits((own ^ stored[k]) & seen)
        for k in range(len(differing)):
            sums[cue, k] = np.int32(total - 2 * differing[k])


@intrinsic
def _count_bits(typing, word):
    return types.int64(word), lambda context, builder, signature, given: builder.ctpop(given[0])


def as_codes(patterns: States) -> Bytes:
    """Pack each unit's signs in eight patterns into a byte, shape (n_units, n_patterns / 8)."""
    on = (patterns > 0).view(np.uint8)
    codes = on[::8].copy()
    for bit in range(1, 8):  # `np.packbits` is twenty times slower along this axis
        codes[: len(on[bit::8])] += on[bit::8] * np.uint8(1 << bit)
    return codes.T.copy()


def update_by_look_up(
    states: States, amounts: Floats, codes: Bytes, diagonal: Floats, thresholds: Floats
) -> States:
    """Update all units from their fields, Xᵀ amounts − diagonal · s. Those in doubt become 0.

    Eight patterns have only 256 signed sums, and a unit's code says which is its own. So one
    look-up replaces eight multiplications. The doubt comes from rounding the amounts to 16 bits.
    """
    updated, diagonal = np.empty_like(states), diagonal.astype(np.float32)
    rounded, sums, strip = lanes(8 * codes.shape[1]), lanes(256 * codes.shape[1]), lanes(STRIP)
    sums[::256] = 0
    scales, line = np.empty((LANES, 3), np.float32), np.empty(STRIP, np.uint16)
    for start in range(0, len(states), LANES):
        cues = slice(start, start + LANES)
        _round_amounts(amounts[cues], thresholds[cues], rounded, sums[0], scales)
        _list_sums(rounded, sums)
        _decide(sums, codes, scales, diagonal, strip, line, states[cues], updated[cues])
    return updated


@njit(cache=True, nogil=True, error_model="numpy", fastmath={"reassoc"})
def _round_amounts(
    amounts: Floats, thresholds: Floats, rounded: Shorts, first_sums: Shorts, scales: Floats
) -> None:
    """Round each cue's amounts, so that any sum of some of them lies from 0 to 2¹⁶ − 1.

    The sums start from `first_sums`, which offsets the negative amounts. `scales` gets a factor
    and a level, so that field − θ = factor · sum − level, and then the margin of error of that.
    """
    for cue in range(len(amounts)):
        own, size, error, total, below = amounts[cue], 1e-9, 0.0, 0.0, 0.0
        for amount in own:
            size += abs(amount)
        # With a power of two, Hebb's whole numbers mostly need no rounding.
        grain = 2.0 ** np.ceil(math.log2(size / (2**16 - 1 - len(own))))
        for k in range(len(own)):
            whole = np.rint(own[k] * (1 / grain))
            rounded[k, cue] = np.int32(whole)
            error += abs(own[k] - whole * grain)
            total += abs(whole)
            below -= min(whole, 0.0)
        first_sums[cue] = np.int32(below)
        scales[cue, 0], scales[cue, 1] = 2 * grain, total * grain + thresholds[cue]
        scales[cue, 2] = error + 2.0**-20 * (size + abs(thresholds[cue]))  # and float32's own


@njit(cache=True, nogil=True)
def _list_sums(rounded: Shorts, sums: Shorts) -> None:
    """List the 256 sums of each eight amounts. Each amount doubles the list so far."""
    for k in range(len(rounded)):
        amount, first, known = rounded[k], k // 8 * 256, 1 << k % 8
        for row in range(first, first + known):
            without, with_it = sums[row], sums[row + known]
            for lane in range(len(amount)):
                with_it[lane] = without[lane] + amount[lane]


@njit(cache=True, nogil=True, fastmath={"contract"})
def _decide(
    sums: Shorts,
    codes: Bytes,
    scales: Floats,
    diagonal: Floats,
    strip: Shorts,
    line: NDArray[np.uint16],
    states: States,
    updated: States,
) -> None:
    for start in range(0, len(codes), STRIP):
        units = slice(start, start + STRIP)
        _look_up(sums, codes[units], strip)
        self_weights = diagonal[units]
        for cue in range(len(states)):
            factor, level, margin = scales[cue, 0], scales[cue, 1], scales[cue, 2]
            old, new = states[cue, units], updated[cue, units]
            for unit in range(len(old)):  # in a loop of its own, so that the next one vectorizes
                line[unit] = strip[unit, cue]
            for unit in range(len(old)):
                gap = factor * np.float32(line[unit]) - level
                gap -= self_weights[unit] * np.float32(old[unit])
                new[unit] = sign_unless_close(gap, margin)


@intrinsic
def _look_up(typing, sums, codes, found):
    """found[unit] = Σ sums[256 · group + codes[unit, group]], over the groups of eight patterns.

    Written as a Numba loop, this keeps its totals in memory and not in registers.
    """

    def build(context, builder, signature, arguments):
        sums, codes, found = (
            context.make_array(kind)(context, builder, array)
            for kind, array in zip(signature.args, arguments, strict=True)
        )
        vector = ir.VectorType(ir.IntType(16), LANES)
        rows, totals = (builder.bitcast(each.data, vector.as_pointer()) for each in (sums, found))
        n_units, n_groups = cgutils.unpack_tuple(builder, codes.shape)
        total = cgutils.alloca_once(builder, vector)
        with cgutils.for_range(builder, n_units) as unit:
            own = builder.gep(codes.data, [builder.mul(unit.index, n_groups)])
            builder.store(vector(None), total)
            with cgutils.for_range(builder, n_groups) as group:
                code = builder.zext(builder.load(builder.gep(own, [group.index])), n_groups.type)
                place = builder.add(builder.mul(group.index, n_groups.type(256)), code)
                row = builder.load(builder.gep(rows, [place]), align=2)
                builder.store(builder.add(builder.load(total), row), total)
            builder.store(builder.load(total), builder.gep(totals, [unit.index]), align=2)

    return types.void(sums, codes, found), build
