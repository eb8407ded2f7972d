"""Reading the `dataQualityAssertions` facet: how the checks on a dataset came out."""

from headwater.formats.openlineage.shapes import fits, is_deleted, items, part, text
from headwater.model.openlineage.events import ReportedCheck
from headwater.model.syncs.tables import Json
from headwater.model.trust.checks import WORST_FIRST, CheckStatus, dbt_variant

ASSERTIONS = "dataQualityAssertions"

# The observed values are left out. They differ from run to run, and may be cells.
_READ = ("assertion", "name", "column", "success", "status", "severity", "description")


def trimmed_assertions(dataset: Json) -> Json:
    """Return the parts of the facet that are read, or None. Producers put it in any of three places."""
    facets = (part(dataset, group, ASSERTIONS) for group in ("inputFacets", "outputFacets", "facets"))
    given = next(
        (found for facet in facets if not is_deleted(facet) and (found := items(facet, "assertions"))), []
    )
    return (
        {"assertions": [{key: item[key] for key in _READ if key in item} for item in given]}
        if given
        else None
    )


def mend_dbt_assertions(content: Json, event_type: object) -> None:
    """Add to the trimmed content of an event from dbt what only its job and its type say about its assertions.

    With structured logs, each test is a job that has the test's unique id as its name. A test that was skipped ends
    with ABORT, and its assertion says that it did not succeed.
    """
    variant = dbt_variant(text(content, "job", "name") or "")
    for dataset in content["inputs"]:
        for item in items(dataset, "facets", ASSERTIONS, "assertions"):
            if variant:
                item["variant"] = variant
            if str(event_type).upper() == "ABORT" and item.get("success") is False:
                item.setdefault("status", "skip")


def checks_of(dataset: Json) -> tuple[ReportedCheck, ...] | None:
    """Return the checks in a trimmed dataset. Of several with one name and column, the worst counts."""
    found: dict[tuple[str, str], ReportedCheck] = {}
    for item in sorted(
        items(dataset, "facets", ASSERTIONS, "assertions"), key=lambda i: WORST_FIRST.index(_status(i))
    ):
        kind, column = text(item, "assertion"), (text(item, "column") or "").strip('"`[]')
        name = text(item, "name") or kind
        if name and fits(name) and fits(column):
            check = ReportedCheck(
                name, column, kind, text(item, "description"), _status(item), item.get("variant", "")
            )
            found.setdefault((name, column.casefold()), check)
    return tuple(found[key] for key in sorted(found)) or None


def _status(assertion: Json) -> CheckStatus:
    """`status` takes precedence over `success`. A fault with the severity `warn` is only a warning."""
    by_success = {"true": "pass", "false": "fail"}.get(str(assertion.get("success")).lower())
    match (text(assertion, "status") or by_success or "").lower():
        case "pass":
            return CheckStatus.PASSED
        case "fail" if (text(assertion, "severity") or "").lower() in ("warn", "warning"):
            return CheckStatus.WARNED
        case "warn":
            return CheckStatus.WARNED
        case "skip" | "":
            return CheckStatus.NOT_RUN
    return CheckStatus.FAILED
