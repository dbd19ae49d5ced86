"""Reading and writing size charts, as chart.json and as users' own tables."""
