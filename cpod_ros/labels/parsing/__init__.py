"""What several formats share: JSON, XML and tables, and the box around a shape."""
