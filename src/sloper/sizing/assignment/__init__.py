"""Assigning sizes to individual wearers."""
