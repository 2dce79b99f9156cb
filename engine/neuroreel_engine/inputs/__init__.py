"""Bytes to arrays: reads tables and pictures in the forms in which people save them."""
