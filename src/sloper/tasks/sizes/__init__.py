"""Size chart design from a survey."""
