"""Routes for the pages, which are rendered once. Their scripts get all user data from the API."""

from importlib.resources import files
from typing import Any

from fastapi import FastAPI, Response
from fastapi.responses import FileResponse, HTMLResponse
from fastapi.staticfiles import StaticFiles
from jinja2 import Environment, PackageLoader, StrictUndefined

from sloper.blocks.catalogue import BLOCKS, GARMENTS
from sloper.core.fabric import FABRICS
from sloper.files.patterns.svg import render_pattern_svg
from sloper.sizing.design import MAX_SIZES
from sloper.sizing.methods import METHODS
from sloper.sizing.naming.schemes import SCHEMES
from sloper.tasks.draft.outputs import FORMATS
from sloper.tasks.draft.run import draft
from sloper.tasks.estimate.run import estimate_body
from sloper.tasks.order.run import OrderSpec
from sloper.tasks.sizes.spec import SizesSpec
from sloper.web.forms import build_form_fields, build_script_config
from sloper.web.limits import Limits

_TEMPLATE_BY_PATH = {
    "/": "home.html",
    "/planner": "planner.html",
    "/made-to-measure": "made_to_measure.html",
    "/find-my-size": "size_finder.html",
}
_EXTERNAL_SCRIPTS = {
    "plotly.js": files("plotly") / "package_data" / "plotly.min.js",
    "drape_viewer.js": files("sloper.tasks.tryon") / "drape_viewer.js",
}
_PAGE_HEADERS = {
    "Content-Security-Policy": "default-src 'self'; style-src 'self' 'unsafe-inline'; img-src 'self' data: blob:; "
    "base-uri 'none'; form-action 'none'; frame-ancestors 'none'"
}
_SCHEME_LABELS = {
    "words": "Letters with their values",
    "numbers": "Values only",
    "letters": "Letters: S, M, L",
    "collar-sleeve": "Collar and sleeve",
    "waist-leg": "Waist and inside leg",
    "nato": "NATO",
    "en13402": "EN 13402",
}
_CHART_OPTIONS = ("round_to", "least_share", "mix")
_ORDER_OPTIONS = ("people", "service_level", "per_person", "pack", "unit_cost", "special_cost")


def add_page_routes(app: FastAPI, limits: Limits) -> None:
    """Add the pages and /static, and store the 404 page in `app.state`."""
    environment = Environment(
        loader=PackageLoader("sloper.web"),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.policies["json.dumps_kwargs"] = {}  # unsorted keys keep a chart's measurements in order
    context = _build_template_context(limits)
    for path, template_name in _TEMPLATE_BY_PATH.items():
        html = environment.get_template(template_name).render(path=path, **context)
        _add_constant_route(app, path, HTMLResponse, html, headers=_PAGE_HEADERS)
    app.state.not_found_page = environment.get_template("not_found.html").render(path="/", **context)
    for name, file in _EXTERNAL_SCRIPTS.items():
        _add_constant_route(app, f"/static/{name}", FileResponse, str(file))
    app.mount("/static", StaticFiles(packages=[("sloper.web", "static")]))


def _add_constant_route(app: FastAPI, path: str, response_type: type[Response], content: str, **options: Any) -> None:
    """Add a GET route at `path` that always returns `response_type(content, **options)`.

    `content` is a page's HTML, or the file path for a `FileResponse`.
    """

    @app.get(path, include_in_schema=False)
    async def get_content() -> Response:
        """Return a new response with this route's constant content."""
        return response_type(content, **options)


def _build_template_context(limits: Limits) -> dict[str, Any]:
    """Return the Jinja variables of every page: form fields, menu choices and an example shirt pattern's SVG."""
    shirt = draft("shirt", estimate_body(sex="male", stature="180 cm", weight="80 kg"))
    return {
        "config": build_script_config(limits),
        "limits": limits,
        "example_svg": render_pattern_svg(shirt, with_labels=False).decode().partition("?>")[2],
        "garments": GARMENTS,
        "blocks": BLOCKS,
        "style_fields": {garment: build_form_fields(block.style) for garment, block in BLOCKS.items()},
        "fabrics": list(FABRICS),
        "formats": list(FORMATS),
        "methods": list(METHODS),
        "naming_schemes": {name: _SCHEME_LABELS.get(name, name) for name in SCHEMES},
        "max_sizes": MAX_SIZES,
        "chart_fields": build_form_fields(SizesSpec, *_CHART_OPTIONS),
        "order_fields": build_form_fields(OrderSpec, *_ORDER_OPTIONS),
    }
