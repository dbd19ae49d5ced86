"""Comparison of sizing methods on one train/test split."""
