"""Scoring of size charts against a survey."""
