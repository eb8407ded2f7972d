"""Turning the SQL that an agent sends into what `reviewSql` takes: a whole script, and the origin that it replaces.

A review is exact only against a stored script. So one model's new SQL is put in the place of its old statement in
that script. Any other SQL is reviewed by itself, against the stored columns of what it changes.
"""

import re
from dataclasses import dataclass

from pydantic import Field

from headwater.agents.arguments import Arguments, Filter
from headwater.agents.asking import Run, ask
from headwater.agents.quoting import label, names
from headwater.agents.tools.subjects import find_dataset, no_such_asset
from headwater.agents.tools.writers import load_writers
from headwater.analysis.dialects import check_dialect, rules_for
from headwater.model.errors import HeadwaterError, NotFoundError
from headwater.model.syncs.tables import Json

ALONE = "(your SQL)"
"""The origin of SQL that replaces no stored script."""

_SCRIPT = "query($origin: String!) { script(origin: $origin) { origin namespace sql } }"
_EXACT = """query($name: String!, $namespace: String) {
  dataset(name: $name, namespace: $namespace) { id kind namespace name }
}"""
_SCRIPTS = "query($search: String) { scripts(search: $search, first: 5) { nodes { origin } } }"
_TARGETS = """query($sql: String!, $dialect: String, $namespace: String) {
  analyzeSql(sql: $sql, dialect: $dialect, namespace: $namespace) { statements { target } }
}"""
_BLANK = r"(?:\s|\ufeff|--[^\n]*+|/\*.*?\*/)*+"
_QUERY = re.compile(rf"(?is){_BLANK}(?:\(|(?:select|with|from)\b)")
_CREATE = re.compile(rf"(?is){_BLANK}create\s+(?:\w+\s+){{0,4}}?(?:table|view)\b")
# All that comes before the query, in a statement that is plain enough to tell.
_HEAD = re.compile(
    rf"{_CREATE.pattern}[^;'()]{{1,500}}?(?:\([^;'()]*+\)\s*)?\bas\b(?={_BLANK}(?:\(|select|with|from))"
)


class Change(Arguments):
    sql: str = Field(
        description="The new SQL as text, not a path: a SELECT, CREATE, ALTER or DROP. For dbt, compiled."
    )
    dataset: str | None = Field(
        None, description="The model or view that `sql` defines. Needed for a bare SELECT."
    )
    before: str | None = Field(
        None,
        description="For a small edit: the part of the old SQL of `dataset` or `script` that `sql` replaces.",
    )
    script: str | None = Field(None, description="The imported file that `sql` replaces as a whole.")
    dialect: str | None = Field(None, description="Such as snowflake. Default: the script's, or postgres.")
    namespace: str | None = Field(None, description="Only if the names are ambiguous.")
    filter: Filter = None


@dataclass(frozen=True, slots=True)
class Proposal:
    sql: str
    origin: str
    namespace: str | None
    dataset: Json = None
    """The stored dataset that the SQL is meant to define anew."""


async def propose(run: Run, asked: Change) -> Proposal:
    if asked.script:
        if asked.dataset:
            raise HeadwaterError(
                "Give `dataset` for the SQL of one model, or `script` for a whole file, not both."
            )
        script = await _script(run, asked.script)
        return Proposal(_edited(script["sql"], asked), script["origin"], script["namespace"])
    if asked.dataset:
        if (dataset := await find_dataset(run, asked.dataset, asked.namespace)) is None:
            missing = await no_such_asset(run, asked.dataset, asked.namespace)
            raise NotFoundError(f"{missing} For a new model, send CREATE VIEW ... AS without `dataset`.")
        return await _redefining(run, asked, dataset)
    if dataset := await _created(run, asked):
        return await _redefining(run, asked, dataset)
    if asked.before or _QUERY.match(asked.sql):
        raise HeadwaterError(
            "It is not clear what this SQL replaces. Name its model in `dataset`. "
            "For a new model, send CREATE VIEW ... AS without `before`."
        )
    return Proposal(asked.sql, ALONE, asked.namespace)


async def _script(run: Run, origin: str) -> Json:
    if script := (await ask(run, _SCRIPT, origin=origin))["script"]:
        return script
    near = (await ask(run, _SCRIPTS, search=origin.rpartition("/")[2][:200]))["scripts"]["nodes"]
    fix = f"Near names: {names(script['origin'] for script in near)}. Or leave" if near else "Leave"
    raise NotFoundError(
        f"No script that you may read was imported as {origin!r}. {fix} out `script`, and name the model in `dataset`."
    )


async def _created(run: Run, asked: Change) -> Json:
    """Return the stored dataset that the SQL creates under its whole name, if that is all that it does."""
    if not _CREATE.match(asked.sql):
        return None
    data = await ask(run, _TARGETS, sql=asked.sql, dialect=asked.dialect, namespace=asked.namespace)
    targets = [statement["target"] for statement in data["analyzeSql"]["statements"]]
    if len(targets) != 1 or targets[0] is None:
        return None
    return (await ask(run, _EXACT, name=targets[0], namespace=asked.namespace))["dataset"]


async def _redefining(run: Run, asked: Change, dataset: Json) -> Proposal:
    writers, are_all = await load_writers(run, dataset["id"])
    with_sql = [writer for writer in writers if writer["sql"]]
    old = with_sql[0]["sql"] if are_all and len({writer["sql"] for writer in with_sql}) == 1 else None
    if asked.before and old is None:
        raise HeadwaterError(
            f"Headwater has no single statement of {label(dataset)} that you may read. "
            "Send its whole new SQL without `before`."
        )
    new = _edited(old or "", asked)
    is_query = bool(_QUERY.match(new))
    head = _HEAD.match(old or "")
    # Only one definition takes the place of another. The rest of the script could undo any further statement.
    is_definition = bool(head and is_query) or bool(_CREATE.match(old or "") and _CREATE.match(new))
    if old and _is_one(old) and _is_one(new) and (asked.before or is_definition):
        statement = f"{head[0]} {new}" if head and is_query else new
        origin = with_sql[0]["origin"]
        script = origin and (await ask(run, _SCRIPT, origin=origin))["script"]
        if script and script["sql"].count(old) == 1:
            # The line break keeps a comment at the end from swallowing the script's semicolon.
            whole = script["sql"].replace(old, f"{statement}\n")
            return Proposal(whole, origin, script["namespace"], dataset)
    if is_query:
        quote = rules_for(check_dialect(asked.dialect)).quote
        new = f"CREATE VIEW {'.'.join(map(quote, dataset['name'].split('.')))} AS {new}"
    return Proposal(new, ALONE, dataset["namespace"], dataset)


def _is_one(sql: str) -> bool:
    """Whether SQL is surely one statement. A semicolon in a comment or a string makes it unsure."""
    return bool(re.fullmatch(_BLANK, sql.partition(";")[2], re.DOTALL))


def _edited(old: str, asked: Change) -> str:
    """Return the new SQL: `sql` itself, or `old` with `sql` in the place of `before`, whatever its layout."""
    if not asked.before:
        return asked.sql
    wanted = asked.before.strip().rstrip(";").split()
    tokens = list(re.finditer(r"\S+", old))
    flat, sought = " ".join(token[0] for token in tokens), " ".join(wanted)
    start = flat.find(sought)
    if not sought or start < 0 or start != flat.rfind(sought):
        fault = "is not in the SQL that Headwater has" if start < 0 else "is in the stored SQL more than once"
        raise HeadwaterError(
            f"`before` {fault}. `describe` shows that SQL. Or send the whole new SQL without `before`."
        )
    ends, place = [], 0
    for token in tokens:
        ends += [
            token.start() + at - place
            for at in (start, start + len(sought) - 1)
            if 0 <= at - place < len(token[0])
        ]
        place += len(token[0]) + 1
    new = asked.sql.rstrip().rstrip(";") if asked.before.rstrip().endswith(";") else asked.sql
    return old[: ends[0]] + new + old[ends[1] + 1 :]
