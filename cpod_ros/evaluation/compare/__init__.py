"""Whether one evaluation is worse than another."""
