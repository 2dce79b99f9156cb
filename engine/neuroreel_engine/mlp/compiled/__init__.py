"""A network in float32, compiled by Numba. Use it through `trainer` and `forward`.

A SIMD vector holds neighboring units of one layer, for one row of the batch: 16 with AVX-512, and
otherwise 8. Each layer is padded to a whole number of vectors.
"""
