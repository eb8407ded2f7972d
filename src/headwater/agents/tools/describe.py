"""The tool `describe`, which gives the facts of one asset or column."""

from headwater.agents.answers import Answer
from headwater.agents.arguments import FILTER_HINT, AboutAsset, Filter, Tool, passes
from headwater.agents.asking import Run, ask
from headwater.agents.quoting import column_label, label, name, names, owners, quoted, words
from headwater.agents.tools import usage
from headwater.agents.tools.subjects import Subject, find_subject
from headwater.agents.tools.writers import MOST_INPUTS, load_writers
from headwater.formats.objects.times import show_time
from headwater.model.syncs.tables import Json
from headwater.model.wording import plural

_ASSET = """query($id: ID!, $first: Int!, $filter: String) { node(id: $id) {
  ... on Asset {
    description tags owners { name email } troubles { kind }
    upstream(first: $first, search: $filter) { ...Neighbours }
    downstream(first: $first, search: $filter) { ...Neighbours }
  }
  ... on Dataset { datasetType rowCount lastSyncAt usage { ...Usage } columns { name dataType markings description } }
  ... on ObjectType {
    objectCount primaryKey { name } restrictedLinkTypes
    properties { name dataType markings } linkTypes { name source { name } target { name } }
  }
} }
fragment Neighbours on AssetConnection { totalCount restricted nodes { kind namespace name } }"""
_COLUMN = """query($id: ID!) { node(id: $id) {
  ... on Column {
    dataType markings description tags usage { ...Usage } checks { name status }
    descriptionFrom { name dataset { namespace name } }
  }
  ... on Property { propertyType: dataType markings }
} }"""


class Describe(AboutAsset):
    filter: Filter = None


async def describe(run: Run, asked: Describe) -> Answer:
    subject = await find_subject(run, asked)
    answer = subject.start_answer(asked.limit)
    if subject.column:
        _add_column(answer, subject, (await ask(run, _COLUMN + usage.FRAGMENT, id=subject.id))["node"])
        return answer
    data = await ask(run, _ASSET + usage.FRAGMENT, id=subject.id, first=asked.limit, filter=asked.filter)
    asset = data["node"]
    _add_facts(answer, subject, asset)
    if asked.filter:
        answer.note(
            f"columns and neighbours are listed and counted only if they match {quoted(asked.filter)}."
        )
    for title, key in (("Known columns", "columns"), ("Properties", "properties")):
        lines = [
            _column_line(column) for column in asset.get(key, ()) if passes(asked.filter, column["name"])
        ]
        answer.add_list(title, lines, share=3, narrow=FILTER_HINT)
    answer.add_list("Link types", list(map(_link_line, asset.get("linkTypes", ()))))
    if hidden := asset.get("restrictedLinkTypes"):
        answer.hidden(f"{plural(hidden, 'link type')}.")
    for title, key, noun in (("Reads", "upstream", "input"), ("Read directly by", "downstream", "reader")):
        page = asset[key]
        lines = [label(other, subject.home) for other in page["nodes"]]
        answer.add_list(title, lines, page["totalCount"], share=0.5, narrow=FILTER_HINT)
        if page["restricted"]:
            answer.hidden(f"{plural(page['restricted'], f'direct {noun}')}.")
    _add_writers(answer, *await load_writers(run, subject.id))
    answer.note("these are its direct, recorded neighbours. Only `impact` tells what a change would reach.")
    return answer


def _add_facts(answer: Answer, subject: Subject, asset: Json) -> None:
    facts = []
    if "columns" in asset:
        facts += [words(asset["datasetType"]), plural(len(asset["columns"]), "known column")]
        facts += [plural(int(asset["rowCount"]), "row")] if asset["rowCount"] is not None else []
        facts += [f"last synced at {show_time(asset['lastSyncAt'])}"] if asset["lastSyncAt"] else []
    if "properties" in asset:
        facts += [
            plural(int(asset["objectCount"]), "object"),
            f"keyed by {name(asset['primaryKey']['name'])}",
        ]
    answer.say(f"This is {subject}{': ' if facts else ''}{', '.join(facts)}.")
    _add_labels(answer, asset)
    if asset["owners"]:
        answer.say(f"Owners: {owners(asset['owners'])}")
    if kinds := dict.fromkeys(words(trouble["kind"]) for trouble in asset["troubles"]):
        answer.say(f"It has troubles of its own: {', '.join(kinds)}. Call `trust` for them.")


def _add_labels(answer: Answer, node: Json) -> None:
    if node.get("description"):
        origin = f", from {column_label(node['descriptionFrom'])}" if node.get("descriptionFrom") else ""
        answer.say(f"Description{origin}: {quoted(node['description'], 600)}")
    if node.get("tags"):
        answer.say(f"Tags: {names(node['tags'], 20)}")
    if node.get("usage"):
        answer.say(usage.usage_line(node["usage"]))


def _add_column(answer: Answer, subject: Subject, column: Json) -> None:
    data_type = column.get("dataType") or column.get("propertyType")
    answer.say(f"This is {subject}, of {f'type {name(data_type)}' if data_type else 'unknown type'}.")
    _add_labels(answer, column)
    if column["markings"]:
        answer.say(f"Its values need a clearance for: {names(column['markings'])}")
    checks = [f"{name(check['name'])}: {words(check['status'])}" for check in column.get("checks", ())]
    answer.add_list("Checks", checks)
    answer.note("call `origins` for where it comes from, and `impact` for what reads it.")


def _column_line(column: Json) -> str:
    data_type = f" {name(column['dataType'])}" if column["dataType"] else ""
    marked = f", marked {names(column['markings'])}" if column["markings"] else ""
    about = f": {quoted(column['description'], 120)}" if column.get("description") else ""
    return f"{name(column['name'])}{data_type}{marked}{about}"


def _link_line(link: Json) -> str:
    return f"{name(link['name'])}: from {name(link['source']['name'])} to {name(link['target']['name'])}"


def _add_writers(answer: Answer, writers: list[Json], are_all: bool) -> None:
    if not are_all:
        answer.cut_off(f"writers, SQL and problems were read only for its first {MOST_INPUTS} inputs.")
    if not all(writer["columnsKnown"] for writer in writers):
        answer.not_understood("something writes it without complete column lineage.")
    problems = dict.fromkeys(problem["message"] for writer in writers for problem in writer["problems"])
    answer.add_list("Not understood in its lineage", list(problems), share=0.25)
    answer.add_list("Made by", list(dict.fromkeys(map(_writer_line, writers))), share=0.25)
    statements = dict.fromkeys(writer["sql"] for writer in writers if writer["sql"])
    lines = [line.expandtabs(4) for line in ";\n".join(statements).splitlines() if line.strip()]
    answer.add_list("Lines of its SQL", lines, share=2, bullet="|")


def _writer_line(writer: Json) -> str:
    origin = f" in {name(writer['origin'])}" if writer["origin"] else ", whose origin is hidden"
    return f"{words(writer['capture'])}{origin}"


TOOL = Tool(
    "describe",
    "Facts of one asset: columns, types, descriptions, owners, direct inputs and readers, and its SQL. "
    "Or of one column.",
    Describe,
    describe,
)
