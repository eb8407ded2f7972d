"""The tool `history`, which lists the changes of one object."""

from pydantic import Field

from headwater.agents.answers import Answer
from headwater.agents.arguments import AboutObject, Tool
from headwater.agents.asking import Run, ask
from headwater.agents.quoting import name, quoted
from headwater.agents.tools.objects import Found, find_object
from headwater.formats.objects import changes
from headwater.formats.objects.sources import SOURCE_FRAGMENTS, describe_cause
from headwater.formats.objects.times import show_time
from headwater.model.errors import NotFoundError
from headwater.model.syncs.tables import Json
from headwater.model.wording import cut_at_difference, plural

_HISTORY = """query($type: String!, $key: String!, $property: String, $first: Int!, $after: String) {
  object(type: $type, key: $key, includeDeleted: true) {
    history(property: $property, first: $first, after: $after) {
      totalCount complete knownSince pageInfo { hasNextPage endCursor } nodes { ...Change }
    }
  }
}"""
# So many of the longest lines fit an answer, so that a page's cursor never skips a change that was not shown.
_PAGE = 20


class History(AboutObject):
    after: str | None = Field(None, description="The cursor that an earlier answer gave, for older changes.")
    limit: int = Field(_PAGE, ge=1, description=f"Changes per answer, up to {_PAGE}.")


async def history(run: Run, asked: History) -> Answer:
    answer, found = Answer(_PAGE), await find_object(run, asked.type, asked.key)
    if asked.property:
        found.check_property(asked.property, or_link=True)
    else:
        found.add_withheld(answer, with_links=True)
    which = {"property": asked.property, "first": min(asked.limit, _PAGE), "after": asked.after}
    data = await ask(
        run, _HISTORY + changes.FRAGMENT + SOURCE_FRAGMENTS, type=found.type, key=found.key, **which
    )
    if data["object"] is None:
        raise NotFoundError(f"{found} is gone. Check the key.")
    page = data["object"]["history"]
    subject = f"{name(asked.property)} of {found}" if asked.property else found
    state = "" if page["complete"] else " It is INCOMPLETE."
    answer.say(
        f"The history of {subject} has {plural(page['totalCount'], 'change')} that you may see.{state}"
    )
    if not found.exists:
        answer.say("The object no longer exists.")
    if not page["complete"]:
        answer.not_understood(changes.gap_line(page))
    if not asked.property or asked.property not in found.properties:
        answer.note("links that lead to it from other objects are in their histories.")
    if page["pageInfo"]["hasNextPage"]:
        rest = page["totalCount"] - len(page["nodes"])
        what = f"{plural(rest, 'change')} on other pages" if asked.after else plural(rest, "older change")
        answer.cut_off(
            f"{what}. For the next older, pass `after`: {quoted(page['pageInfo']['endCursor'], 700)}"
        )
    answer.add_list("Changes, newest first", [_line(change, found) for change in page["nodes"]])
    return answer


def _line(change: Json, found: Found) -> str:
    cause = describe_cause(change, (found.type, found.key))
    return f"{show_time(change['at'])}: {_what(change)}. Cause: {cause}{changes.source_note(change)}"


def _what(change: Json) -> str:
    kind, before, after = change["kind"], change["before"], change["after"]
    if kind == "CHANGED":
        if isinstance(before, str) and isinstance(after, str):
            before, after = cut_at_difference(before, after)
        return f"{name(change['property'])} {quoted(before, 150)} -> {quoted(after, 150)}"
    if kind == "LINKED":
        return f"{name(change['property'])} linked to {quoted(after)}"
    if kind == "UNLINKED":
        return f"{name(change['property'])} unlinked from {quoted(before)}"
    return f"{kind.lower()} with {quoted(before if kind == 'DELETED' else after, 300)}"


TOOL = Tool(
    "history",
    "How a business object's values and links changed: when, from what to what, and by which edit or sync.",
    History,
    history,
)
