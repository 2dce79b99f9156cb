"""How much memory and how many frames a job will need, worked out before it runs.

The API checks limits with these, so they take plain numbers and load neither Numba nor matplotlib.
"""
