"""Planning the markers that cut an order."""

from collections.abc import Mapping
from typing import Any

from pydantic import Field

from sloper.blocks.assembly import get_block
from sloper.core.chart import SizeChart
from sloper.core.errors import InputError, OptionError, check_type, format_names, quote
from sloper.core.messages import Message, Text, add_prefix
from sloper.core.pattern import Pattern
from sloper.core.progress import Progress, ProgressCallback
from sloper.core.spec import KeyValuePairs, Quantity, Seed, Share
from sloper.core.units import UNITS
from sloper.drafting.block import Style
from sloper.drafting.cutouts import build_cut_pieces
from sloper.drafting.layout import MAIN_MATERIAL, get_fabric_width
from sloper.estimation.estimator import Estimator
from sloper.grading.lays import build_lays, check_piece_widths, pack_lays, plan_ratios
from sloper.grading.marker import Marker
from sloper.grading.packing import import_solver
from sloper.grading.sizes import draft_sizes
from sloper.ordering.order import Order
from sloper.ordering.stock import align_size_counts, iter_unverified_size_warnings
from sloper.tasks.draft.run import Quantities
from sloper.tasks.estimate.run import estimate_body
from sloper.tasks.grade.run import ChartSexSpec

_LIMITS_MM = {"width": (100, 5000), "other_widths": (100, 5000), "gap": (0, 50), "end_loss": (0, 500)}


class MarkerSpec(ChartSexSpec):
    """The options of `plan_marker`."""

    width: Quantity | None = None
    """The main cloth's usable width, inside its selvedges. By default the fabric's, or else 150 cm."""

    other_widths: KeyValuePairs[Quantity] = {}
    """The widths of other materials: "interfacing=90". By default, 150 cm."""

    nap: bool = False
    """The cloth has a nap or a one-way print, so no piece may be rotated."""

    garments: int = Field(6, ge=1, le=24)
    """The maximum number of garments in one marker, which the cutting table's length limits."""

    plies: int = Field(100, ge=1, le=1000)
    """The maximum number of plies that the knife cuts at once."""

    overcut: Share = 0.02
    """The fraction by which a size may exceed its order, to save a marker. With 0, exactly the order is cut."""

    gap: Quantity = "2 mm"
    """The minimum distance between pieces."""

    end_loss: Quantity = "4 cm"
    """The cloth lost on each ply, in total for both ends."""

    seconds: float = Field(30, gt=0, le=86_400)
    """The search time, shared among all the markers. A longer search saves cloth."""

    seed: Seed = 0
    """The random seed of the search. The result also depends on the machine's speed."""


def plan_marker(
    garment: str,
    chart: SizeChart,
    order: Order | Mapping[str, int],
    *,
    model: Estimator | None = None,
    progress: ProgressCallback | None = None,
    sex: str | None = None,
    width: str | float | None = None,
    other_widths: Quantities | None = None,
    nap: bool | None = None,
    garments: int | None = None,
    plies: int | None = None,
    overcut: str | float | None = None,
    gap: str | float | None = None,
    end_loss: str | float | None = None,
    seconds: float | None = None,
    seed: int | None = None,
    **style: Any,
) -> Marker:
    """Plan the markers and plies that cut an order, and nest each marker. The pieces are those of `grade_chart`.

    Args:
        garment: A registered garment, such as "shirt" or "leggings".
        chart: The size chart.
        order: An `Order`, or the quantity of each size.
        model: The estimator for missing measurements. By default, one built from the chart's survey statistics.
        progress: A callback that receives the stage, its completed steps and its total steps.
        sex: The wearers' sex, if `chart` does not specify it. Without one, estimates lie between the sexes.
        width: The main cloth's usable width. By default the fabric's, or else 150 cm.
        other_widths: The widths of other materials, such as "interfacing=90". The default is 150 cm.
        nap: Whether the cloth has a nap or a one-way print, so that no piece may be rotated. The default is False.
        garments: The maximum number of garments in one marker. The default is 6.
        plies: The maximum number of plies that the knife cuts at once. The default is 100.
        overcut: The fraction by which a size may exceed its order, to save a marker. The default is 0.02.
        gap: The minimum distance between pieces. The default is 2 mm.
        end_loss: The cloth lost on each ply, in total for both ends. The default is 4 cm.
        seconds: The search time, shared among all the markers. The default is 30.
        seed: The random seed of the search. The result also depends on the machine's speed.
        **style: The garment's style options. They include `unit`, which applies to bare numbers.
    """
    spec = MarkerSpec.from_arguments(locals())
    style_spec = get_block(garment).style.from_options(**style)
    garment = garment.lower()
    check_type(chart, SizeChart, "a SizeChart, from design_chart or read_chart")
    check_type(model, Estimator | None, "a model, from train_model or read_model")
    import_solver()
    gap = _parse_length(style_spec, "gap", spec.gap)
    end_loss = _parse_length(style_spec, "end_loss", spec.end_loss)
    order_table = order.quantities if isinstance(order, Order) else order
    size_counts = align_size_counts(chart, order_table, "The order")
    quantities = {name: int(quantity) for name, quantity in zip(chart.names, size_counts, strict=True) if quantity}
    if not quantities:
        raise InputError("The order has no garments in the chart's sizes.", code="empty_order")
    chart_sex = spec.resolve_sex(chart)
    patterns, warnings = draft_sizes(garment, chart, list(quantities), style_spec, chart_sex, model, estimate_body)
    warnings += iter_unverified_size_warnings(chart, order_table, "The order")
    pieces = {size: build_cut_pieces(pattern) for size, pattern in patterns.items()}
    first_pattern = next(iter(patterns.values()))
    widths = _resolve_widths(first_pattern, style_spec, spec)
    check_piece_widths(pieces, widths, UNITS[style_spec.unit])
    ratios = plan_ratios(size_counts[size_counts > 0], spec.garments, spec.plies, spec.overcut)
    lays = list(build_lays(ratios, pieces, widths, spec.plies))
    lays = pack_lays(lays, gap, not spec.nap, spec.seconds, spec.seed, Progress(progress))
    for size, pattern in patterns.items():
        notes = (note if isinstance(note, Message) else Message(note, code="pattern_note") for note in pattern.notes)
        warnings += [add_prefix(f"{size}: ", note, size=size) for note in notes]
    description = _describe_style(first_pattern)
    return Marker(garment, style_spec.unit, quantities, lays, gap, end_loss, spec.nap, tuple(warnings), description)


def _describe_style(pattern: Pattern) -> str:
    """Return the style options and fabric of `pattern` as comma-separated "name value" pairs."""
    options = {**pattern.options, **({"fabric": pattern.fabric.name} if pattern.fabric else {})}
    labels = {name: {"True": "yes", "False": "no"}.get(str(value), value) for name, value in options.items()}
    return ", ".join(f"{name.replace('_', ' ')} {label}" for name, label in labels.items())


def _parse_length(style: Style, option: str, quantity: str) -> float:
    """Return `quantity` in mm, parsed like a length option of `style` and checked against the limits of `option`."""
    return style.model_copy(update={option: quantity}).parse_length(option, *_LIMITS_MM[option])


def _resolve_widths(pattern: Pattern, style: Style, spec: MarkerSpec) -> dict[str, float]:
    """Return the usable width of each of the pattern's materials, in mm."""
    widths = {piece.material: get_fabric_width(pattern, piece.material) for piece in pattern.pieces.values()}
    if spec.width is not None:
        widths[MAIN_MATERIAL] = _parse_length(style, "width", spec.width)
    choices = [material for material in widths if material != MAIN_MATERIAL]
    for material, quantity in spec.other_widths.items():
        if material not in choices:
            text = Text("{@other_widths}: the garment has no other material {}.", quote(material))
            hint = f"It has {format_names(choices)}." if choices else Text("Set the main cloth's width with {@width}.")
            raise OptionError(text, code="unknown_material", hint=hint, value=material)
        widths[material] = _parse_length(style, "other_widths", quantity)
    return widths
