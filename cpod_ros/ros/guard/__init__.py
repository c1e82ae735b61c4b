"""guard_node's topics."""
