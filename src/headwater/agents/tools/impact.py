"""The tool `impact`, which tells what depends on an asset, and whether a column can be dropped or renamed."""

from pydantic import Field

from headwater.agents.answers import Answer
from headwater.agents.arguments import FILTER_HINT, AboutAsset, Filter, Tool
from headwater.agents.asking import Run, ask
from headwater.agents.quoting import clipped, label, name, names, names_in, owners, quoted, words
from headwater.agents.tools import reviews, usage
from headwater.agents.tools.subjects import Subject, find_subject
from headwater.model.catalog.names import AssetKind
from headwater.model.errors import HeadwaterError, QueryError
from headwater.model.lineage.impact import Gap
from headwater.model.syncs.tables import Json
from headwater.model.wording import plural

_IMPACT = """query($id: ID!, $first: Int!, $filter: String) { node(id: $id) {
  ... on Asset { impact { ...Impact } }
  ... on Dataset { usage { ...Usage } }
  ... on Column { usage { ...Usage } impact { ...Impact } }
} }
fragment Impact on Impact {
  complete gaps restricted owners { name email } checks { name }
  blindSpots { message origin span { line } asset { kind namespace name } }
  all: affected(first: 1) { totalCount }
  affected(first: $first, search: $filter) {
    totalCount nodes { asset { kind namespace name tags } depth effect flows columns { name } properties { name } }
  }
}"""
_WHAT_IF = """query($id: ID!, $change: ChangeKind!, $to: String) {
  node(id: $id) { ... on Column { whatIf(change: $change, to: $to) { ...Review } } }
}"""
_GAPS = {
    Gap.DEPTH: "what lies beyond the depth that was walked.",
    Gap.LIMIT: "what lies beyond a limit that cut the walk off.",
    Gap.COLUMNS_UNKNOWN: "which columns are affected behind a step that has no column lineage.",
    Gap.UNTRACED: "whether more reads it. Something that may was not understood: see the blind spots.",
}
_EFFECTS = {
    "VALUES": "values",
    "ROWS": "rows",
    "UNKNOWN": "may be affected",
    "REFERENCE": "names it, but no data flows",
}


class Impact(AboutAsset):
    rename_to: str | None = Field(None, description="Judge renaming the column to this, and not dropping it.")
    new_type: str | None = Field(
        None, description="Judge giving the column this SQL type, and not dropping it."
    )
    filter: Filter = None


async def impact(run: Run, asked: Impact) -> Answer:
    subject = await find_subject(run, asked)
    _check(asked, subject)
    answer = subject.start_answer(asked.limit)
    data = await ask(run, _IMPACT + usage.FRAGMENT, id=subject.id, first=asked.limit, filter=asked.filter)
    node = data["node"]
    found, to_tell = node["impact"], node["impact"]["owners"]
    if subject.column:
        to_tell = [*await _add_what_if(run, answer, subject, asked, node), *to_tell]
    answer.say(_reach_line(subject, found))
    if "usage" in node:
        answer.say(usage.usage_line(node["usage"]))
    if to_tell:
        answer.say(f"Owners to tell: {owners({str(owner): owner for owner in to_tell}.values())}")
    if checks := dict.fromkeys(check["name"] for check in found["checks"]):
        answer.say(f"It reaches {plural(len(checks), 'check')}: {names(checks, 3)}")
    if found["restricted"]:
        answer.hidden(f"{plural(found['restricted'], 'asset')} that its data reaches.")
    for gap in found["gaps"]:
        if gap != Gap.HIDDEN:
            answer.not_understood(_GAPS[gap])
    if asked.filter:
        answer.note(
            f"the lists have only the assets that match {quoted(asked.filter)}. The verdict counts all."
        )
    if subject.asset["kind"] == AssetKind.DATASET and not subject.column:
        answer.note("this follows data. For all that fails without it, call `review` with a DROP statement.")
    spots = [_blind_spot(spot, subject.home) for spot in found["blindSpots"]]
    answer.add_list("Blind spots", spots, share=0.25)
    lines = [_affected(affected, subject.home) for affected in found["affected"]["nodes"]]
    answer.add_list(
        "Reached by its data, nearest first", lines, found["affected"]["totalCount"], narrow=FILTER_HINT
    )
    return answer


def _check(asked: Impact, subject: Subject) -> None:
    if subject.is_property:
        raise HeadwaterError(
            "A property has no impact of its own. Ask about a column that `origins` gives for it."
        )
    if asked.rename_to and asked.new_type:
        raise HeadwaterError("Give `rename_to` or `new_type`, one call for each.")
    if (asked.rename_to or asked.new_type) and not subject.column:
        raise HeadwaterError(
            "`rename_to` and `new_type` need `column`. To rename a table, call `review` with the ALTER statement."
        )


async def _add_what_if(run: Run, answer: Answer, subject: Subject, asked: Impact, node: Json) -> list[Json]:
    """Add the verdict on the change, and return the owners that it concerns.

    An impact follows values, so it lacks what fails only because a view that it reads does. A review has those.
    """
    if asked.rename_to:
        kind, change = "RENAME", f"renaming {subject} to {name(asked.rename_to)}"
    elif asked.new_type:
        kind, change = "RETYPE", f"giving {subject} the type {name(asked.new_type)}"
    else:
        kind, change = "DROP", f"dropping {subject}"
    to = asked.rename_to or asked.new_type
    try:
        data = await ask(run, _WHAT_IF + reviews.FRAGMENT, id=subject.id, change=kind, to=to)
    except QueryError as error:
        if to and error.code == HeadwaterError.code:
            raise
        answer.say(f"COULD NOT TELL: {change} could not be reviewed. {error}")
        answer.not_understood("what would fail. That can be more than its data reaches.")
        return []
    review = data["node"]["whatIf"]
    verdict = review["verdict"]
    is_read = kind != "RETYPE" and usage.may_be_read(node["usage"])
    if verdict != "BREAKS" and (is_read or not node["impact"]["complete"]):
        verdict = "UNKNOWN"
    if is_read:
        answer.not_understood(reviews.QUERIES_MAY_FAIL)
    answer.say(reviews.verdict_line(verdict, change, review))
    reviews.add_findings(answer, review, "After that change, worst first", subject.home, asked.filter)
    return list(review["owners"])


def _reach_line(subject: Subject, found: Json) -> str:
    count = found["all"]["totalCount"] + found["restricted"]
    change = "A change to its values" if subject.column else f"A change to {subject}"
    if found["complete"]:
        return f"{change} reaches {plural(count, 'asset') if count else 'no asset that Headwater knows'}."
    if count:
        return f"{change} reaches at least {plural(count, 'asset')}. The list is INCOMPLETE."
    return f"COULD NOT TELL what {change[0].lower()}{change[1:]} reaches."


def _affected(affected: Json, home: str) -> str:
    asset, parts = affected["asset"], affected["columns"] + affected["properties"]
    effect = _EFFECTS[affected["effect"]] + (f" of {names_in(parts, 5)}" if parts else "")
    how = ", ".join([plural(affected["depth"], "hop"), *map(words, affected["flows"])])
    tags = f", tags {names(asset['tags'], 4)}" if asset["tags"] else ""
    return f"{label(asset, home)}: {effect} ({how}){tags}"


def _blind_spot(spot: Json, home: str) -> str:
    line = f":{spot['span']['line']}" if spot["span"] else ""
    place = f" [{name(spot['origin'])}{line}]" if spot["origin"] else ""
    asset = f"{label(spot['asset'], home)}: " if spot["asset"] else ""
    return f"{asset}{clipped(spot['message'], 400)}{place}"


TOOL = Tool(
    "impact",
    "What depends on a table or column, all the way downstream. With `column` it also tells what breaks if that "
    "is dropped, renamed or retyped.",
    Impact,
    impact,
)
