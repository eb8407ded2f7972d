"""What can be told about a project's variables, whose values no manifest holds."""

from collections.abc import Collection
from dataclasses import dataclass, field

import yaml

from headwater.formats.text import read_text
from headwater.importers.dbt.files import project_file
from headwater.importers.dbt.namings import mapping
from headwater.importers.dbt.project import Project
from headwater.importers.dbt.review.influences import ANY_VARIABLE
from headwater.model.errors import HeadwaterError


@dataclass
class Variables:
    are_compared: bool = False
    """Whether the dbt_project.yml of both sides was read."""
    changed: set[str] = field(default_factory=set)
    """Those that differ there, or that gave other SQL somewhere."""

    def have_changed(self, names: Collection[str]) -> bool:
        return not self.changed.isdisjoint(names) or (ANY_VARIABLE in names and bool(self.changed))

    def are_same(self, names: Collection[str]) -> bool:
        return not names or (self.are_compared and ANY_VARIABLE not in names and not self.have_changed(names))


def compare_variables(base: Project, head: Project) -> Variables:
    """Compare the variables of two projects, if each manifest lies in a project of its own."""
    before, after = (_declared(project) if base.root != head.root else None for project in (base, head))
    if before is None or after is None:
        return Variables()
    return Variables(
        True,
        {name for scope, name in before | after if before.get((scope, name)) != after.get((scope, name))},
    )


def _declared(project: Project) -> dict[tuple[str, str], object] | None:
    """Return the variables by package and name. A mapping counts both as a value and as a package's variables."""
    if not (path := project_file(project.root, "dbt_project.yml", ".yml")):
        return None
    try:
        settings = mapping(yaml.safe_load(read_text(path)))
    except (HeadwaterError, yaml.YAMLError, RecursionError, ValueError):
        return None
    if settings.get("name") != project.name:
        return None
    declared = mapping(settings.get("vars"))
    found = {("", str(name)): value for name, value in declared.items()}
    for scope, values in declared.items():
        found |= {(str(scope), str(name)): value for name, value in mapping(values).items()}
    return found
