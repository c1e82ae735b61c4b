"""The simulated street, its small network and the demo that runs on them."""
