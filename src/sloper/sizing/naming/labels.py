"""Labels, such as UK and EU sizes, for the sizes that a revision adds to a chart."""

import numpy as np

from sloper.core.arrays import Floats
from sloper.core.chart import SizeChart
from sloper.core.size_naming import is_stock_code_header
from sloper.sizing.naming.continuation import NameAxis, build_name_axis, sort_name_measures


def continue_labels(chart: SizeChart, sizes: Floats) -> list[dict[str, str]]:
    """Return the labels by header for each row of `sizes`, whose columns are `chart.measures` in mm.

    Only a column that is an arithmetic sequence is continued. A size between two of its levels gets no label from it.
    """
    labels: list[dict[str, str]] = [{} for _ in sizes]
    for header in chart.label_headers:
        if axis := _find_label_axis(chart, header):
            for size_labels, value in zip(labels, sizes[:, chart.measures.index(axis.measure)].tolist(), strict=True):
                if label := axis.find_name(value):
                    size_labels[header] = label
    return labels


def _find_label_axis(chart: SizeChart, header: str) -> NameAxis | None:
    """Return the axis on which the labels under `header` rise by equal steps, or None."""
    if is_stock_code_header(header):  # the next code may belong to another item
        return None
    sizes = [size for size in chart.sizes if size.labels.get(header)]
    labels = [size.labels[header] for size in sizes]
    for measure in sort_name_measures(chart) if sizes else ():
        if axis := build_name_axis(labels, np.array([size.body[measure] for size in sizes]), measure):
            return axis if (np.diff(list(axis.values)) == 1).all() else None
    return None
