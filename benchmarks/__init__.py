"""Timings of each feature, with its baseline and its target. `make bench` runs them."""
