"""The tool `review`, which tells what an edit to SQL breaks or changes."""

import re
from dataclasses import replace

from headwater.agents.answers import Answer
from headwater.agents.arguments import Tool
from headwater.agents.asking import Run, ask
from headwater.agents.quoting import label, name, owners, quoted
from headwater.agents.tools import reviews
from headwater.agents.tools.proposals import ALONE, Change, Proposal, propose
from headwater.agents.tools.strangers import add_doubts, edited_names, find_strangers
from headwater.formats.review.wording import describe_change
from headwater.model.catalog.names import DEFAULT_NAMESPACE, dataset_name
from headwater.model.review import results
from headwater.model.syncs.tables import Json

_REVIEW = """query($sql: String!, $origin: String!, $dialect: String, $namespace: String) {
  reviewSql(sql: $sql, origin: $origin, dialect: $dialect, namespace: $namespace) { ...Review }
}"""
_ASSUMED = ("EXPRESSION", "ROWS")
_REPLACES_VIEW = re.compile(r"(?i)\bor\s+replace\s+view\b")
_JINJA = re.compile(r"\{\{-?\s*[a-z_]|\{[%#]-?\s")
# How three of the API's notices begin. The first is about an unknown origin, which `ALONE` is on purpose.
_ALL_NEW = "No script that you may read was imported under this origin"
_NO_COLUMNS = "The columns of "
_STILL_READ = "The query history has"


async def review(run: Run, asked: Change) -> Answer:
    answer, proposal = Answer(asked.limit), await propose(run, asked)
    found = await _review(run, proposal, asked)
    strangers = await find_strangers(run, proposal, found)
    places = {
        meant["namespace"] for stranger, meant in strangers.items() if meant and meant["name"] == stranger
    }
    if proposal.namespace is None and len(places) == 1 and len(strangers) == len(edited_names(found)):
        proposal = replace(proposal, namespace=places.pop())
        found = await _review(run, proposal, asked)
        strangers = await find_strangers(run, proposal, found)
    home = proposal.namespace or DEFAULT_NAMESPACE
    in_doubt = add_doubts(answer, proposal, found, strangers)
    if any(notice.startswith(_STILL_READ) for notice in found["notices"]):
        answer.not_understood(reviews.QUERIES_MAY_FAIL)
        in_doubt = True
    if any(notice == results.KEY_DROPPED or notice.startswith(_NO_COLUMNS) for notice in found["notices"]):
        answer.not_understood("what the notices below say was not checked.")
        in_doubt = True
    if _REPLACES_VIEW.search(asked.sql) and any(own["column"] for own in found["changes"]):
        answer.note(
            "PostgreSQL's CREATE OR REPLACE VIEW can only add columns at the end. That was not checked."
        )
    verdict = "UNKNOWN" if in_doubt and found["verdict"] != "BREAKS" else found["verdict"]
    answer.say(reviews.verdict_line(verdict, _subject(proposal), found))
    _add_basis(answer, proposal, found)
    if found["owners"]:
        answer.say(f"Owners to tell: {owners(found['owners'])}")
    if found["verdict"] == "UNKNOWN" and _JINJA.search(asked.sql):
        answer.note(
            "this looks like Jinja. Send the compiled SQL, which `dbt compile` puts in target/compiled."
        )
    if asked.filter:
        answer.note(
            f"only the consequences that match {quoted(asked.filter)} are listed. The verdict counts all."
        )
    reviews.add_findings(answer, found, "Consequences, worst first", home, asked.filter)
    assumed = _ASSUMED if _lacks_old_sql(proposal, found) else ()
    answer.add_list(
        "Edits", [_edit(own) for own in found["changes"] if own["kind"] not in assumed], share=0.5
    )
    return answer


async def _review(run: Run, proposal: Proposal, asked: Change) -> Json:
    where = {"origin": proposal.origin, "dialect": asked.dialect, "namespace": proposal.namespace}
    found = (await ask(run, _REVIEW + reviews.FRAGMENT, sql=proposal.sql, **where))["reviewSql"]
    if proposal.origin == ALONE:
        found["notices"] = [notice for notice in found["notices"] if not notice.startswith(_ALL_NEW)]
    return found


def _subject(proposal: Proposal) -> str:
    if proposal.dataset:
        return f"this change to {label(proposal.dataset)}"
    where = f" in the namespace {name(proposal.namespace)}" if proposal.namespace else ""
    return f"this SQL{where}" if proposal.origin == ALONE else f"this version of {name(proposal.origin)}"


def _lacks_old_sql(proposal: Proposal, found: Json) -> bool:
    """Whether the SQL defines a stored dataset anew, and was compared with its columns alone."""
    return proposal.origin == ALONE and any(change["kind"] == "EXPRESSION" for change in found["changes"])


def _add_basis(answer: Answer, proposal: Proposal, found: Json) -> None:
    if proposal.origin != ALONE:
        same = "" if found["changes"] or found["consequences"] else " No difference that matters was found."
        answer.say(f"It was compared with {name(proposal.origin)} as last imported.{same}")
    elif _lacks_old_sql(proposal, found):
        answer.not_understood(
            "which values and rows really change. The SQL was compared with the stored columns and not with the "
            "old SQL, so all of them count as changed. `headwater review` compares two versions of a project."
        )


def _edit(change: Json) -> str:
    kind = results.ChangeKind(change["kind"])
    edit = results.Change(
        dataset_name(change["dataset"]), change["column"], kind, change["before"], change["after"]
    )
    return f"{name(change['dataset'])}: {describe_change(edit, name)}"


TOOL = Tool(
    "review",
    "What an edit to SQL would break or change downstream. Send a model's new SQL with `dataset`, or CREATE, ALTER "
    "or DROP statements. Nothing is run or stored.",
    Change,
    review,
)
