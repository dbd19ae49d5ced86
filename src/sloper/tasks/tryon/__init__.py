"""Virtual try-on of a pattern."""
