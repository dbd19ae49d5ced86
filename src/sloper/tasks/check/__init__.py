"""Inspection of input tables and detection of suspect values."""
