"""A 3D body mesh with a person's measurements, deformed from MakeHuman's CC0 mesh."""
