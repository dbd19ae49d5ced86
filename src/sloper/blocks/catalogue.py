"""The garment registry. Nothing else lists garments, so a registered one works in every task."""

import logging
from collections.abc import Iterator, Mapping, MutableMapping
from dataclasses import replace
from importlib.metadata import entry_points
from types import ModuleType
from typing import TYPE_CHECKING

from sloper.blocks import leggings, shirt
from sloper.blocks.garment import Garment
from sloper.core.errors import quote

if TYPE_CHECKING:
    from sloper.drafting.block import AnyBlock

ENTRY_POINT_GROUP = "sloper.garments"


class GarmentRegistry(MutableMapping[str, Garment]):
    """Garments by lower-case name. Those of installed packages load when the names are listed or one is missing."""

    def __init__(self, garments: Mapping[str, Garment]) -> None:
        self._garments = dict(garments)
        self._entry_points_loaded = False

    def __getitem__(self, name: str) -> Garment:
        if name not in self._garments:
            self._load_entry_points()
        return self._garments[name]

    def __setitem__(self, name: str, garment: Garment) -> None:
        self._garments[name.lower()] = garment

    def __delitem__(self, name: str) -> None:
        del self._garments[name]

    def __iter__(self) -> Iterator[str]:
        self._load_entry_points()
        return iter(self._garments)

    def __len__(self) -> int:
        return sum(1 for _ in self)

    def set_block(self, name: str, block: "AnyBlock | None") -> None:
        """Set the block (drafting rules) of the garment `name`, or remove it if `block` is None.

        A garment that is new, or was derived from its block, is rebuilt from `block` or unregistered with it.
        """
        garment = self._garments.get(name.lower())
        if garment and not garment.is_derived:
            self[name] = replace(garment, block=block)
        elif block:
            self[name] = Garment.from_block(block)
        else:
            del self[name]

    def _load_entry_points(self) -> None:
        """Register, once, the garments that installed packages declare. Log and skip any that fails to load."""
        if self._entry_points_loaded:
            return
        self._entry_points_loaded = True
        for entry_point in entry_points(group=ENTRY_POINT_GROUP):
            try:
                loaded = entry_point.load()
                if not isinstance(loaded, ModuleType):  # a module registers its own garments on import
                    garment = loaded if isinstance(loaded, Garment) else Garment.from_block(loaded)
                    self._garments.setdefault(entry_point.name.lower(), garment)
            except Exception as error:  # one broken package must not disable the other garments
                template = "Warning: the garment %s failed to load from %s: %r. Repair or uninstall its package."
                logging.getLogger("sloper").warning(template, quote(entry_point.name), entry_point.value, error)


class _BlockView(MutableMapping[str, "AnyBlock"]):
    """The blocks of the registered garments that have one. Assigning a block registers its garment."""

    def __getitem__(self, name: str) -> "AnyBlock":
        block = GARMENTS[name].load_block()
        if block is None:
            raise KeyError(name)
        return block

    def __setitem__(self, name: str, block: "AnyBlock") -> None:
        GARMENTS.set_block(name, block)

    def __delitem__(self, name: str) -> None:
        GARMENTS.set_block(name, None)

    def __iter__(self) -> Iterator[str]:
        return (name for name, garment in GARMENTS.items() if garment.block)

    def __len__(self) -> int:
        return sum(1 for _ in self)


GARMENTS = GarmentRegistry({"leggings": leggings.GARMENT, "shirt": shirt.GARMENT})
BLOCKS = _BlockView()
