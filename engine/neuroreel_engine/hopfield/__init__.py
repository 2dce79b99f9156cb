"""The mathematics of Hopfield memories: arrays in, arrays out.

Read in this order: `patterns`, `rules`, `energy`, `memory`, `settling`, `outcomes`, `recall`.
Gray and color pictures have a rule of their own, in `continuous`.
"""
