"""Grading of a size chart into one pattern per size."""
