"""Static cloth simulation of a sewn pattern on an avatar. Lengths are in mm and forces in N."""
