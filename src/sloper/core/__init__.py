"""Types shared by every package: measurements, units, bodies, surveys, charts, patterns and errors."""
