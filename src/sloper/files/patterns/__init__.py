"""Pattern file formats: JSON, SVG, DXF and HP-GL."""
