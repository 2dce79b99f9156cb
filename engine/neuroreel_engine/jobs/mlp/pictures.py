"""Draws the pictures of a trained model."""

from neuroreel_engine.figures.warp import draw

__all__ = ["draw"]
