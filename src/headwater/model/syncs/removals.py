"""When a sync removes too many rows: enough for a warning, or more than its dataset's limit."""

import re
import shlex
from fractions import Fraction

from headwater.model.catalog.names import DEFAULT_NAMESPACE
from headwater.model.records import Asset, Version
from headwater.model.wording import plural

_LIMIT = re.compile(r"[0-9]{1,18}|(?P<percent>[0-9]{1,3}(?:\.[0-9]{1,9})?) ?%")


def check_removal_limit(value: object) -> str:
    """The text of a `max_removed` setting. Raises ValueError unless it is a count or a percentage."""
    match = _LIMIT.fullmatch(str(value))
    if not match or Fraction(match["percent"] or 0) > 100:
        raise ValueError(
            f"{value!r} is no limit. Give a number of rows such as 500, or a share from 0% to 100%."
        )
    return match[0].replace(" ", "")


def exceeds_limit(lost: int, row_count: int, limit: str) -> bool:
    """Whether losing this many of `row_count` rows is more than a `max_removed` setting allows."""
    return lost > (Fraction(limit[:-1]) * row_count / 100 if limit.endswith("%") else int(limit))


def is_mass_removal(lost: int, before: Version) -> bool:
    return 2 * lost > (before.row_count or 0)


def shrinkage(before: Version, row_count: int | None) -> int:
    """The rows that were lost for certain, going by the numbers of rows alone."""
    return max(0, (before.row_count or 0) - (row_count or 0))


def removal_warning(dataset: Asset, lost: int, before: Version, intact: Version | None = None) -> str:
    """`intact` is the version from before an earlier mass removal that is not yet mended."""
    namespace = [] if dataset.namespace == DEFAULT_NAMESPACE else ["--namespace", dataset.namespace]
    command = shlex.join(["headwater", "revert", dataset.name, str(before.number), *namespace])
    earlier = (
        f" An earlier sync removed over half too: version {intact.number} is from before that."
        if intact
        else ""
    )
    return (
        f"The sync removed {lost:,} of {plural(before.row_count or 0, 'row')} from {dataset.name}. "
        f"If that is wrong, undo it with `{command}`.{earlier}"
    )
