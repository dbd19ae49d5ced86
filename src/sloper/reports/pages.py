"""Rendering a self-contained HTML report, which makes no network request."""

from functools import cache
from importlib.resources import files
from typing import Any

from jinja2 import ChoiceLoader, Environment, PackageLoader, StrictUndefined

from sloper.core.messages import Text, render_text


def render_page(package: str, **values: Any) -> bytes:
    """Render the report.html of `package` with `values`. It may use the shared templates in `sloper.reports`."""
    plotly = files("plotly").joinpath("package_data/plotly.min.js").read_text(encoding="utf-8")
    template = _create_environment(package).get_template("report.html")
    return template.render(plotly=plotly, **values).encode(errors="replace")


@cache
def _create_environment(package: str) -> Environment:
    """Return a Jinja environment that loads templates from `package`, then from `sloper.reports`."""
    loader = ChoiceLoader([PackageLoader(package, "."), PackageLoader("sloper.reports")])
    return Environment(
        loader=loader,
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        finalize=_label_options,
    )


def _label_options(value: Any) -> Any:
    """Return a template's value with each option in it named in words, since a report belongs to no one interface."""
    return render_text(value, lambda option: f"“{option.name.replace('_', ' ')}”") if isinstance(value, Text) else value
