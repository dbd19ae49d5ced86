"""Revising a chart in service: keeping its sizes and names, and adding or dropping the best ones."""
