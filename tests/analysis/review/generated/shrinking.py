"""Makes a project that shows a fault as small as it can."""

import re

from tests.analysis.review.generated.pieces import BASE, HEAD, walk

_NO_COLUMNS = re.compile(r"SELECT( DISTINCT)? FROM| \(\)", re.I)


async def shrink(project, still_fails):
    """Tries each simplification in place, and keeps it if the fault stays."""
    size = None
    while size != (size := len(describe(project))):
        for undo in _simplifications(project):
            # PostgreSQL allows a table or query without columns, but it would make a poor example.
            if _NO_COLUMNS.search(describe(project)) or not await still_fails():
                undo()


def _simplifications(project):
    """Applies one at a time, and yields the function that takes it back."""
    for name in reversed(dict.fromkeys(file.name for file in project.files)):
        yield _set(project, files=[file for file in project.files if file.name != name])
    for file in reversed(project.files):
        if file.rewrites:
            yield _set(file, rewrites=[])
        for piece in walk(file.body, edits=True):
            if piece.edit is not None:
                yield _set(piece, edit=None)
            if piece.simplest is not None and piece.parts != [piece.simplest]:
                yield _set(piece, parts=[piece.simplest])


def _set(target, **values):
    old = {name: getattr(target, name) for name in values}
    vars(target).update(values)
    return lambda: vars(target).update(old)


def describe(project):
    """Both sides, with - and + before what only one of them has."""
    base, head = project.texts(BASE), project.texts(HEAD)
    lines = [] if project.declares_sources else ["(the review does not get the tables src1 to src3)"]
    for key in sorted(base | head):
        versions = (
            {" ": base[key]} if base.get(key) == head.get(key) else {"-": base.get(key), "+": head.get(key)}
        )
        lines += [f"{sign} {key[1]}: {text}" for sign, text in versions.items() if text]
    return "\n".join(lines)
