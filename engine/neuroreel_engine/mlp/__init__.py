"""A multilayer perceptron: arrays in, arrays out. It knows nothing of jobs, files or pictures.

Read `model` first, then `datasets`, `evaluation` and `training`. `compiled` is the fast step of
gradient descent that `training` repeats.
"""
