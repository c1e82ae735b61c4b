"""Work on recorded data: import, calibrate, evaluate, replay and report."""
