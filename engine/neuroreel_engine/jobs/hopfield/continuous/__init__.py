"""The three Hopfield jobs, for a memory under the `continuous` rule."""
