"""Finding the object that a call names, and the properties of it that the caller may not see."""

from dataclasses import dataclass

from headwater.agents.answers import Answer
from headwater.agents.asking import Run, ask
from headwater.agents.quoting import name, names
from headwater.model.errors import ForbiddenError, NotFoundError, suggest
from headwater.model.syncs.tables import Json
from headwater.model.wording import plural

_OBJECT = """query($type: String!, $key: String!) {
  viewer { admin clearances }
  objectType(name: $type) { restrictedLinkTypes properties { name markings } linkTypes { name } }
  object(type: $type, key: $key, includeDeleted: true) { key exists }
}"""
_TYPE = "query($type: String!) { objectType(name: $type) { name } }"
_TYPES = "{ objectTypes { nodes { name } } }"


@dataclass(frozen=True, slots=True)
class Found:
    type: str
    key: str
    exists: bool
    properties: list[str]
    links: list[str]
    withheld: dict[str, list[str]]
    """The properties that the caller is not cleared for, each with the clearances that are lacking."""
    hidden_link_types: int

    def __str__(self) -> str:
        return f"{name(self.type)} {name(self.key)}"

    def check_property(self, wanted: str, *, or_link: bool = False) -> None:
        known = self.properties + self.links * or_link
        if wanted not in known:
            raise NotFoundError(f"{name(self.type)} has no property {wanted!r}. {suggest(wanted, known)}")
        if lacking := self.withheld.get(wanted):
            raise ForbiddenError(
                f"The property {wanted!r} is hidden from you. Ask an administrator for a clearance for "
                f"{names(lacking)}."
            )

    def check_exists(self) -> None:
        if not self.exists:
            raise NotFoundError(
                f"{self} no longer exists. Call `history`, or `explain` with an earlier `at`."
            )

    def add_withheld(self, answer: Answer, *, with_links: bool = False) -> None:
        if self.withheld:
            lacking = sorted({marking for markings in self.withheld.values() for marking in markings})
            answer.hidden(f"all about {names(self.withheld)}. You lack a clearance for {names(lacking)}.")
        if with_links and self.hidden_link_types:
            answer.hidden(f"the links of {plural(self.hidden_link_types, 'link type')}.")


async def find_object(run: Run, type_name: str, key: str) -> Found:
    if (await ask(run, _TYPE, type=type_name))["objectType"] is None:
        known = [other["name"] for other in (await ask(run, _TYPES))["objectTypes"]["nodes"]]
        raise NotFoundError(
            f"No object type that you may see is called {type_name!r}. {suggest(type_name, known)} "
            "For a table's column, call `origins`."
        )
    viewer, of_type, found = (await ask(run, _OBJECT, type=type_name, key=key)).values()
    if found is None:
        raise NotFoundError(
            f"No {name(type_name)} that you may see has the key {key!r}. `search` finds objects by their title."
        )
    withheld = {own["name"]: lacking for own in of_type["properties"] if (lacking := _lacking(viewer, own))}
    properties, links = ([own["name"] for own in of_type[part]] for part in ("properties", "linkTypes"))
    hidden = of_type["restrictedLinkTypes"]
    return Found(type_name, found["key"], found["exists"], properties, links, withheld, hidden)


def _lacking(viewer: Json, prop: Json) -> list[str]:
    return [] if viewer["admin"] else [own for own in prop["markings"] if own not in viewer["clearances"]]
