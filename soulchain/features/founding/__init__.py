"""Founding a soul: whether it may be, the notes of its interview, and writing its files."""
