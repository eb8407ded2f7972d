"""The tool `search`, which finds assets, columns and objects."""

from pydantic import Field

from headwater.agents.answers import Answer
from headwater.agents.arguments import Arguments, Kind, Tool
from headwater.agents.asking import Run, ask
from headwater.agents.quoting import column_label, label, name, names, quoted
from headwater.model.errors import QueryError
from headwater.model.syncs.tables import Json
from headwater.model.wording import plural

_ASSETS = "fragment Assets on AssetConnection { totalCount nodes { kind namespace name description tags droppedAt } }"
_ALL = """query($kinds: [AssetKind!], $first: Int!) {
  viewer { admin } assets(kinds: $kinds, first: $first) { ...Assets }
}"""
_MATCHING = """query($text: String!, $kinds: [AssetKind!], $first: Int!, $columns: Boolean!) {
  viewer { admin }
  assets: search(text: $text, kinds: $kinds, first: $first) { ...Assets }
  columns(search: $text, first: $first) @include(if: $columns) {
    totalCount nodes { name dataset { namespace name } }
  }
}"""
_OBJECTS = """query($text: String!, $first: Int!) {
  searchObjects(text: $text, first: $first) { totalCount nodes { key title objectType { name } } }
}"""
_NONE: Json = {"totalCount": 0, "nodes": []}
_NARROW = "add words to `text`"


class Search(Arguments):
    text: str = Field(
        "", description="Words or parts of words, all of which must match. Leave out to list all."
    )
    kind: Kind = Field(None, description="Only assets of this kind.")


async def search(run: Run, asked: Search) -> Answer:
    answer, text = Answer(asked.limit), asked.text.strip()
    among = {"kinds": asked.kind and [asked.kind.upper()], "first": asked.limit}
    if text:
        data = await ask(
            run, _MATCHING + _ASSETS, text=text, columns=asked.kind in (None, "dataset"), **among
        )
    else:
        data = await ask(run, _ALL + _ASSETS, **among)
    found = {"asset": data["assets"], "column": data.get("columns", _NONE), "object": _NONE}
    if text and asked.kind is None:
        try:
            found["object"] = (await ask(run, _OBJECTS, text=text, first=asked.limit))["searchObjects"]
        except QueryError as error:
            answer.not_understood(f"whether any object matches. {error}")
    counts = [plural(page["totalCount"], noun) for noun, page in found.items() if page["totalCount"]]
    answer.say(f"Found {', '.join(counts)}." if counts else "Found nothing. Try fewer or shorter words.")
    if not data["viewer"]["admin"]:
        answer.note("only what you may see was searched. Hidden matches are not counted.")
    assets, columns, objects = found.values()
    title = "Assets, best or nearest first" if text else "Assets"
    answer.add_list(title, list(map(_asset, assets["nodes"])), assets["totalCount"], narrow=_NARROW)
    for title, page, line in (("Columns", columns, column_label), ("Objects", objects, _object)):
        answer.add_list(title, list(map(line, page["nodes"])), page["totalCount"], share=0.5, narrow=_NARROW)
    return answer


def _asset(asset: Json) -> str:
    dropped = ", dropped" if asset["droppedAt"] else ""
    tags = f", tags {names(asset['tags'], 4)}" if asset["tags"] else ""
    about = f": {quoted(asset['description'], 120)}" if asset["description"] else ""
    return f"{label(asset)}{dropped}{tags}{about}"


def _object(found: Json) -> str:
    title = f": {quoted(found['title'], 120)}" if found["title"] not in (None, found["key"]) else ""
    return f"type {name(found['objectType']['name'])}, key {name(found['key'])}{title}"


TOOL = Tool(
    "search",
    "Find tables, models, dashboards and other assets by name, column, tag or description, and business objects "
    "by key or title.",
    Search,
    search,
)
