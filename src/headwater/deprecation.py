"""Keeps the old names in `moved_names.py` working, each with a DeprecationWarning.

An import hook serves old module paths, so that no file has to stay behind at them. Where a module still exists
and only some of its names have changed, the hook loads it as usual and adds the old names.
"""

import sys
import warnings
from collections.abc import Callable, Sequence
from functools import wraps
from importlib import import_module
from importlib.machinery import ModuleSpec, PathFinder, SourceFileLoader
from operator import attrgetter
from types import ModuleType
from typing import Any

from headwater.moved_names import MOVED

_PACKAGE = "headwater."
_LISTED_MODULES = {_PACKAGE + old.partition(":")[0] for old in MOVED}
# By old module and name, the values that patches through old paths have replaced.
_UNPATCHED: dict[tuple[str, str], list[object]] = {}


def serve_moved_names() -> None:
    """Install the import hook."""
    sys.meta_path.insert(0, _Finder)


def _warn(old: str, new: str) -> None:
    """Warn at the line that called the caller."""
    old, new = old.replace(":", "."), new.replace(":", ".")
    warnings.warn(f"{old} is deprecated. Use {new}.", DeprecationWarning, stacklevel=3)


def _entries(module: str) -> dict[str, str]:
    """The table's entries for the names in one module."""
    prefix = f"{module.removeprefix(_PACKAGE)}:"
    return {old.removeprefix(prefix): new for old, new in MOVED.items() if old.startswith(prefix)}


def _moved_to(module: str) -> str | None:
    new = MOVED.get(module.removeprefix(_PACKAGE))
    return new and _PACKAGE + new


class _ForwardingModule(ModuleType):
    """A module that reads and sets the names that it lacks in their new places."""

    def __getattr__(self, name: str) -> Any:
        if name == "__all__":
            return [public for public in dir(self) if not public.startswith("_")]
        place = _new_place(self, name)
        if place is None or place[1].partition(".")[0] not in vars(place[0]):
            raise AttributeError(f"module {self.__name__!r} has no attribute {name!r}")
        module, new_name = place
        # A path with no file behind it has warned when it was imported.
        if new_name != name or "__file__" in vars(self):
            _warn(f"{self.__name__}.{name}", f"{module.__name__}.{new_name}")
        return attrgetter(new_name)(module)

    def __setattr__(self, name: str, value: object) -> None:
        """Forwarded, so that patching a name at its old path still changes what Headwater runs."""
        if name not in vars(self) and (place := _new_place(self, name)) and hasattr(*place):
            _UNPATCHED.setdefault((self.__name__, name), []).append(getattr(*place))
            setattr(*place, value)
        else:
            super().__setattr__(name, value)

    def __delattr__(self, name: str) -> None:
        """Undo a forwarded patch. pytest and unittest.mock take the name for an inherited one, and end a patch so."""
        if (replaced := _UNPATCHED.get((self.__name__, name))) and (place := _new_place(self, name)):
            setattr(*place, replaced.pop())
        else:
            super().__delattr__(name)

    def __dir__(self) -> list[str]:
        moved_to = _moved_to(self.__name__)
        inherited = vars(import_module(moved_to)) if moved_to else ()
        return sorted({*vars(self), *inherited, *filter(str.isidentifier, _entries(self.__name__))})


def _new_place(old: ModuleType, name: str) -> tuple[ModuleType, str] | None:
    """The module that has the name today, and what it is called there."""
    if name.startswith("__"):
        return None
    if entry := _entries(old.__name__).get(name):
        module, _, new_name = entry.partition(":")
        return import_module(_PACKAGE + module), new_name
    moved_to, child = _moved_to(old.__name__), f"{old.__name__}.{name}"
    # Submodules are left to the import system.
    if moved_to is None or _moved_to(child) or PathFinder.find_spec(child, vars(old).get("__path__", [])):
        return None
    return import_module(moved_to), name


def _accept_keyword(function: Callable[..., Any], old: str, new: str) -> Callable[..., Any]:
    @wraps(function)
    def call(*arguments: Any, **keywords: Any) -> Any:
        if old in keywords:
            _warn(f"{function.__qualname__}({old}=...)", f"{new}=...")
            keywords[new] = keywords.pop(old)
        return function(*arguments, **keywords)

    return call


def _attribute_alias(owner: type, old: str, new: str) -> property:
    def read(instance: object) -> Any:
        _warn(f"{owner.__name__}.{old}", new)
        return getattr(instance, new)

    return property(read, lambda instance, value: setattr(instance, new, value))


def _add_old_members(module: ModuleType) -> None:
    """Give the module's classes their old attributes, and its functions their old keywords."""
    for old, new in _entries(module.__name__).items():
        path, _, keyword = old.removesuffix(")").partition("(")
        owner_name, _, member = path.rpartition(".")
        owner = getattr(module, owner_name) if owner_name else module
        if keyword:
            setattr(owner, member, _accept_keyword(getattr(owner, member), keyword, new))
        elif isinstance(owner, type):
            setattr(owner, member, _attribute_alias(owner, member, new))


class _ExistingModuleLoader(SourceFileLoader):
    def exec_module(self, module: ModuleType) -> None:
        super().exec_module(module)
        _add_old_members(module)
        if _moved_to(module.__name__) or any(map(str.isidentifier, _entries(module.__name__))):
            module.__class__ = _ForwardingModule


class _OldPathLoader:
    @staticmethod
    def create_module(spec: ModuleSpec) -> ModuleType:
        return _ForwardingModule(spec.name)

    @staticmethod
    def exec_module(module: ModuleType) -> None:
        _warn(module.__name__, str(_moved_to(module.__name__)))


class _Finder:
    @staticmethod
    def find_spec(name: str, path: Sequence[str] | None, _: ModuleType | None = None) -> ModuleSpec | None:
        if name not in _LISTED_MODULES:
            return None
        spec = PathFinder.find_spec(name, path)
        # A folder with nothing but stale bytecode in it is found too, but has no origin.
        if spec and spec.origin:
            if isinstance(spec.loader, SourceFileLoader):
                spec.loader = _ExistingModuleLoader(name, spec.origin)
            return spec
        is_package = any(listed.startswith(f"{name}.") for listed in _LISTED_MODULES)
        loader: Any = _OldPathLoader
        return ModuleSpec(name, loader, is_package=is_package) if _moved_to(name) else None
