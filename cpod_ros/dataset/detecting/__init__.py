"""A model's boxes for the frames of many bags."""
