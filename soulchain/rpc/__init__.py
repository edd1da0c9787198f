"""Typed requests, and the control socket that carries them from a program to the node."""
