"""The try-on's HTML report: an interactive 3D view, and fit maps on the flat pieces."""

from dataclasses import replace
from typing import Any

import numpy as np

from sloper.cloth.drape import Drape
from sloper.cloth.garment import GarmentMesh
from sloper.core.arrays import Floats
from sloper.reports.pages import render_page
from sloper.tasks.tryon.scenes import (
    COLOUR_RAMP,
    FIT_MAPS,
    FitMap,
    build_viewer_data,
    format_hex_colour,
    sample_colour_ramp,
)
from sloper.tasks.tryon.summary import DISCLAIMER, build_drape_summary, format_fitting_details

_SHADE_COUNT = 24
_PIECE_SPACING = 40.0  # mm
_LABEL_HEIGHT = 55.0  # mm


def render_tryon_report(drape: Drape) -> bytes:
    """Return the report. If the solver did not converge, it has only that message."""
    fitting = drape.fitting
    title = f"Try-on of {fitting.garment}" + (f" for {fitting.name}" if fitting.name else "")
    values: dict[str, Any] = {}
    if fitting.converged:
        summary = build_drape_summary(drape)
        triangles, labels = _lay_out_pieces(drape.simulation.garment)
        values = {
            "summary": replace(summary, messages=summary.messages[:1]),  # the rest are in the details and the footer
            "details": list(format_fitting_details(fitting)),
            "viewer_data": build_viewer_data(drape),
            "maps": {name: _build_flat_map(fit_map, drape, triangles) for name, fit_map in FIT_MAPS.items()},
            "colour_ramp": ", ".join(map(format_hex_colour, COLOUR_RAMP)),
            "labels": labels,
            "layout_size": (triangles.max(axis=(0, 1)) + _PIECE_SPACING).round().tolist(),
        }
    return render_page("sloper.tasks.tryon", title=title, fitting=fitting, disclaimer=DISCLAIMER, **values)


def _build_flat_map(fit_map: FitMap, drape: Drape, triangles: Floats) -> dict[str, Any]:
    """Return the template's values for `fit_map`, with one SVG path for all `triangles` of each shade."""
    values = fit_map.compute_values(drape)
    upper_limit = fit_map.compute_upper_limit(values)
    fractions = values[drape.simulation.garment.faces].mean(axis=1) / upper_limit
    shades = np.minimum(fractions * _SHADE_COUNT, _SHADE_COUNT - 1).astype(int)
    colours = list(map(format_hex_colour, sample_colour_ramp((np.arange(_SHADE_COUNT) + 0.5) / _SHADE_COUNT)))
    coordinates = triangles.round().astype(int).reshape(-1, 6)
    paths = {
        colours[shade]: "".join("M{} {} {} {} {} {}Z".format(*face) for face in coordinates[shades == shade])
        for shade in np.unique(shades)
    }
    return {"title": fit_map.title, "unit": fit_map.unit, "upper_limit": upper_limit, "paths": paths}


def _lay_out_pieces(garment: GarmentMesh) -> tuple[Floats, list[tuple[str, int, int]]]:
    """Return the flat faces with y down, shape (faces, 3, 2), and each piece's name and label position.

    The pieces are arranged in columns, and short ones share a column.
    """
    triangles = garment.flat_points[garment.flat_faces] * (1, -1)
    extents = {name: np.ptp(triangles[faces], axis=(0, 1)) for name, faces in garment.piece_slices.items()}
    column_height = _LABEL_HEIGHT + max(height for _, height in extents.values())
    labels = []
    left_x = top_y = right_x = 0.0
    for name, (width, height) in sorted(extents.items(), key=lambda item: item[1][1] < column_height / 2):
        if top_y and top_y + _LABEL_HEIGHT + height > column_height:
            left_x = right_x + _PIECE_SPACING
            top_y = 0.0
        piece = triangles[garment.piece_slices[name]]
        piece += np.array([left_x, top_y + _LABEL_HEIGHT]) - piece.min(axis=(0, 1))
        labels.append((name, round(left_x), round(top_y + _LABEL_HEIGHT - 15)))
        top_y = top_y + _LABEL_HEIGHT + height + _PIECE_SPACING
        right_x = max(right_x, left_x + width)
    return triangles, labels
