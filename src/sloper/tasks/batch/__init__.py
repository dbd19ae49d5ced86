"""Processing a roster: streamed in chunks, or as one job for each wearer."""
