"""Sampling from the reference population."""
