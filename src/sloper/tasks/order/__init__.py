"""Order quantities per size."""
