"""Panels that paint plain data, and the figures and animations made of them."""
