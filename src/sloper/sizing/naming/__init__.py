"""Size names, which are functions of the sizes' key values and never of their rank in a chart."""
