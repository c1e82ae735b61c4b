"""Simulators and files that tests share, with each other and with the benchmarks."""
