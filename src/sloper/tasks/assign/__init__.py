"""Size assignment for a roster or one wearer."""
