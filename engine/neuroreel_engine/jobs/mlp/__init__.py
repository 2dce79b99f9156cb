"""The jobs that train, draw and use a multilayer perceptron."""
