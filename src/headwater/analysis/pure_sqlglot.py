"""Loading SQLGlot from its Python sources, even where `sqlglot[c]` has put compiled modules beside them.

Headwater subclasses SQLGlot's tokenizer and parser, which compiled classes do not allow.
"""

import sys
from collections.abc import Sequence
from importlib.machinery import EXTENSION_SUFFIXES, SOURCE_SUFFIXES, FileFinder, ModuleSpec, SourceFileLoader
from types import ModuleType

from headwater.model.errors import HeadwaterError


class _SourceFinder:
    @staticmethod
    def find_spec(name: str, path: Sequence[str] | None, _: ModuleType | None = None) -> ModuleSpec | None:
        if not path or not name.startswith("sqlglot."):
            return None
        return FileFinder(path[0], (SourceFileLoader, SOURCE_SUFFIXES)).find_spec(name)


def prefer_pure_sqlglot() -> None:
    """Make later imports of SQLGlot's modules load their Python sources."""
    sys.meta_path.insert(0, _SourceFinder)


def require_pure_sqlglot() -> None:
    """Raise if SQLGlot's compiled modules are loaded: a program that embeds Headwater may import them first."""
    if str(getattr(sys.modules.get("sqlglot.parser"), "__file__", "")).endswith(tuple(EXTENSION_SUFFIXES)):
        raise HeadwaterError(
            "The compiled build of SQLGlot is loaded, which Headwater cannot extend. "
            "Import headwater.analysis before sqlglot, or run `pip uninstall sqlglotc`."
        )
