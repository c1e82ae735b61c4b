"""The statistics, on arrays alone."""
