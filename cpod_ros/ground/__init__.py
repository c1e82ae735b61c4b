"""From boxes to walls on the ground."""
