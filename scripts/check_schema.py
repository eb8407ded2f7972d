"""Fails if schema.graphql would break a client of the last release, whose schema is scripts/released.graphql.

To release, run it with --release: the present schema becomes the one that later ones must serve.
"""

import re
import sys
from pathlib import Path

from graphql import build_schema, find_breaking_changes, print_schema

ROOT = Path(__file__).resolve().parent.parent
CURRENT = ROOT / "schema.graphql"
RELEASED = ROOT / "scripts" / "released.graphql"


def breaking_changes(released: str, current: str) -> list[str]:
    return [
        change.description for change in find_breaking_changes(build_schema(released), build_schema(current))
    ]


def _without_descriptions(sdl: str) -> str:
    """Return the schema without its descriptions, which are most of its text and cannot break a client."""
    text = re.sub(r'^ *"""(?:.*?)"""\n', "", sdl, flags=re.DOTALL | re.MULTILINE)
    return f"{print_schema(build_schema(text))}\n"


def main() -> None:
    current = CURRENT.read_text("utf-8")
    if sys.argv[1:] == ["--release"]:
        RELEASED.write_text(_without_descriptions(current), "utf-8")
    elif changes := breaking_changes(RELEASED.read_text("utf-8"), current):
        listed = "".join(f"\n  {change}" for change in changes)
        sys.exit(f"schema.graphql breaks clients of the last release:{listed}\nDeprecate, and add anew.")


if __name__ == "__main__":
    main()
