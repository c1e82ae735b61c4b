"""What held-out evidence says of margins."""
