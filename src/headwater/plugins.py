"""Finding importers and row sources through entry points. Headwater declares its own in the same way."""

from collections import defaultdict
from functools import cache
from importlib.metadata import EntryPoint, entry_points
from typing import Any

from headwater.model.errors import HeadwaterError, NotFoundError, suggest

IMPORTERS = "headwater.importers"
SOURCES = "headwater.sources"

_LABELS = {IMPORTERS: "importer", SOURCES: "row source"}


def _package(entry: EntryPoint) -> str:
    return entry.dist.name if entry.dist else entry.module


@cache
def _installed(group: str) -> dict[str, list[EntryPoint]]:
    by_name = defaultdict(list)
    for entry in entry_points(group=group):
        by_name[entry.name].append(entry)
    # Installing a package never changes what a built-in name does.
    return {
        name: [entry for entry in entries if _package(entry) == "headwater"] or entries
        for name, entries in sorted(by_name.items())
    }


def plugin_names(group: str) -> list[str]:
    """The names in a group, without importing any plug-in."""
    return list(_installed(group))


def load_plugin(group: str, name: str) -> Any:
    """Import the function that an entry point names. A plug-in that is broken does not affect the others."""
    label, entries = _LABELS[group], _installed(group).get(name)
    if not entries:
        hint = suggest(name, plugin_names(group))
        raise NotFoundError(
            f"There is no {label} {name!r}. {hint} For another, install its package beside Headwater."
        )
    if len(entries) > 1:
        packages = " and ".join(sorted(map(_package, entries)))
        raise HeadwaterError(
            f"The packages {packages} each have the {label} {name!r}. Uninstall all but one."
        )
    try:
        plugin = entries[0].load()
        if not callable(plugin):
            raise TypeError(f"{entries[0].value} is not a function")
    except Exception as error:
        raise HeadwaterError(
            f"The {label} {name!r} cannot be loaded ({type(error).__name__}: {error}). "
            f"Repair or uninstall the package {_package(entries[0])}."
        ) from error
    return plugin
