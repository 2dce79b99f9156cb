"""The activations of any network, and how each layer is shown on two or three axes."""
