"""Estimator training on a survey."""
