"""The tool `explain`, which tells where the values of one object come from."""

from pydantic import Field

from headwater.agents.answers import Answer
from headwater.agents.arguments import AboutObject, Tool
from headwater.agents.asking import Run, ask
from headwater.agents.quoting import column_label, name, names, quoted
from headwater.agents.tools.objects import Found, find_object
from headwater.formats.objects import steps
from headwater.formats.objects.sources import SOURCE_FRAGMENTS, describe_source
from headwater.formats.objects.times import parse_past_time, show_time
from headwater.model.errors import ForbiddenError, NotFoundError
from headwater.model.syncs.tables import Json
from headwater.model.wording import plural
from headwater.notices import collecting_notices

_NOW = """query($type: String!, $key: String!, $names: [String!], $one: Boolean!, $present: Boolean! = true) {
  found: object(type: $type, key: $key) { lineage { ...Lineage } }
}"""
_THEN = """
query($type: String!, $key: String!, $names: [String!], $one: Boolean!, $at: DateTime!, $present: Boolean! = false) {
  found: objectAt(type: $type, key: $key, at: $at) { lineage { ...Lineage } }
}"""
_LINEAGE = """fragment Lineage on ObjectLineage {
  restricted
  existence { source { ...Source } }
  properties(names: $names) {
    name value removed column { name } source { ...Source }
    ... @include(if: $one) {
      ...Steps changedAt
      source { ... on ProjectionSource @include(if: $present) { datasetVersion { ...Lag } } }
      candidates { value column { name } source { ...Source } }
      origins { complete restricted unversionedInputs { name } columns { name dataset { namespace name } } }
    }
  }
}"""
_STEP_GAPS = {
    "COLUMNS_UNKNOWN": "all of the steps. One of them has no column lineage.",
    "MIXED_LINEAGE": "whether these formulas made it. Older SQL made some of the rows on the way.",
}


class Explain(AboutObject):
    at: str | None = Field(None, description="As it was at this time, such as 2026-04-03T09:30:00Z.")


async def explain(run: Run, asked: Explain) -> Answer:
    answer, found = Answer(asked.limit), await find_object(run, asked.type, asked.key)
    with collecting_notices(answer.note):
        at = parse_past_time(asked.at) if asked.at else None
    if asked.property:
        found.check_property(asked.property)
    if at is None:
        found.check_exists()
    document = (_THEN if at else _NOW) + _LINEAGE + SOURCE_FRAGMENTS + steps.FRAGMENTS
    which = {"names": asked.property and [asked.property], "one": bool(asked.property)}
    state = (await ask(run, document, type=found.type, key=found.key, at=at and at.isoformat(), **which))[
        "found"
    ]
    when = f" at {show_time(at)}" if at else ""
    if state is None:
        raise NotFoundError(
            f"{found} did not exist{when}, or is hidden from you for that time. Call `history`."
        )
    if (lineage := state["lineage"]) is None:
        raise ForbiddenError("A shared link opens no lineage. Use a token.")
    if lineage["restricted"]:
        answer.hidden(f"{lineage['restricted']:,} of the datasets, runs and actions behind this object.")
    if not asked.property:
        _add_all(answer, found, when, lineage)
    elif lineage["properties"]:
        _add_one(answer, f"{name(asked.property)} of {found}{when}", lineage["properties"][0])
    else:
        answer.say(f"COULD NOT TELL: {found}{when} has no value of {name(asked.property)} that you may see.")
        answer.not_understood("whether nothing has set it, or its value needs a clearance that you lack.")
    return answer


def _value(explained: Json, longest: int = 200) -> str:
    value = "removed" if explained.get("removed") else quoted(explained["value"], longest)
    return f"{value}, from {describe_source(explained['source'], explained['column'])}"


def _add_all(answer: Answer, found: Found, when: str, lineage: Json) -> None:
    answer.say(f"The object {found}{when} exists through {describe_source(lineage['existence']['source'])}.")
    found.add_withheld(answer)
    shown = {explained["name"] for explained in lineage["properties"]}
    if absent := [own for own in found.properties if own not in shown and own not in found.withheld]:
        answer.note(f"no value that you may see is set for {names(absent)}.")
    answer.note(
        "pass `property` for its formulas, root columns and the values that it won over. Links are left out."
    )
    lines = [f"{name(explained['name'])} = {_value(explained)}" for explained in lineage["properties"]]
    answer.add_list("Values", lines, share=2, narrow="pass `property`")


def _add_one(answer: Answer, subject: str, explained: Json) -> None:
    answer.say(f"The value {subject} is {_value(explained, 500)}.")
    if since := explained["changedAt"]:
        answer.say(f"It has been so since {show_time(since)}.")
    else:
        answer.not_understood("when it last changed.")
    for line in steps.lag_lines(explained["source"] or {}):
        answer.note(f"{line}.")
    origins = explained["origins"]
    if origins["restricted"]:
        answer.hidden(f"{plural(origins['restricted'], 'root column')}.")
    if not origins["complete"]:
        answer.not_understood("whether it has more origins. A step on the way has no column lineage.")
    if unversioned := [dataset["name"] for dataset in origins["unversionedInputs"]]:
        answer.not_understood(f"which rows were read from {names(unversioned)}: no version was recorded.")
    for gap in explained["stepGaps"]:
        if gap == "HIDDEN":
            answer.hidden("some steps, or their SQL.")
        else:
            answer.not_understood(_STEP_GAPS[gap])
    formulas = dict.fromkeys(
        f"{name(step['target']['dataset']['name'])}.{name(step['target']['name'])} = {quoted(text, 400)}"
        for step in reversed(explained["steps"])
        for text in step["expressions"]
        if step["target"]
    )
    answer.add_list("Formulas, the last applied first", list(formulas))
    answer.add_list("Root columns", list(map(column_label, origins["columns"])))
    answer.add_list("Values that it won over", list(map(_value, explained["candidates"])), share=0.5)


TOOL = Tool(
    "explain",
    "Why a business object, such as Customer 1001, has its values: the row or edit behind each. With `property`, "
    "also the formulas and root columns. For a table's column, use `origins`.",
    Explain,
    explain,
)
