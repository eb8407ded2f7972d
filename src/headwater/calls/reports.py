"""The reports of the commands `health`, `unused` and `diff`."""

from headwater.calls.asking import ask
from headwater.calls.starts import full_name
from headwater.model.errors import NotFoundError
from headwater.model.syncs.tables import Json
from headwater.notices import notify
from headwater.remote.calls import served
from headwater.writing.writer import Writer

_HEALTH = """
query Health($hours: Int!) {
  health(staleAfterHours: $hours, first: 1000000000) { nodes {
    kind since asset { kind namespace name } related { kind namespace name } column { name } version { number }
    run { error }
  } }
}"""
_UNUSED = """
query Unused($namespace: String, $since: DateTime) {
  unused(namespace: $namespace, since: $since, first: 1000000000) {
    periods { namespace database source since until }
    nodes { dataset { kind namespace name } column { name } }
    leftOut { reason datasets columns }
    undefined { kind namespace name }
    unreadable { namespace sql lastRunAt }
  }
}"""
_DIFF = """
query Diff($name: String!, $namespace: String, $from: Int, $to: Int, $first: Int!) {
  dataset(name: $name, namespace: $namespace) { version(number: $to) {
    number
    diffSummary(from: $from) { from { number } keyColumns hiddenColumns added changed removed }
    diff(from: $from, first: $first) { nodes { kind key before after } }
  } }
}"""


@served()
async def load_health(writer: Writer, stale_after_hours: int) -> Json:
    """The findings that `health --format json` prints."""
    if not writer.viewer.sees_everything:
        notify("Only the assets that you may see are checked. Others may have faults.")
    return (await ask(writer, _HEALTH, hours=stale_after_hours))["health"]["nodes"]


@served()
async def load_unused(writer: Writer, namespace: str | None, since: str | None) -> Json:
    """The report that `unused --format json` prints."""
    return (await ask(writer, _UNUSED, namespace=namespace, since=since))["unused"]


@served()
async def load_diff(
    writer: Writer, name: str, namespace: str | None, start: int | None, end: int | None, first: int
) -> Json:
    """The report that `diff --format json` prints."""
    name, namespace = await full_name(writer, name, namespace)
    variables = {"name": name, "namespace": namespace, "from": start, "to": end, "first": first}
    dataset = (await ask(writer, _DIFF, **variables))["dataset"]
    if dataset is None:
        raise NotFoundError(f"There is no dataset {name!r}. Check its name and --namespace.")
    if (version := dataset["version"]) is None:
        raise NotFoundError(
            f"{name} has no version {end}. Leave it out for the latest."
            if end
            else f"{name} has no versions. Sync it first."
        )
    summary = version["diffSummary"]
    numbers = {"from": summary["from"] and summary["from"]["number"], "to": version["number"]}
    return {"dataset": name} | numbers | summary | numbers | {"rows": version["diff"]["nodes"]}
