"""Routes that list what the server offers."""

from fastapi import FastAPI, Request

from sloper.core.measurements import MEASUREMENTS, Measurement
from sloper.core.spec import Spec
from sloper.core.units import LengthUnit, get_display_unit
from sloper.tasks.base.context import DEFAULT_MODEL_ID
from sloper.web.routes.files import get_job_manager


class MeasurementInfo(Spec):
    """A supported measurement. `least` and `most` are its valid range, in `unit`."""

    name: str
    definition: str
    also_called: tuple[str, ...]
    unit: str
    least: float
    most: float


def add_catalogue_routes(app: FastAPI) -> None:
    """Add GET /api/measurements and GET /api/charts."""

    @app.get("/api/measurements", tags=["measurements"], name="measurements")
    async def list_measurements(unit: LengthUnit = "cm") -> list[MeasurementInfo]:
        """List the supported measurements, with their aliases and valid ranges."""
        return [_describe_measurement(measurement, unit) for measurement in MEASUREMENTS.values()]

    @app.get("/api/charts", tags=["Files"], name="served_charts")
    async def list_served_charts(request: Request) -> list[str]:
        """List the ids of the charts that the server was started with, which never expire."""
        return [file_id for file_id in get_job_manager(request).served_paths if file_id != DEFAULT_MODEL_ID]


def _describe_measurement(measurement: Measurement, length_unit: str) -> MeasurementInfo:
    """Return the API's description of `measurement`, with its range in the display unit for `length_unit`."""
    unit = get_display_unit(measurement.kind, length_unit)
    return MeasurementInfo(
        name=measurement.name,
        definition=measurement.definition,
        also_called=measurement.aliases,
        unit=unit.name,
        least=round(measurement.minimum / unit.factor, 1),
        most=round(measurement.maximum / unit.factor, 1),
    )
