"""The list of supported measurements."""
