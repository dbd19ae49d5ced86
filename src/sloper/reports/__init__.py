"""Rendering of self-contained HTML reports, plots, mesh images and PDFs."""
