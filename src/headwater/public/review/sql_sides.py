"""Two versions of a set of SQL files as the sides of a review."""

import re
from dataclasses import replace
from pathlib import Path

from headwater.formats.review.wording import worst_first
from headwater.formats.text import decode_text
from headwater.model.catalog.names import AssetKind, AssetName
from headwater.model.errors import DataError, HeadwaterError
from headwater.model.lineage.sql import Script
from headwater.model.review.definitions import Definition
from headwater.model.review.results import Consequence, Outcome, Review
from headwater.model.wording import printable
from headwater.public.review.sides import GitRef, Inputs, Sides
from headwater.public.review.sql_versions import Version, in_git, on_disk
from headwater.sources.sql_files import path_text

# Comments and strings are matched too, so that a call in one of them is passed over.
_DBT_CALL = re.compile(r"--.*|/\*(?s:.*?)(?:\*/|\Z)|'[^']*'|(?P<call>\{\{-?\s*(?:ref|source|config)\s*\()")


def sql_sides(inputs: Inputs) -> Sides:
    if isinstance(inputs.base, GitRef):
        old, new = in_git(inputs.head, inputs.base.name)
    else:
        old, new = on_disk(inputs.base), on_disk(inputs.head)
    notices = (*_check_not_empty(old, new), *old.notices, *new.notices)
    head = {
        within: _definition(new, within, _text(new, within, inputs), inputs) for within in sorted(new.files)
    }
    base, unread = [], []
    for within, content in sorted(old.files.items()):
        now = head.get(within)
        if now and new.files[within] == content:
            base.append(now)
            continue
        try:
            sql = _text(old, within, inputs)
        except DataError as error:
            if not old.ref:
                raise
            # A commit cannot be mended, and this may be the very change that mends the file.
            sql = content.decode(errors="replace").replace("\0", "")
            unread.append(_unknown(old.file(within), str(error), inputs.namespace))
        # Line ends and encodings are no edits.
        base.append(
            now if now and now.script and now.script.sql == sql else _definition(old, within, sql, inputs)
        )

    def finish(review: Review) -> Review:
        review = replace(
            review, consequences=(*review.consequences, *unread), notices=(*notices, *review.notices)
        )
        return replace(review, consequences=tuple(worst_first(review)))

    return Sides(base, list(head.values()), inputs.namespace, finish)


def _check_not_empty(old: Version, new: Version) -> list[str]:
    """Refuse two sides without SQL, and return a notice if one has none."""
    before = f"{path_text(old.path)} at {old.ref}" if old.ref else path_text(old.path)
    after = path_text(new.path)
    if not (old.files or new.files):
        ignored = " Files that git ignores do not count." if old.ref else ""
        raise HeadwaterError(f"There is no .sql file in {before}, nor in {after}.{ignored} Check the path.")
    if not old.files:
        return [f"There is no SQL in {before}, so all of it counts as new."]
    return [] if new.files else [f"There is no SQL in {after}, so all of it counts as removed."]


def _text(version: Version, within: Path, inputs: Inputs) -> str:
    name = printable(version.file(within) + (f" at {version.ref}" if version.ref else ""))
    sql = decode_text(version.files[within], name, inputs.encoding)
    if "{{" in sql and any(found["call"] for found in _DBT_CALL.finditer(sql)):
        raise HeadwaterError(
            f"{name} is a dbt model, whose Jinja is not SQL. Run `dbt compile` on each version of the project, "
            "and review the two target/manifest.json."
        )
    return sql


def _definition(version: Version, within: Path, sql: str, inputs: Inputs) -> Definition:
    return Definition(
        key=path_text(within if within.name else Path(inputs.head.name)),
        script=Script(version.file(within), sql, inputs.dialect),
        # Its folders tell a migration, so they must not depend on the side, or on where the command is run.
        file=path_text(inputs.head.absolute() / within),
    )


def _unknown(file: str, reason: str, namespace: str) -> Consequence:
    subject = AssetName(AssetKind.PIPELINE, namespace, file)
    return Consequence(subject, Outcome.UNKNOWN, (), reason, file, is_edited=True)
