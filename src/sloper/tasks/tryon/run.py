"""Sewing a pattern virtually, and trying it on a body."""

from pydantic import Field

from sloper.avatar import making
from sloper.avatar.model import Avatar
from sloper.blocks.catalogue import BLOCKS, GARMENTS
from sloper.cloth.drape import Drape, simulate_drape
from sloper.cloth.dressing import validate_try_on_support
from sloper.core.body import Body
from sloper.core.errors import check_type
from sloper.core.fabric import Fabric
from sloper.core.pattern import Pattern
from sloper.core.spec import Quantity, Spec, UnitOption
from sloper.core.threads import limit_blas_threads
from sloper.core.units import UNITS
from sloper.drafting.block import AnyBlock
from sloper.tasks.estimate.run import estimate_body


class SolveSpec(Spec):
    """The options of the cloth solver."""

    mesh: float = Field(18, ge=8, le=40)
    """The spacing of the cloth's vertices, in mm. Half the spacing takes about seven times as long."""

    iterations: int = Field(300, ge=1, le=2000)
    """The maximum number of solver iterations."""


class WearingSpec(Spec):
    """The options that override a pattern's own values for a try-on."""

    fabric: Fabric | str | None = None
    """A different knit: light, medium or firm, or a TOML fabric file."""

    stretch: Quantity | None = None
    """Instead of `fabric`: the crossgrain stretch of a 5 cm strip under 500 g, such as 50%."""

    name: str | None = None
    """The wearer's name."""

    unit: UnitOption | None = None
    """The unit of the output, and of bare numbers. By default, the pattern's."""

    def resolve_fabric(self, pattern: Pattern) -> Fabric:
        """Return the fabric to simulate, as the style of the default try-on garment resolves it."""
        fabric = pattern.fabric if self.fabric is None and self.stretch is None else self.fabric
        return get_try_on_block().style.from_options(fabric=fabric, stretch=self.stretch).resolved_fabric


def get_try_on_block(garment: str | None = None) -> AnyBlock:
    """Return the block of `garment` if it is registered and supports try-on, or else the first block that does."""
    names = [name for name in BLOCKS if GARMENTS[name].supports_try_on]
    return BLOCKS[garment if garment in names else names[0]]


def make_avatar(body: Body) -> Avatar:
    """Build a 3D body mesh.

    Args:
        body: The measurements to match. Any that it lacks are estimated.
    """
    return making.make_avatar(_complete_body(body))


@limit_blas_threads()
def try_on(
    pattern: Pattern,
    body: Body | None = None,
    *,
    fabric: Fabric | str | None = None,
    stretch: str | float | None = None,
    name: str | None = None,
    unit: str | None = None,
    mesh: float | None = None,
    iterations: int | None = None,
) -> Drape:
    """Simulate a pattern on a body. The findings are in the result's `fitting`: check its `converged` first.

    Args:
        pattern: The pattern to sew.
        body: The wearer. By default, the body that `pattern` was drafted for.
        fabric: A knit in place of the pattern's: "light", "medium", "firm" or a `Fabric`.
        stretch: Instead of `fabric`: the crossgrain stretch of a 5 cm strip under 500 g, such as "50%".
        name: The wearer's name. By default, the pattern's if `body` is not given.
        unit: The length unit of the findings. By default, the pattern's.
        mesh: The spacing of the cloth's vertices, from 8 to 40 mm. The default is 18.
        iterations: The maximum number of solver iterations. The default is 300.
    """
    wearing_spec = WearingSpec.from_arguments(locals())
    solver = SolveSpec.from_arguments(locals())
    check_type(pattern, Pattern, "a Pattern, from draft or read_pattern")
    validate_try_on_support(pattern)
    wearer = _complete_body(pattern.body if body is None else body)
    return simulate_drape(
        pattern,
        wearer,
        making.make_avatar(wearer),
        wearing_spec.resolve_fabric(pattern),
        name=wearing_spec.name or (pattern.name if body is None else ""),
        unit=UNITS[wearing_spec.unit or pattern.unit],
        mesh_spacing=solver.mesh,
        max_iterations=solver.iterations,
    )


def _complete_body(body: Body) -> Body:
    """Return `body` with the measurements that a try-on needs. Its estimates are kept: a pattern may depend on them."""
    check_type(body, Body, "a Body, from estimate_body or read_body")
    measures = tuple(dict.fromkeys((*making.REQUIRED_MEASUREMENTS, *get_try_on_block().measures)))
    if not (missing_names := [name for name in measures if name not in body]):
        return body
    estimates = estimate_body(body, measures=measures)
    measurements = {**body.measurements, **{name: estimates[name] for name in missing_names}}
    return Body(measurements=measurements, estimated=(*body.estimated, *missing_names), sex=body.sex)
