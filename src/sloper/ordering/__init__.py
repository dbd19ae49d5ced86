"""Order quantities by size, and inventory simulation."""
