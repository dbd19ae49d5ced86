"""Size chart design, chart audits and size assignment."""
