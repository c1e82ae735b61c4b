"""Whether the promises hold, and what they cost."""
