"""Pattern drafting for one body or a roster."""
