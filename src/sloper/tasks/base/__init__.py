"""The types from which each feature declares its tasks."""
