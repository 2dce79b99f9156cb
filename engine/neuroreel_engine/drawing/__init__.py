"""Surfaces to paint on, text, charts, page layout and file formats."""
