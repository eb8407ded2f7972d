"""The tool `trust`, which tells what is wrong upstream of an asset, a column or one value."""

from pydantic import Field

from headwater.agents.answers import Answer
from headwater.agents.arguments import AboutAsset, Tool
from headwater.agents.asking import Run, ask
from headwater.agents.quoting import label, name, owners, quoted
from headwater.agents.tools.objects import find_object
from headwater.agents.tools.subjects import Subject, find_subject
from headwater.formats.objects.times import show_time
from headwater.model.errors import HeadwaterError, NotFoundError
from headwater.model.syncs.tables import Json
from headwater.model.trust.troubles import TroubleKind
from headwater.model.wording import plural

_TRUST = """fragment Trust on Trust {
  ok complete restricted passedChecks checksNotRun
  relatedChecks { ...Check asset { kind namespace name } }
  troubles {
    kind effect asset { kind namespace name owners { name email } } check { ...Check }
    run { endedAt error ... on PipelineRun { pipeline { name } } }
  }
}
fragment Check on Check { name at failures message column { name } }"""
_OF_NODE = """query($id: ID!) {
  node(id: $id) { ... on Asset { trust { ...Trust } } ... on Column { trust { ...Trust } } }
}"""
_OF_VALUE = """query($type: String!, $key: String!, $property: String!) {
  object(type: $type, key: $key) { lineage { property(name: $property) { trust { ...Trust } } } }
}"""
_EFFECTS = {
    "VALUES": "",
    "ROWS": " It bears only on which rows there are.",
    "UNKNOWN": " It may bear on this.",
}


class Trust(AboutAsset):
    key: str | None = Field(
        None,
        description="For one object's value: its key. `name` is then its type, and `column` the property.",
    )


async def trust(run: Run, asked: Trust) -> Answer:
    subject = await find_subject(
        run, asked.model_copy(update={"kind": "object_type"}) if asked.key else asked
    )
    if bool(asked.key) != subject.is_property:
        raise HeadwaterError(
            "For one object's value, give both `key` and the property in `column`. For its whole type, give neither."
        )
    answer = subject.start_answer(asked.limit)
    if asked.key:
        about, found = await _of_value(run, subject, asked.key)
    else:
        about, found = str(subject), (await ask(run, _OF_NODE + _TRUST, id=subject.id))["node"]["trust"]
    answer.say(_verdict(about, found))
    answer.say(
        f"Checks on the way: {found['passedChecks']:,} passed, {found['checksNotRun']:,} without a result."
    )
    if found["restricted"]:
        answer.hidden(f"{plural(found['restricted'], 'trouble')}.")
    if not found["complete"]:
        answer.not_understood(
            "what else is upstream. Something that was not understood writes a dataset on the way."
        )
    # Warnings go last, so that they cannot push a failure off the list.
    troubles = sorted(found["troubles"], key=lambda trouble: trouble["kind"] == TroubleKind.WARNED_CHECK)
    answer.add_list(
        "Troubles, nearest to the source first", [_trouble(own, subject.home) for own in troubles]
    )
    related = [
        f"{label(check['asset'], subject.home)}: {_check(check, 'failed')}"
        for check in found["relatedChecks"]
    ]
    answer.add_list("Checks that failed elsewhere, on data from the same columns", related, share=0.5)
    return answer


async def _of_value(run: Run, subject: Subject, key: str) -> tuple[str, Json]:
    found, wanted = await find_object(run, subject.asset["name"], key), subject.column["name"]
    found.check_property(wanted)
    found.check_exists()
    data = await ask(run, _OF_VALUE + _TRUST, type=found.type, key=found.key, property=wanted)
    if not (explained := ((data["object"] or {}).get("lineage") or {}).get("property")):
        raise NotFoundError(
            f"{found} has no value of {wanted!r} whose lineage you may see. Call `explain` on it."
        )
    return f"{name(wanted)} of {found}", explained["trust"]


def _verdict(about: str, found: Json) -> str:
    warnings = sum(trouble["kind"] == TroubleKind.WARNED_CHECK for trouble in found["troubles"])
    warned = f" {plural(warnings, 'check')} warned." if warnings else ""
    if not found["ok"]:
        count = len(found["troubles"]) - warnings + found["restricted"]
        return f"NOT SOUND: {about} has {plural(count, 'trouble')}, in itself or upstream.{warned}"
    if found["relatedChecks"]:
        return (
            f"COULD NOT TELL whether {about} is sound: checks failed on data from the same columns.{warned}"
        )
    if not found["complete"]:
        return f"COULD NOT TELL whether {about} is sound: not all that is upstream is known.{warned}"
    if not found["passedChecks"]:
        return (
            f"UNCHECKED: no failure is known for {about}, but no check has passed on the way either.{warned}"
        )
    return f"NO KNOWN FAILURE: no failed check, failed run or late dataset bears on {about}.{warned}"


def _trouble(trouble: Json, home: str) -> str:
    asset, run = trouble["asset"], trouble["run"]
    if trouble["check"]:
        what = _check(trouble["check"], "warned" if trouble["kind"] == TroubleKind.WARNED_CHECK else "failed")
    elif run:
        which = f"a run of {name(run['pipeline']['name'])}" if run.get("pipeline") else "its last run"
        what = f"{which} failed{_details(run['endedAt'], run['error'])}"
    else:
        what = "it is out of date."
    owned = f" Owners: {owners(asset['owners'])}" if asset["owners"] else ""
    return f"{label(asset, home)}: {what}{_EFFECTS[trouble['effect']]}{owned}"


def _check(check: Json, verb: str) -> str:
    column = f" of column {name(check['column']['name'])}" if check["column"] else ""
    rows = f" on {plural(int(check['failures']), 'row')}" if check["failures"] else ""
    details = _details(check["at"], None if rows else check["message"])
    return f"the check {name(check['name'])}{column} {verb}{rows}{details}"


def _details(time: str | None, message: str | None) -> str:
    when = f" at {show_time(time)}" if time else ""
    return f"{when}: {quoted(message, 300)}" if message else f"{when}."


TOOL = Tool(
    "trust",
    "Whether data can be relied on now: failed tests, failed runs and out-of-date tables upstream of an asset, a "
    "column or one object's value.",
    Trust,
    trust,
)
