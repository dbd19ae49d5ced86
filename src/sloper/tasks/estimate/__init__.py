"""Estimation of missing body measurements."""
