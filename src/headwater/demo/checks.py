"""The sample company's checks on its data. Each is a query for the rows that fail it, as a dbt test is."""

from collections.abc import Sequence
from datetime import UTC, datetime
from typing import NamedTuple

from headwater.model.catalog.names import dataset_name
from headwater.model.lineage.reports import AssetFacts, Report
from headwater.model.trust.checks import CheckFacts, CheckResult, CheckStatus


class DemoCheck(NamedTuple):
    dataset: str
    column: str
    name: str
    kind: str
    failing: str
    """What follows the table's name in that query."""
    on_failure: CheckStatus = CheckStatus.FAILED

    @property
    def query(self) -> str:
        return f"SELECT 1 FROM {self.dataset} {self.failing}"


CHECKS = (
    DemoCheck("raw.payments", "id", "payment_ids_are_unique", "unique", "GROUP BY id HAVING count(*) > 1"),
    DemoCheck(
        "raw.payments", "amount_cents", "payments_have_an_amount", "not_null", "WHERE amount_cents IS NULL"
    ),
    DemoCheck(
        "raw.accounts", "contact_email", "accounts_can_be_reached", "not_null", "WHERE contact_email IS NULL"
    ),
    # It passes for as long as refunds count as revenue.
    DemoCheck("marts.orders", "amount", "orders_are_paid_for", "expression_is_true", "WHERE amount = 0"),
    DemoCheck(
        *("raw.tickets", "closed_at", "urgent_tickets_are_closed", "not_null"),
        "WHERE priority = 'urgent' AND closed_at IS NULL",
        CheckStatus.WARNED,
    ),
)


def report_of(failures: Sequence[int]) -> Report:
    """Report the checks, given how many rows failed each just now."""
    assets = []
    for check, failed in zip(CHECKS, failures, strict=True):
        result = CheckResult(datetime.now(UTC), check.on_failure if failed else CheckStatus.PASSED, failed)
        facts = CheckFacts(check.name, check.column, check.kind, results=(result,))
        assets.append(AssetFacts(dataset_name(check.dataset), checks=(facts,)))
    return Report("demo/checks", tuple(assets))
