"""Simulations, network labs and benchmarks that drive the shipped code."""
