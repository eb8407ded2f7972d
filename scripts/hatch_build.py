"""The build hook that puts the web pages into a wheel."""

import os
import runpy
from pathlib import Path
from types import SimpleNamespace
from typing import Any

from hatchling.builders.hooks.plugin.interface import BuildHookInterface

# Hatch loads this file by its path, so its neighbour cannot be imported by name.
web = SimpleNamespace(**runpy.run_path(str(Path(__file__).with_name("build_web.py"))))
_SKIP = bool(os.environ.get("HEADWATER_SKIP_WEB_BUILD"))


class WebBuildHook(BuildHookInterface):
    def dependencies(self) -> list[str]:
        return [] if _SKIP or web.is_current() or web.has_node() else [web.NODE_WHEEL]

    def initialize(self, version: str, build_data: dict[str, Any]) -> None:
        if _SKIP:
            return
        try:
            web.build()
        except web.BuildError as error:
            raise SystemExit(
                f"The web pages were not built. {error}\nCheck that npm reaches a registry, "
                "or set HEADWATER_SKIP_WEB_BUILD=1 to install the API without the pages."
            ) from None
        build_data["artifacts"].append(f"/{web.STATIC.relative_to(web.ROOT).as_posix()}/")
