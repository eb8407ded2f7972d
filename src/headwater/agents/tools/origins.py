"""The tool `origins`, which tells where a column's values or an asset's data come from."""

from headwater.agents.answers import Answer
from headwater.agents.arguments import AboutAsset, Tool
from headwater.agents.asking import Run, ask
from headwater.agents.quoting import column_label, label, quoted, words
from headwater.agents.tools.subjects import Subject, find_subject
from headwater.formats.review.wording import listed
from headwater.model.syncs.tables import Json
from headwater.model.wording import plural

_COLUMNS = """
fragment Named on Column { id name dataset { namespace name } }
fragment Set on ColumnSet { complete restricted columns { ...Named } }"""
_OF_COLUMN = """query($id: ID!, $limit: Int!) { node(id: $id) {
  ... on Property { origins { ...Set } mapped: columns { ...Named } }
  ... on Column {
    origins { ...Set }
    dataset { rowOrigins { ...Set } }
    lineage(depth: 1000, limit: $limit) {
      truncated restricted
      nodes { column { ...Named constants countedRows { expressions dataset { kind namespace name } } } }
      edges { flows expressions hiddenSteps source { ...Named } target { id } }
    }
  }
} }"""
_OF_ASSET = """query($id: ID!, $first: Int!, $limit: Int!) { node(id: $id) { ... on Asset {
  roots(first: $first) { totalCount restricted nodes { kind namespace name } }
  trust { complete }
  lineage(upstreamDepth: 1000, downstreamDepth: 0, limit: $limit) {
    truncated restricted nodes { depth asset { kind namespace name } }
  }
} } }"""
_MOST_WALKED = 1000
_FURTHER = "ask about one further upstream"
_ENDS = "Recorded lineage ends there, which need not be where the data began."


async def origins(run: Run, asked: AboutAsset) -> Answer:
    subject = await find_subject(run, asked)
    answer = subject.start_answer(asked.limit)
    if not subject.column:
        data = await ask(run, _OF_ASSET, id=subject.id, first=asked.limit, limit=_MOST_WALKED)
        _add_roots(answer, subject, data["node"])
        _add_way(answer, data["node"]["lineage"], subject.home)
        return answer
    node = (await ask(run, _OF_COLUMN + _COLUMNS, id=subject.id, limit=_MOST_WALKED))["node"]
    _add_origins(answer, subject, node)
    if subject.is_property:
        answer.add_list("Read from", [column_label(column, subject.home) for column in node["mapped"]])
        answer.note("an edit can replace a value. Call `explain` for one object's.")
        return answer
    _add_steps(answer, node["lineage"], subject.home)
    rows = node["dataset"]["rowOrigins"]
    deciding = [column_label(column, subject.home) for column in rows["columns"]]
    answer.add_list("Root columns that decide its rows, by filters, joins and grouping", deciding, share=0.5)
    if rows["restricted"]:
        answer.hidden(f"{plural(rows['restricted'], 'root column')} deciding its rows.")
    if not rows["complete"]:
        answer.not_understood("whether more columns decide its rows.")
    return answer


def _add_roots(answer: Answer, subject: Subject, asset: Json) -> None:
    roots, is_complete = asset["roots"], asset["trust"]["complete"]
    count = roots["totalCount"] + roots["restricted"]
    if count:
        answer.say(
            f"The data of {subject} comes from {'' if is_complete else 'at least '}{plural(count, 'root')}."
        )
        answer.note(f"a root has nothing upstream. {_ENDS} Pass `column` to follow one column.")
    else:
        answer.say(f"COULD NOT TELL where {subject} comes from: no root is recorded upstream of it.")
    if roots["restricted"]:
        answer.hidden(f"{plural(roots['restricted'], 'root')}.")
    if not is_complete:
        answer.not_understood(
            "whether it has more. Something that was not understood writes a dataset on the way."
        )
    answer.add_list("Roots", [label(root, subject.home) for root in roots["nodes"]], roots["totalCount"])


def _add_way(answer: Answer, graph: Json, home: str) -> None:
    lines = [f"{label(node['asset'], home)} ({plural(node['depth'], 'hop')})" for node in graph["nodes"][1:]]
    answer.add_list("Upstream, nearest first", lines, narrow=_FURTHER)
    _add_limits(answer, graph, "asset")


def _add_limits(answer: Answer, graph: Json, noun: str) -> None:
    if graph["restricted"]:
        answer.hidden(f"{plural(graph['restricted'], noun)} upstream.")
    if graph["truncated"]:
        nearest = plural(len(graph["nodes"]), noun)
        answer.cut_off(f"the way beyond the nearest {nearest}, but no root. For more, {_FURTHER}.")


def _add_origins(answer: Answer, subject: Subject, node: Json) -> None:
    found = node["origins"]
    roots = [column for column in found["columns"] if column["id"] != subject.id]
    count = len(roots) + found["restricted"]
    is_computed = "lineage" in node and any(_own_formulas(own["column"]) for own in node["lineage"]["nodes"])
    if count:
        least = "" if found["complete"] else "at least "
        state = "" if found["complete"] and not found["restricted"] else " The list is INCOMPLETE."
        answer.say(f"The values of {subject} come from {least}{plural(count, 'root column')}.{state}")
        answer.note(f"a root reads no other column. {_ENDS}")
    elif found["complete"] and is_computed:
        answer.say(
            f"The values of {subject} come from no other column, but from a constant or a count of rows."
        )
    else:
        answer.say(f"COULD NOT TELL where {subject} comes from: no column is recorded upstream of it.")
    if found["restricted"]:
        answer.hidden(f"{plural(found['restricted'], 'root column')}.")
    if not found["complete"]:
        answer.not_understood("whether it has more origins. A step on the way has no column lineage.")
    answer.add_list("Root columns", [column_label(column, subject.home) for column in roots])


def _add_steps(answer: Answer, graph: Json, home: str) -> None:
    into: dict[str, list[Json]] = {node["column"]["id"]: [] for node in graph["nodes"]}
    for edge in graph["edges"]:
        into.get(edge["target"] and edge["target"]["id"], []).append(edge)
    steps = [
        f"{column_label(column, home)} {how}"
        for column in (node["column"] for node in graph["nodes"])
        if (how := _step(column, into[column["id"]], home))
    ]
    answer.add_list("Steps, nearest first", steps, narrow=_FURTHER)
    _add_limits(answer, graph, "column")


def _step(column: Json, edges: list[Json], home: str) -> str:
    """Say how one column is made, or nothing for a root."""
    formulas = [
        *dict.fromkeys(text for edge in edges for text in edge["expressions"]),
        *_own_formulas(column),
    ]
    flows = dict.fromkeys(words(flow) for edge in edges for flow in edge["flows"])
    sources = [column_label(edge["source"], home) for edge in edges]
    sources += [f"the rows of {label(counted['dataset'], home)}" for counted in column["countedRows"]]
    parts = [f"from {listed(sources, 4)}"] if sources else []
    if any(edge["hiddenSteps"] for edge in edges):
        parts.append("through hidden steps")
    if formulas:
        parts.append(f"by {listed(list(dict.fromkeys(formulas)), 3, quoted)}")
    elif list(flows) == ["identity"]:
        parts.append("as a copy")
    elif edges:
        parts.append("by a formula that is hidden or not known" + (f" ({', '.join(flows)})" if flows else ""))
    return " ".join(parts)


def _own_formulas(column: Json) -> list[str]:
    """Return the formulas that read no column."""
    return [
        *column["constants"],
        *(text for counted in column["countedRows"] for text in counted["expressions"]),
    ]


TOOL = Tool(
    "origins",
    "Where a column's values come from: its root columns and each formula on the way. Without `column`, the "
    "sources of a whole asset.",
    AboutAsset,
    origins,
)
