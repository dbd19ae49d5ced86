"""Marker planning for an order."""
