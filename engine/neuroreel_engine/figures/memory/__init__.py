"""Figures and animations of memories, recalls and sweeps, laid out from `panels`."""
