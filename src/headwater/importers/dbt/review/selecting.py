"""What to rebuild after a change, in the syntax of `dbt build --select`."""

import re
from collections import defaultdict
from collections.abc import Iterable
from pathlib import PurePosixPath

from headwater.importers.dbt.project import Node, NodeKind
from headwater.importers.dbt.review.consumers import subject_of
from headwater.importers.dbt.review.differences import reached
from headwater.importers.dbt.review.pairing import Pairing
from headwater.importers.dbt.review.settings import deciding_rows
from headwater.model.review.results import ChangeKind, Review

# A selector goes through a shell, and dbt cuts it at spaces and commas. A wildcard stands for each such character.
_UNSAFE = re.compile(r"[^\w.:-]")
_KEEP_COLUMNS = (ChangeKind.ROWS, ChangeKind.EXPRESSION)
# Names that dbt would take for an option or a file.
_MISREAD = re.compile(r"(?i)^-|\.(sql|py|csv)$")


def rebuilt(review: Review, pairing: Pairing) -> list[str]:
    """Return the head's nodes that need building or running again, by unique id."""
    nodes, head = pairing.head.project.nodes, pairing.head
    subjects = {found.subject for found in review.consequences} | {
        change.subject for change in review.changes
    }
    touched = {key for key in nodes if key in pairing.edited or subject_of(key, head) in subjects}
    parents = {key: node.parents for key, node in nodes.items()}
    children = defaultdict(list)
    for key, node in nodes.items():
        for parent in node.parents:
            children[parent].append(key)
    # The readers of an ephemeral model hold its SQL.
    inlined = {key: children[key] for key, node in nodes.items() if node.materialized == "ephemeral"}
    touched |= reached(pairing.edited & inlined.keys(), inlined)
    built = {key for key in touched if _is_built(nodes[key])}
    # A model between two that are rebuilt would else be read from production, with the rows of the old inputs.
    between = reached(built, parents) & reached(built, children)
    # dbt runs the tests of what it builds.
    tests = {
        key for key in touched if nodes[key].kind is NodeKind.TEST and between.isdisjoint(nodes[key].parents)
    }
    return sorted({key for key in between if key in nodes and _is_built(nodes[key])} | tests)


def _is_built(node: Node) -> bool:
    return (node.is_built and node.materialized != "ephemeral") or node.kind in (
        NodeKind.SEED,
        NodeKind.FUNCTION,
    )


def selector_of(keys: Iterable[str], pairing: Pairing) -> str:
    """Return a selector of these nodes: by a bare name where that selects nothing else, and else by the full one."""
    nodes = pairing.head.project.nodes
    # dbt also takes a name for all that is within the package or the folder of that name.
    named, folders = defaultdict(set), set()
    for key, node in nodes.items():
        if node.kind is not NodeKind.SOURCE and not key.startswith("unit_test."):
            path = _path(key, node)
            named[path[-2 if node.entry.get("version") else -1]].add(key)
            flat = ".".join(path).split(".")
            folders |= {".".join(flat[start:end]) for start in (0, 1) for end in range(start + 1, len(flat))}
    found = []
    for key in keys:
        path, file = _path(key, nodes[key]), PurePosixPath(nodes[key].file or "").name
        is_plain = named[path[-1]] == {key} and path[-1] not in folders and not _MISREAD.search(path[-1])
        name = path[-1] if is_plain else f"fqn:{'.'.join(path)}"
        found.append(
            _UNSAFE.sub("?", name) + (f",file:{_UNSAFE.sub('?', file)}" if ".".join(path) in folders else "")
        )
    return " ".join(sorted(found))


def _path(key: str, node: Node) -> list[str]:
    fqn = node.entry.get("fqn")
    return list(map(str, fqn)) if isinstance(fqn, list) and fqn[1:] else [node.package, node.ref_name or key]


def refresh_notice(review: Review, keys: Iterable[str], pairing: Pairing) -> str | None:
    """Name the tables that an ordinary run would leave with their old rows or columns."""
    before, after = pairing.base.project.nodes, pairing.head.project.nodes
    outcomes = {found.subject: found.outcome for found in review.consequences}
    reshaped = {change.subject for change in review.changes if change.kind not in _KEEP_COLUMNS}
    stale = [
        key
        for key in keys
        if key in before and (subject := subject_of(key, pairing.head)) in outcomes
        if after[key].is_incremental
        or (
            after[key].kind is NodeKind.SEED
            and (subject in reshaped or deciding_rows(before[key], after[key]))
        )
    ]
    if not stale:
        return None
    return (
        "An ordinary run keeps the old rows or columns of some tables. Build them with "
        f"`--full-refresh --select {selector_of(stale, pairing)}`."
    )
