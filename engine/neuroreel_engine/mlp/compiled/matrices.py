"""Matrix products and transposes on rows that are padded to whole vectors.

A call to BLAS costs more than a small layer's whole product, so products are made here, a tile
of registers at a time. A matrix is given by its offset in one buffer and its strides.
"""

# Numba's code generation has no type annotations.
# mypy: allow-untyped-calls

from itertools import product
from typing import Any

from llvmlite import ir
from numba import types
from numba.core import cgutils

from neuroreel_engine.mlp.compiled.vectors import FLOATS, LANES, Address, intrinsic

# A tile is some rows by some vectors. The largest takes half of the vector registers for its sums
# (AVX-512 has 32, and AVX2 has 16), and leaves the rest for the factors.
TILE_ROWS = (8, 4, 2, 1) if LANES == 16 else (4, 2, 1)
TILE_VECTORS = (2, 1)


def _offsets(count: int) -> Any:
    return types.UniTuple(types.intp, count)


def _tile_loops(builder: ir.IRBuilder, total: Any, sizes: list[int]) -> Any:
    """Cover 0 to `total` by a loop for each size, largest first. Yields (start, size) in each."""
    start = cgutils.intp_t(0)
    for size in sizes:
        stop = builder.and_(total, cgutils.intp_t(-size))  # Sizes are powers of two.
        with cgutils.for_range_slice(builder, start, stop, cgutils.intp_t(size)) as (position, _):
            yield position, size
        start = stop


@intrinsic
def multiply(_: Any, buffer: Any, shape: Any, a: Any, b: Any, bias: Any, out: Any) -> Any:
    """Set out = a · b + bias, where `shape` is (rows, depth, padded columns).

    `a` is (offset, row stride, column stride), so it can be read transposed. `b` and `out` are
    (offset, row stride), and `bias` is the offset of one row.
    """

    def generate(_: Any, builder: ir.IRBuilder, __: Any, arguments: Any) -> None:
        pointer, shape, a, b, bias, out = arguments
        rows, depth, columns = cgutils.unpack_tuple(builder, shape)
        a_start, a_row_stride, a_column_stride = cgutils.unpack_tuple(builder, a)
        b_start, b_stride = cgutils.unpack_tuple(builder, b)
        out_start, out_stride = cgutils.unpack_tuple(builder, out)
        origin = Address(builder, pointer)

        def tile(top: Any, height: int, left: Any, width: int) -> None:
            cells = list(product(range(height), range(0, width, LANES)))
            sums = {cell: cgutils.alloca_once(builder, FLOATS) for cell in cells}
            for i, j in cells:
                builder.store(origin.at(bias).at(left).at(j).load().value, sums[i, j])
            with cgutils.for_range(builder, depth) as loop:
                a_column = origin.at(a_start).at(top, a_row_stride).at(loop.index, a_column_stride)
                b_row = origin.at(b_start).at(left).at(loop.index, b_stride)
                for i, j in cells:
                    term = a_column.at(i, a_row_stride).broadcast() * b_row.at(j).load()
                    builder.store((term + builder.load(sums[i, j])).value, sums[i, j])
            corner = origin.at(out_start).at(top, out_stride).at(left)
            for i, j in cells:
                corner.at(i, out_stride).at(j).store(builder.load(sums[i, j]))

        for left, width in _tile_loops(builder, columns, [LANES * count for count in TILE_VECTORS]):
            for top, height in _tile_loops(builder, rows, list(TILE_ROWS)):
                tile(top, height, left, width)

    pair, triple = _offsets(2), _offsets(3)
    return types.none(buffer, triple, triple, pair, types.intp, pair), generate


@intrinsic
def transpose_block(_: Any, buffer: Any, source: Any, target: Any) -> Any:
    """Transpose `LANES` × `LANES` numbers. `source` and `target` are (offset, row stride)."""

    def generate(_: Any, builder: ir.IRBuilder, __: Any, arguments: Any) -> None:
        origin, half = Address(builder, arguments[0]), LANES // 2
        start, stride = cgutils.unpack_tuple(builder, arguments[1])
        rows = [origin.at(start).at(i, stride).load() for i in range(LANES)]
        # Interleaving the top half with the bottom half, repeated log₂(LANES) times, transposes.
        zips = [[j + k for j in range(i, i + half) for k in (0, LANES)] for i in (0, half)]
        for _ in range(half.bit_length()):
            rows = [rows[i].shuffle(rows[i + half], lanes) for i in range(half) for lanes in zips]
        start, stride = cgutils.unpack_tuple(builder, arguments[2])
        for i, row in enumerate(rows):
            origin.at(start).at(i, stride).store(row)

    return types.none(buffer, _offsets(2), _offsets(2)), generate
