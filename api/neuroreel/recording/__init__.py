"""Reading the layers of a user's own network: PyTorch, scikit-learn or ONNX."""
