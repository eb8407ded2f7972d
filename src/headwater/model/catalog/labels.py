"""What people say about assets and columns: who owns them, and the descriptions and tags of columns."""

import re
from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from enum import IntEnum

from headwater.model.catalog.names import check_name

_ADDRESS = r"[^\s<>@,;:]+@[^\s<>@,;:]+\.[^\s<>@,;:]+"
_BARE_ADDRESS = re.compile(rf"(?:(?:mailto|user):)?({_ADDRESS})")
_NAMED_ADDRESS = re.compile(rf"([^<>]*)<({_ADDRESS})>")


class LabelSource(IntEnum):
    """Who gave an owner, a description or a tag. Where descriptions differ, the first listed wins."""

    MUTATION = 0
    DEFINITION = 1
    REPORT = 2
    EVENTS = 3


@dataclass(frozen=True, slots=True)
class Owner:
    """A person or a team to tell about an asset."""

    name: str
    email: str | None = None

    def __str__(self) -> str:
        return f"{self.name} <{self.email}>" if self.email and self.email != self.name else self.name


@dataclass(frozen=True, slots=True)
class ColumnFacts:
    """What a report says about one column, apart from its type."""

    name: str
    """The column's name. Letter case matters only between two columns that differ in it."""
    description: str | None = None
    tags: tuple[str, ...] = ()
    meta: tuple[str, ...] = ()
    """Further settings, each as `key` or `key:value`. They are not shown, but a marking can be mapped to them."""


def owner_in(text: str) -> Owner:
    """Read an owner from a name, an e-mail address, or `Name <address>`."""
    text = text.strip()
    if named := _NAMED_ADDRESS.fullmatch(text):
        return Owner(named[1].strip('" ') or named[2], named[2])
    bare = _BARE_ADDRESS.fullmatch(text)
    return Owner(bare[1], bare[1]) if bare else Owner(text)


def owners_in(text: str) -> list[Owner]:
    """Read one owner as `owner_in` does, or several from addresses or handles with commas between them."""
    parts = [part for part in text.split(",") if part.strip()]
    return list(map(owner_in, parts if all("@" in part for part in parts) else [text]))


def check_owner(owner: Owner) -> Owner:
    email = check_name(owner.email.strip(), "owner's e-mail address") if owner.email else None
    return Owner(check_name(owner.name.strip(), "owner's name"), email)


def check_column_facts(facts: ColumnFacts) -> ColumnFacts:
    tags = tuple(dict.fromkeys(check_name(tag, "tag") for tag in facts.tags))
    return replace(facts, name=check_name(facts.name, "column's name"), tags=tags)


def distinct_owners(owners: Iterable[Owner]) -> list[Owner]:
    """List each owner once, in order of name.

    A name without an address is left out where the same name has one, and so is an address that has a name elsewhere.
    """
    found = {(owner.name.casefold(), (owner.email or "").casefold()): owner for owner in owners}
    reachable = {name for name, email in found if email}
    named = {email for name, email in found if name != email}
    return [
        owner
        for (name, email), owner in sorted(found.items())
        if not (name in reachable and not email) and not (name == email and email in named)
    ]


def assets_by_owner(owned: Sequence[tuple[Iterable[Owner], str]]) -> list[tuple[Owner, list[str]]]:
    """Turn (owners, asset's name) pairs into each of the `distinct_owners` with the names of their assets."""
    places: dict[Owner, list[int]] = defaultdict(list)
    for place, (owners, _) in enumerate(owned):
        for owner in owners:
            places[owner].append(place)

    def names(owner: Owner) -> list[str]:
        found = {place for other, own in places.items() if _is_covered(other, owner) for place in own}
        return [owned[place][1] for place in sorted(found)]

    return [(owner, names(owner)) for owner in distinct_owners(places)]


def _is_covered(other: Owner, owner: Owner) -> bool:
    """Whether `other` is `owner`, or only their name, or only their address."""
    given = {text.casefold() for text in (other.name, other.email) if text}
    return given <= {owner.name.casefold(), (owner.email or "").casefold()}
