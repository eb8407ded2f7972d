"""What a review is asked to compare, and the two sides that are read from it."""

from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import dataclass, field
from os import PathLike
from pathlib import Path
from typing import TypeAlias

from headwater.model.catalog.names import DEFAULT_NAMESPACE, AssetName
from headwater.model.errors import HeadwaterError
from headwater.model.review.definitions import Definition
from headwater.model.review.results import Review

AnyPath: TypeAlias = str | PathLike[str]


@dataclass(frozen=True, slots=True)
class GitRef:
    """As the base of a review: the head's folder or file as this commit has it."""

    name: str
    """A branch, tag or commit. `main...` is the merge base of main and HEAD."""


@dataclass(frozen=True, slots=True)
class Inputs:
    """Where the base and the head are, and how to read them."""

    base: Path | GitRef
    head: Path
    dialect: str | None
    namespace: str
    encoding: str | None
    base_catalog: Path | None
    head_catalog: Path | None


@dataclass(frozen=True, slots=True)
class Sides:
    """The definitions before and after a change, with what only their files can tell."""

    base: Sequence[Definition]
    head: Sequence[Definition]
    namespace: str
    finish: Callable[[Review], Review]
    """Adds that to their review: notices, and for dbt the selector and the places in the models' files."""
    is_dbt: bool = False
    tags: Mapping[AssetName, Collection[str]] = field(default_factory=dict)
    """The tags that the files give to assets."""


def checked_inputs(
    base: AnyPath | GitRef,
    head: AnyPath,
    dialect: str | None,
    namespace: str | None,
    encoding: str | None,
    base_catalog: AnyPath | None,
    head_catalog: AnyPath | None,
) -> Inputs:
    ref = base.name if isinstance(base, GitRef) else ""
    if not (
        isinstance(ref, str) and all(isinstance(text, str | None) for text in (dialect, namespace, encoding))
    ):
        raise HeadwaterError(
            "A git ref, a dialect, a namespace and an encoding are names. Give each as text."
        )
    return Inputs(
        base if isinstance(base, GitRef) else _path(base, "base"),
        _path(head, "head"),
        dialect,
        namespace or DEFAULT_NAMESPACE,
        encoding,
        None if base_catalog is None else _path(base_catalog, "base catalog"),
        None if head_catalog is None else _path(head_catalog, "head catalog"),
    )


def _path(given: AnyPath, what: str) -> Path:
    # An empty path, as from a variable that is not set, would stand for the current folder.
    if not isinstance(given, str | PathLike) or given == "" or "\0" in str(given):
        raise HeadwaterError(f"The {what} must be a path, and is {given!r}. Name a file or a folder.")
    return Path(given)
