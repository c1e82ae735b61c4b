"""A camera's encodings: raw, compressed and video."""
