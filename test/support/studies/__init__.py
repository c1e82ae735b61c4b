"""Simulations that tests run briefly, and the benchmark of the same name at length."""
