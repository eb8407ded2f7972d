"""Reading the `dataQualityAssertions` facet: how the checks on a dataset came out."""

from headwater.formats.openlineage.shapes import fits, is_deleted, items, part, text
from headwater.model.openlineage.events import ReportedCheck
from headwater.model.syncs.tables import Json
from headwater.model.trust.checks import WORST_FIRST, CheckStatus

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


def checks_of(dataset: Json) -> tuple[ReportedCheck, ...] | None:
    """Return the checks in a trimmed dataset. Of several with one name and column, the worst counts."""
    found: dict[tuple[str, str], ReportedCheck] = {}
    for item in sorted(
        items(dataset, "facets", ASSERTIONS, "assertions"), key=lambda i: WORST_FIRST.index(_status(i))
    ):
        kind, column = text(item, "assertion"), (text(item, "column") or "").strip('"`[]')
        name = text(item, "name") or kind
        if name and fits(name) and fits(column):
            check = ReportedCheck(name, column, kind, text(item, "description"), _status(item))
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
