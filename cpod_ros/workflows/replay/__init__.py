"""A bag through the nodes' step."""
