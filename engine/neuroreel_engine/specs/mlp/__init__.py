"""The specs and results of the warp studio."""
