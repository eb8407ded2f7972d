"""Builds the demo as a user would: it writes files, applies the workspace and edits objects."""

import csv
import io
import re
from collections.abc import Callable
from dataclasses import replace
from datetime import timedelta
from importlib.resources import files
from pathlib import Path

from headwater.demo.checks import CHECKS, report_of
from headwater.demo.company import LAST_DAY, OPENED, Table, source_tables
from headwater.demo.queries import query_history
from headwater.importers.queries.importing import import_queries
from headwater.model.access.viewers import Principal, PrincipalType, Viewer
from headwater.model.errors import HeadwaterError
from headwater.model.objects.ontology import ActionRun
from headwater.store.db import scratch
from headwater.writing.lineage.external_reports import record_reports
from headwater.writing.objects.edits import LinkChange, append_telemetry, edit_link, edit_object, set_deleted
from headwater.writing.syncs.running import sync_file, sync_source
from headwater.writing.workspace.applying import apply_definitions
from headwater.writing.writer import Writer

FIRST_QUERY = """{
  object(type: "Customer", key: "1001") {
    title
    lineage {
      property(name: "lifetime_value") {
        value
        origins { columns { dataset { name } name } }
      }
    }
  }
}"""

_DAYS = (LAST_DAY - 14, LAST_DAY - 7, LAST_DAY)
_LAYERED = re.compile(r"\b(raw|staging|marts|reports)\.(?=\w)")


async def build_demo(writer: Writer, folder: Path, on_step: Callable[[int, int], None]) -> None:
    """Load and check three weeks of sample data, import a query history, then make some edits and fail one sync.

    The workspace's files stay in `folder`.
    """
    folder.mkdir(parents=True, exist_ok=True)
    packaged = files("headwater.demo")
    (folder / "headwater.yaml").write_bytes(packaged.joinpath("headwater.yaml").read_bytes())
    final_sql = packaged.joinpath("models.sql").read_text("utf-8")
    for step, day in enumerate(_DAYS):
        on_step(step, len(_DAYS))
        # Refunds counted as revenue at first, so that lineage has a history.
        sql = final_sql.replace("\nWHERE state = 'settled'", "") if step == 0 else final_sql
        (folder / "models.sql").write_text(sql, "utf-8")
        failures = await _write_rows(writer, folder, source_tables(day), sql)
        for due in (await apply_definitions(writer, folder / "headwater.yaml")).due:
            synced = await sync_source(
                writer, due.spec.name, due.spec.namespace, source_digest=due.source_digest
            )
            if synced.run.error:
                raise HeadwaterError(f"The demo's {due.spec.name} did not load: {synced.run.error}")
        await record_reports(writer, [report_of(failures)])
    (folder / "query_history.csv").write_text(query_history(), "utf-8")
    await import_queries(writer, [folder / "query_history.csv"])
    await _edit(writer)
    await _fail_a_sync(writer, folder)


async def _write_rows(writer: Writer, folder: Path, sources: dict[str, Table], sql: str) -> list[int]:
    """Write every table as a CSV file, and return how many rows fail each check.

    The derived tables' rows come from running their SQL.
    """
    tables = {}
    for name, table in sources.items():
        text = io.StringIO()
        csv.writer(text, lineterminator="\n").writerows(
            [[column.split()[0] for column in table.columns], *table.rows]
        )
        (folder / f"{name}.csv").write_text(text.getvalue(), "utf-8")
        tables[_flat(name)] = table.columns, text.getvalue()
    derived = re.findall(r"CREATE TABLE (\S+)", sql)
    counts = ", ".join(f"(SELECT count(*) FROM ({check.query}) failing) AS {check.name}" for check in CHECKS)
    script = _flat(f"{sql} CREATE TABLE failures AS SELECT {counts}")
    *results, failures = await scratch.run_script(
        writer.database, tables, script, [*map(_flat, derived), "failures"]
    )
    for name, rows in zip(derived, results, strict=True):
        (folder / f"{name}.csv").write_bytes(rows)
    return list(map(int, failures.splitlines()[-1].split(b",")))


def _flat(text: str) -> str:
    """Turn names such as `raw.orders` into `raw_orders`, since temporary tables share one schema."""
    return _LAYERED.sub(r"\1_", text)


async def _edit(owner: Writer) -> None:
    def acting_as(kind: PrincipalType, name: str) -> Writer:
        return replace(owner, viewer=Viewer(Principal(kind, name), admin=True))

    support, assistant = (
        acting_as(PrincipalType.SERVICE, "support-app"),
        acting_as(PrincipalType.AI, "lead-finder"),
    )
    await edit_object(
        support, "Customer", "1001", values={"plan": "flagship plus"}, action=ActionRun("upgrade", "run_41")
    )
    # The next edit corrects this one, so that a value has a history of edits.
    await edit_object(assistant, "Customer", "1002", values={"city": "Brussels"})
    await edit_object(
        support, "Customer", "1002", values={"city": "Bruges"}, action=ActionRun("move", "run_42")
    )
    await edit_object(
        support, "Customer", "1003", values={}, unset=["email"], action=ActionRun("opt-out", "run_43")
    )
    await edit_link(support, "Customer", "1002", "team", "west", LinkChange.ADD, ActionRun("move", "run_42"))
    await edit_object(assistant, "Customer", "2001", values={"name": "Juniper Yard", "city": "Graz"})
    await set_deleted(support, "Order", "5002", True, ActionRun("remove-duplicate"))
    await append_telemetry(
        support, "Machine", "M-0001", "boiler_celsius", [(OPENED + timedelta(LAST_DAY), 97.4)]
    )


async def _fail_a_sync(writer: Writer, folder: Path) -> None:
    """Make a sync fail, as if the payment provider had sent its last line twice."""
    lines = (folder / "raw.payments.csv").read_text("utf-8").splitlines(keepends=True)
    resent = folder / "raw.payments.resent.csv"
    resent.write_text("".join([*lines, lines[-1]]), "utf-8")
    await sync_file(writer, "raw.payments", None, resent)
