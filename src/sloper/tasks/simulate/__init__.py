"""Inventory simulation under several size charts."""
