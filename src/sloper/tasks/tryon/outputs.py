"""The files of an avatar or a try-on."""

from collections.abc import Callable, Iterable
from functools import partial
from pathlib import Path

from sloper.avatar.model import Avatar
from sloper.cloth.drape import Drape, DrapeReport
from sloper.core.errors import OptionError, quote
from sloper.core.messages import Text
from sloper.core.spec import make_choice_validator
from sloper.files.meshes import glb_bytes, obj_bytes
from sloper.files.stored_formats import StoredFormat
from sloper.tasks.saving import OutputFiles, select_writer
from sloper.tasks.tryon.report import render_tryon_report
from sloper.tasks.tryon.scenes import DEFAULT_VIEWS, FIT_MAPS, Scene, build_scene

TRYON_FORMAT = StoredFormat("sloper-tryon", DrapeReport)  # written for other programs, and never read back
FILE_NAMES = {
    **{suffix: (f"tryon.{suffix}",) for suffix in ("json", "glb", "obj", "html")},
    "png": tuple(f"{view}.png" for view in DEFAULT_VIEWS),
}
DEFAULT_FORMATS = ("json", "glb", "png", "html")


def parse_formats(names: Iterable[str]) -> tuple[str, ...]:
    """Return the distinct keys of `FILE_NAMES` for `names`, which may include "all". With none, return the default."""
    keys = tuple(dict.fromkeys(map(make_choice_validator([*FILE_NAMES, "all"]), names)))
    return tuple(FILE_NAMES) if "all" in keys else keys or DEFAULT_FORMATS


def render_avatar_outputs(avatar: Avatar, path: Path) -> OutputFiles:
    """Return the avatar in the format of `path`'s suffix."""
    return {path: select_writer(path, _get_scene_writers(Scene([avatar.mesh()])))()}


def render_drape_outputs(drape: Drape, path: Path, map: str | None = None) -> OutputFiles:
    """Return one file, or if `path` has no suffix, a directory in `DEFAULT_FORMATS`. `map` is a key of `FIT_MAPS`."""
    if map is not None and map not in FIT_MAPS:
        text = Text("{@map} must be one of {}, got {}.", ", ".join(FIT_MAPS), quote(str(map)))
        raise OptionError(text, code="invalid_choice", value=map)
    if path.suffix:
        return {path: select_writer(path, _get_drape_writers(drape, build_scene(drape, map)))()}
    return {path / name: content for name, content in render_drape_files(drape, DEFAULT_FORMATS, map).items()}


def render_drape_files(drape: Drape, formats: Iterable[str], map_name: str | None = None) -> dict[str, bytes]:
    """Return the files of each of `formats`, by name."""
    scene = build_scene(drape, map_name)
    writers = {f"tryon{suffix}": writer for suffix, writer in _get_drape_writers(drape, scene).items()}
    writers |= {f"{view}.png": partial(scene.render_png, view) for view in DEFAULT_VIEWS}
    return {name: writers[name]() for key in formats for name in FILE_NAMES[key]}


def _get_scene_writers(scene: Scene) -> dict[str, Callable[[], bytes]]:
    """Return a function that renders `scene` to bytes for each mesh or image file suffix."""
    return {
        ".glb": partial(glb_bytes, scene.meshes),
        ".obj": partial(obj_bytes, scene.meshes),
        ".png": partial(scene.render_png, *DEFAULT_VIEWS),
    }


def _get_drape_writers(drape: Drape, scene: Scene) -> dict[str, Callable[[], bytes]]:
    """Return a function that renders bytes for each file suffix: the findings of `drape`, or its 3D `scene`."""
    writers = {".json": partial(TRYON_FORMAT.dump, drape.fitting), ".html": partial(render_tryon_report, drape)}
    return {**writers, **_get_scene_writers(scene)}
