"""The built-in garments and the garment registry."""
