"""Working out what a principal may do from the definitions of its groups."""

from collections.abc import Mapping
from typing import Any

from headwater.model.access.viewers import ACTIONS, RUNS, Patterns, Principal, Right, Viewer
from headwater.model.catalog.names import AssetKind
from headwater.model.workspace.definitions import SECTION_OF, GroupSpec

_SUBJECTS: Mapping[str, str] = {
    **{section: kind for kind, section in SECTION_OF.items()},
    "pipelines": AssetKind.PIPELINE,
    "runs": RUNS,
    "actions": ACTIONS,
}


def viewer_in(principal: Principal, groups: list[GroupSpec], *, admin: bool = False) -> Viewer:
    """The viewer for a principal, with all the rights and clearances that its groups grant."""
    globs: dict[tuple[Right, str], list[Any]] = {}
    for group in groups:
        for right in Right:
            for section, patterns in getattr(group, right):
                if patterns:
                    globs.setdefault((right, _SUBJECTS[section]), []).extend(patterns)
    return Viewer(
        principal,
        admin,
        tuple(sorted(group.name for group in groups)),
        frozenset(clearance for group in groups for clearance in group.clearances),
        {key: Patterns(tuple(patterns)) for key, patterns in globs.items()},
    )
