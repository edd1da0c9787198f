"""Showing and editing the soul's files from a program that keeps no copy of them, as the desktop app does."""
