"""The specs and results of the memory studio."""
