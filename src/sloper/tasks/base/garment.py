"""Tasks for one garment, which also take the options of that garment's style."""

from functools import cache
from typing import Annotated, Any, ClassVar, Literal, cast

from pydantic import BeforeValidator, Field, create_model

from sloper.blocks.catalogue import BLOCKS
from sloper.core.fabric import FABRICS, Fabric
from sloper.core.spec import make_choice_validator
from sloper.drafting.block import Style
from sloper.files.fabric_toml import FabricFile, parse_fabric
from sloper.tasks.base.task import Task, parse_settings


def _parse_fabric_input(value: Any) -> Fabric:
    """Return the fabric for a built-in fabric's name, a mapping with the keys of fabric.toml, or a `Fabric`."""
    if isinstance(value, str):
        return FABRICS[make_choice_validator(FABRICS)(value)]
    return parse_settings(value, Fabric, lambda fields: parse_fabric(fields, "", "your fabric"))


FabricInput = Annotated[
    Annotated[Fabric, BeforeValidator(_parse_fabric_input, Literal[*FABRICS] | FabricFile)] | None,
    Field(description="The knit: light, medium or firm, or your own swatch test in the format of fabric.toml."),
]


class GarmentTask(Task):
    """A task that `bind_garment` specialises for each registered block. Its `route` has a `{garment}` placeholder."""

    garment: ClassVar[str]

    @classmethod
    def find_garment_error(cls, garment: str) -> Exception | None:
        """Return the reason that this task cannot handle `garment`, or None if it can."""
        return None

    @classmethod
    def describe_garment(cls, garment: str) -> str | None:
        """Return the help line of the subcommand for `garment`, or None for the command's own description."""
        return None

    @property
    def style(self) -> Style:
        """The style options of this request."""
        style_type = BLOCKS[self.garment].style
        return style_type.from_options(**self.get_options(style_type))

    def __reduce__(self) -> tuple[Any, ...]:
        # The class is created at run time, so a worker process must create it again.
        return _allocate_task, (type(self).__bases__[0], self.garment), self.__getstate__()


@cache
def bind_garment(task_type: type[GarmentTask], garment: str) -> type[GarmentTask]:
    """Return the subclass of `task_type` that has the style options of `garment`."""
    style_type = BLOCKS[garment].style
    fields: dict[str, Any] = {"fabric": (FabricInput, None)} if "fabric" in style_type.model_fields else {}
    name = f"{garment.title()}{task_type.__name__}"
    model = create_model(name, __base__=(task_type, style_type), __doc__=task_type.__doc__, **fields)
    bound_type = cast(type[GarmentTask], model)
    bound_type.garment = garment
    bound_type.route = task_type.route.format(garment=garment)
    return bound_type


def _allocate_task(task_type: type[GarmentTask], garment: str) -> GarmentTask:
    """Return an uninitialised instance of `task_type` bound to `garment`, for pickle to restore the state of."""
    return object.__new__(bind_garment(task_type, garment))
