"""Who is asking, and what they may do. Everything is denied unless a group grants it."""

import re
from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from enum import StrEnum
from functools import cached_property
from typing import Any, Protocol, TypeVar

from headwater.model.catalog.names import AssetKind
from headwater.model.errors import ForbiddenError


class PrincipalType(StrEnum):
    USER = "USER"
    SERVICE = "SERVICE"
    AI = "AI"


@dataclass(frozen=True, slots=True)
class Principal:
    """A person, service or AI agent that makes requests."""

    type: PrincipalType
    name: str


class Right(StrEnum):
    """What a grant allows."""

    VIEW = "view"
    EDIT = "edit"
    """Changing the objects, links and telemetry of an object type."""
    WRITE = "write"
    """Changing the rows, lineage and descriptions of an asset."""
    INGEST = "ingest"
    """Reporting lineage events about an asset."""


# What a grant's patterns can be about, beside the kinds of asset.
RUNS = "RUNS"
ACTIONS = "ACTIONS"


class Named(Protocol):
    """Anything with an asset's kind, namespace and name, which is all that a grant is checked against."""

    @property
    def kind(self) -> AssetKind: ...
    @property
    def namespace(self) -> str: ...
    @property
    def name(self) -> str: ...


N = TypeVar("N", bound=Named)


@dataclass(frozen=True)
class Patterns:
    """Globs with `*` and `?` over a name. One that holds a slash also matches "namespace/name"."""

    globs: tuple[str, ...] = ()

    def match(self, namespace: str, name: str) -> bool:
        return bool(self.names.fullmatch(name) or self._paths.fullmatch(f"{namespace}/{name}"))

    @cached_property
    def names(self) -> re.Pattern[str]:
        return _compile(self.globs)

    @cached_property
    def _paths(self) -> re.Pattern[str]:
        return _compile(glob for glob in self.globs if "/" in glob)


def _compile(globs: Iterable[str]) -> re.Pattern[str]:
    def translate(glob: str) -> str:
        first, *rest = (re.escape(part).replace(r"\?", ".") for part in glob.split("*"))
        if not rest:
            return first
        # Atomic groups keep many stars from backtracking without end.
        return first + "".join(f"(?>.*?{part})" for part in rest[:-1]) + f".*{rest[-1]}"

    return re.compile("|".join(map(translate, globs)) or "(?!)", re.DOTALL)


@dataclass(frozen=True, slots=True)
class SharedObject:
    """The one object that a shared link opens."""

    type_id: int
    object_id: int


@dataclass(frozen=True, slots=True)
class Requester:
    """The caller who asked for work that is done later. Their grants are looked up when the work runs."""

    name: str | None
    admin: bool
    claimed_groups: tuple[str, ...] = ()

    @classmethod
    def from_json(cls, stored: Mapping[str, Any]) -> "Requester":
        return cls(stored["name"], stored["admin"], tuple(stored["claimed_groups"]))


@dataclass(frozen=True)
class Viewer:
    """The caller of a request, with its grants and clearances."""

    principal: Principal | None
    admin: bool = False
    groups: tuple[str, ...] = ()
    clearances: frozenset[str] = frozenset()
    grants: Mapping[tuple[Right, str], Patterns] = field(default_factory=dict)
    """The granted patterns, by right and by what they are about: an AssetKind, RUNS or ACTIONS."""
    shared: SharedObject | None = None
    claimed_groups: tuple[str, ...] = ()
    """The groups that its JWT names. The store does not list it as their member."""

    @property
    def requester(self) -> Requester:
        return Requester(self.name, self.admin, self.claimed_groups)

    def may(self, right: Right, asset: Named) -> bool:
        return self._granted(right, asset.kind, asset.namespace, asset.name)

    def sees(self, asset: Named) -> bool:
        return self._granted(Right.VIEW, asset.kind, asset.namespace, asset.name)

    def hidden(self, assets: Sequence[N]) -> list[N]:
        """The assets that the viewer may not see.

        This is far quicker than calling `sees` for each, where most are of one kind and visible.
        """
        if self.admin or not assets:
            return []
        kind = assets[-1].kind
        matches = self.grants.get((Right.VIEW, kind), Patterns()).names.fullmatch
        return [
            asset
            for asset in assets
            if not (asset.kind is kind and matches(asset.name)) and not self.sees(asset)
        ]

    @property
    def sees_everything(self) -> bool:
        return self.admin or all(
            "*" in self.grants.get((Right.VIEW, kind), Patterns()).globs for kind in AssetKind
        )

    def sees_action(self, action: str) -> bool:
        return self._granted(Right.VIEW, ACTIONS, "", action)

    def cleared(self, markings: Collection[str]) -> bool:
        """Whether the viewer has a clearance for every one of the markings."""
        return self.admin or self.clearances.issuperset(markings)

    def require(self, right: Right, asset: Named) -> None:
        """Raise ForbiddenError unless the viewer has the right on the asset.

        The message names the asset only to those who may view it.
        """
        if not self.may(right, asset):
            what = f"{asset.kind.label} {asset.name!r}" if self.sees(asset) else f"that {asset.kind.label}"
            raise ForbiddenError(f"This needs the `{right}` grant on {what}. Ask an administrator for it.")

    def require_some(self, right: Right) -> None:
        """Raise ForbiddenError if the viewer has this right on nothing, before it is known what a request names."""
        if not self.admin and not any(held is right for held, _ in self.grants):
            raise ForbiddenError(f"This needs a `{right}` grant. Ask an administrator for it.")

    def refuse_shared_link(self) -> None:
        if self.shared:
            raise ForbiddenError("A shared link opens one object and nothing else. Use a token.")

    def require_importing(self) -> None:
        """Raise ForbiddenError if the viewer can store nothing: they may neither `write` nor `ingest` anything."""
        if not any(held is Right.INGEST for held, _ in self.grants):
            self.require_some(Right.WRITE)

    def require_admin(self, action: str) -> None:
        if not self.admin:
            raise ForbiddenError(f"Only an administrator may {action}. Use an administrator's token.")

    @cached_property
    def like_patterns(self) -> list[str] | None:
        """The view grants as the store's `visible` function takes them, or None if everything is visible."""
        if self.admin:
            return None
        likes = []
        for (right, subject), patterns in self.grants.items():
            for glob in patterns.globs if right is Right.VIEW else ():
                like = re.sub(r"[\\%_]", r"\\\g<0>", glob).replace("*", "%").replace("?", "_")
                likes += [f"{subject}:{like}", f"{subject}/{like}"] if "/" in glob else [f"{subject}:{like}"]
        return likes

    @property
    def name(self) -> str | None:
        return self.principal.name if self.principal else None

    def _granted(self, right: Right, subject: str, namespace: str, name: str) -> bool:
        if self.admin:
            return True
        patterns = self.grants.get((right, subject))
        return patterns is not None and patterns.match(namespace, name)


OWNER = Viewer(Principal(PrincipalType.USER, "owner"), admin=True)
