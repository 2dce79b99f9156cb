"""The jobs that store patterns in a Hopfield memory and recall them."""
