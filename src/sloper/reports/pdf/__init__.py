"""PDF rendering of patterns."""
