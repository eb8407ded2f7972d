"""What the query history says about a dataset or a column."""

from headwater.model.syncs.tables import Json
from headwater.model.wording import plural

FRAGMENT = "fragment Usage on Usage { reads lastReadAt complete }"


def may_be_read(usage: Json) -> bool:
    return bool(usage and (usage["reads"] or not usage["complete"]))


def usage_line(usage: Json) -> str:
    if usage is None:
        return "No query history covers it, so ad hoc queries that read it are not known."
    if not usage["reads"]:
        return f"The query history {'does not read' if usage['complete'] else 'may read'} it."
    last = f", last on {usage['lastReadAt'][:10]}" if usage["lastReadAt"] else ""
    count = f"{'' if usage['complete'] else 'at least '}{plural(usage['reads'], 'read')}"
    return f"The query history has {count} of it{last}."
