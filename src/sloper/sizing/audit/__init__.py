"""Evaluating charts against a survey, and comparing them in pairs."""
