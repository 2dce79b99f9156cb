"""The step of gradient descent, compiled by Numba for float32. Use it through `trainer.Trainer`.

A SIMD vector holds neighboring units of one layer, for one row of the batch: 16 with AVX-512, and
otherwise 8. Each layer is padded to a whole number of vectors.
"""
