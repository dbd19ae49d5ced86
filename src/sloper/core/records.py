"""The base class and field types of immutable, serialisable models."""

from collections.abc import Mapping
from typing import Annotated, Any, Generic, NoReturn, TypeVar

from pydantic import AfterValidator, BaseModel, ConfigDict, WrapValidator

from sloper.core.errors import format_names
from sloper.core.measurements import get_measurement
from sloper.core.messages import Text

Value = TypeVar("Value")


class Record(BaseModel):
    """A frozen pydantic model that rejects unknown fields, NaN and infinity."""

    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False, defer_build=True)


class FrozenDict(dict[str, Value]):
    """An immutable dict that pickles and serialises like a dict."""

    def _raise_immutable(self, *_: Any, **__: Any) -> NoReturn:
        """Raise a `TypeError`. It replaces every dict method that mutates."""
        raise TypeError("Sloper's results are immutable; make a copy with dict().")

    __setitem__ = __delitem__ = __ior__ = clear = pop = popitem = setdefault = update = _raise_immutable

    def __reduce__(self) -> tuple[Any, ...]:
        return type(self), (dict(self),)


class IdentityKey(Generic[Value]):
    """A cache key that compares by identity, for an unhashable or large object. It keeps the object alive."""

    __slots__ = ("value",)

    def __init__(self, value: Value) -> None:
        self.value = value

    def __hash__(self) -> int:
        return id(self.value)

    def __eq__(self, other: object) -> bool:
        return isinstance(other, IdentityKey) and other.value is self.value


def _canonicalise_name(name: str) -> str:
    """Return the registry's name, so that a stored custom name still works if it later becomes an alias."""
    return get_measurement(name).name


def _canonicalise_keys(values: Mapping[str, Value]) -> FrozenDict[Value]:
    """Return `values` keyed by canonical measurement name, so that "bust" becomes "chest_girth"."""
    values_by_name = FrozenDict({_canonicalise_name(name): value for name, value in values.items()})
    if len(values_by_name) < len(values) or "" in values_by_name:
        raise ValueError(f"measurement names must be non-empty and unique, got {format_names(values)}")
    return values_by_name


# pydantic would convert a `Text` or a `Message` to a plain string.
RichText = Annotated[str, WrapValidator(lambda value, handler: value if isinstance(value, Text) else handler(value))]
MeasureName = Annotated[str, AfterValidator(_canonicalise_name)]
ByName = Annotated[Mapping[str, Value], AfterValidator(FrozenDict)]
ByMeasure = Annotated[Mapping[str, Value], AfterValidator(_canonicalise_keys)]
