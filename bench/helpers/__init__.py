"""What the benchmarks share, and their rivals."""
