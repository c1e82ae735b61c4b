"""Find each label's frame, and each bag's drive."""
