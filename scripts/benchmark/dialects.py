"""Print, for each dialect, the share of real SQL statements that Headwater fails on.

FOLDER holds DIALECT/PROJECT/**/*.sql. Each project is analysed as one import into an empty catalog. Only statements
that could carry lineage are counted, and a text that repeats within a project is counted once. A statement fails
if a problem or a blind spot starts in it, other than that of a plain query. The failure is Headwater's
unless the input alone explains every message.
"""

import argparse
import logging
import re
import sys
from bisect import bisect_right
from collections import Counter, defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from pathlib import Path

from headwater import read_text
from headwater.analysis.dialects import check_dialect, rules_for
from headwater.analysis.scripts.analyzer import analyze_scripts
from headwater.analysis.scripts.splitting import Kind, Piece, split
from headwater.analysis.scripts.variables import expand
from headwater.model.lineage.reports import Span
from headwater.model.lineage.sql import Catalog, Script, SqlAnalysis

# What no analyser could know from the text. Any other message, such as a new one, is Headwater's failure.
INPUT_CAUSES = {
    "unknown columns": r"^The columns of (?!a table function).* are not known|whose columns are not known"
    r"|^A NATURAL JOIN needs the columns|^The arms of this UNION cannot be lined up|^A \* here stands for",
    "built at run time": r"(is built|only known) when the (script|statement) runs|put together at run time",
    "another language": r"^The body of this routine is in .*, not SQL",
    "temporary table of another file": r"^The temporary table .* is made outside this SQL",
}

# The blind spot of a query that was understood, and only has no asset to be listed under.
_STORES_NOTHING = "A statement here reads it but stores nothing"

_COMMENTS = re.compile(r"--[^\n]*|/\*(?!!).*?\*/", re.DOTALL)
_QUERY = re.compile(r"\bSELECT\b", re.IGNORECASE)
# Statements that carry no lineage, unless they hold a query.
_NO_LINEAGE = re.compile(
    r"""(
        (INSERT|REPLACE)\b.*\bVALUES?\b | DROP | TRUNCATE | SET | UNSET | RESET | USE | COMMENT | SHOW | DESC | DESCRIBE
        | BEGIN | START | COMMIT | ROLLBACK | SAVE | SAVEPOINT | RELEASE | LOCK | UNLOCK | FLUSH
        | PRINT | PROMPT | REM | SPOOL | WHENEVER | DEFINE | DELIMITER | SOURCE | LIST | LS | PUT | REMOVE
        | RAISE | RAISERROR | THROW | SIGNAL | RESIGNAL | NULL | EXIT | LEAVE | ITERATE | BREAK | CONTINUE | GOTO
        | OPEN | CLOSE | DEALLOCATE | WAITFOR | PRAGMA | DBMS_OUTPUT | RAISE_APPLICATION_ERROR
        | ANALYZE | OPTIMIZE | VACUUM | DBCC | UPDATE\s+STATISTICS
        | (CREATE|ALTER)\s+(OR\s+REPLACE\s+)?(UNIQUE\s+|BITMAP\s+|(NON)?CLUSTERED\s+|COLUMNSTORE\s+)*
          (INDEX|STATISTICS|SEQUENCE|DATABASE|CATALOG|SCHEMA|ROLE|USER|LOGIN|WAREHOUSE|SESSION|ACCOUNT)
        | EXEC(UTE)?\s+[\w.\[\]]*sp_(add|update|drop)extendedproperty
    )\b""",
    re.IGNORECASE | re.DOTALL | re.VERBOSE,
)
_PRIVILEGES = re.compile(r"(GRANT|REVOKE|DENY)\b", re.IGNORECASE)
_NAMES = re.compile(
    r"^.*(?= has no column)|(?<=[cC]olumn )\S+|(?<=called )\S+|(?<=function )\S+|(?<=columns of )\S+|\d+"
)
_EXCERPT = 140


@dataclass
class Statement:
    """A counted statement, with the (message, line, text from there on) of each problem in it."""

    file: str
    problems: list[tuple[str, int, str]] = field(default_factory=list)

    @property
    def ours(self) -> list[tuple[str, int, str]]:
        """The problems that the input does not explain."""
        causes = INPUT_CAUSES.values()
        return [found for found in self.problems if not any(re.search(cause, found[0]) for cause in causes)]


def carries_lineage(piece: Piece, sql: str) -> bool:
    if piece.kind is Kind.HEADER:
        return True
    text = _COMMENTS.sub(" ", sql[slice(*piece.at)]).strip()
    if piece.kind is Kind.ASSIGNMENT:
        return bool(_QUERY.search(text))
    if piece.kind is not Kind.STATEMENT or not text or _PRIVILEGES.match(text):
        return False
    return bool(_QUERY.search(text)) or not _NO_LINEAGE.match(text)


def counted_pieces(script: Script, seen: set[str]) -> list[Piece]:
    """Return the pieces that could carry lineage and whose text is not in `seen`, and add their texts to it."""
    pieces = []
    expanded = expand(script)
    for found in split(expanded.text, rules_for(check_dialect(script.dialect))):
        piece = replace(found, at=expanded.written(found.at))
        text = script.sql[slice(*piece.at)]
        if text not in seen and carries_lineage(piece, script.sql):
            seen.add(text)
            pieces.append(piece)
    return sorted(pieces, key=lambda piece: piece.at)


def messages(analysis: SqlAnalysis) -> set[tuple[Span, str]]:
    report = analysis.report
    spots = [spot for holder in (report, *report.derivations) for spot in holder.blind_spots]
    spots = [spot for spot in spots if not spot.message.startswith(_STORES_NOTHING)]
    return {(found.span, found.message) for found in (*analysis.problems, *spots) if found.span}


def statements_of(project: Path, dialect: str) -> Iterator[Statement]:
    scripts = [Script(str(path), read_text(path), dialect) for path in sorted(project.rglob("*.sql"))]
    analyses = {found.report.origin: found for found in analyze_scripts(scripts, Catalog(), workers=1)}
    seen: set[str] = set()
    for script in scripts:
        pieces = counted_pieces(script, seen)
        statements = [Statement(script.origin) for _ in pieces]
        starts = [piece.at[0] for piece in pieces]
        lines = [0, *(found.end() for found in re.finditer("\n", script.sql))]
        for span, message in sorted(messages(analyses[script.origin])):
            offset = lines[span.line - 1] + span.column - 1
            index = bisect_right(starts, offset) - 1
            if index >= 0 and offset < pieces[index].at[1]:
                start = max(lines[span.line - 1], offset - _EXCERPT // 2)
                excerpt = " ".join(script.sql[start : start + 4 * _EXCERPT].split())[:_EXCERPT]
                statements[index].problems.append((message, span.line, excerpt))
        yield from statements


def shape(message: str) -> str:
    """Return a message's first sentence without the names and numbers in it."""
    sentence = re.sub(r"near (['\"]).*\1", "near _", message).split(". ")[0]
    return _NAMES.sub("_", sentence)


def show_failures(statements: list[Statement], examples: int) -> None:
    """Print Headwater's failures by the shape of their first message. Examples are taken from each file in turn."""
    groups = defaultdict(list)
    turns: Counter[tuple[str, str]] = Counter()
    for statement in statements:
        for message, line, excerpt in statement.ours[:1]:
            key = shape(message)
            turns[key, statement.file] += 1
            groups[key].append((turns[key, statement.file], statement.file, line, message, excerpt))
    for key, failures in sorted(groups.items(), key=lambda group: -len(group[1])):
        print(f"\n{len(failures):6}  {key}")
        for _, file, line, message, excerpt in sorted(sorted(failures)[:examples], key=lambda row: row[1:]):
            print(f"        {file}:{line}: {message.split('. ')[0][:_EXCERPT]}\n            {excerpt}")
    print()


def share(count: int, total: int) -> str:
    return f"{count:,} ({count / max(total, 1):.1%})"


def main(arguments: list[str]) -> None:
    options = argparse.ArgumentParser(prog="scripts/bench dialects", description=__doc__)
    options.add_argument("folder", type=Path, help="the folder with one folder for each dialect")
    options.add_argument("dialect", nargs="?", help="measure only this dialect")
    options.add_argument("--show", type=int, default=0, metavar="N", help="print N failures of each kind")
    given = options.parse_args(arguments)
    folders = [path for path in sorted(given.folder.glob(given.dialect or "*")) if path.is_dir()]
    if not folders:
        options.error(f"There is no folder {given.folder / (given.dialect or 'DIALECT')}. Check the path.")
    # Leaves out the notices about guessed encodings, but not the tracebacks of crashes.
    logging.getLogger("headwater").setLevel(logging.ERROR if given.show else logging.CRITICAL)
    print(
        "| Dialect | Projects | Statements | Headwater fails | Only the input's causes |\n" + "|---" * 5 + "|"
    )
    for folder in folders:
        projects = [path for path in sorted(folder.iterdir()) if path.is_dir()]
        statements = [found for project in projects for found in statements_of(project, folder.name)]
        total, ours = len(statements), sum(bool(statement.ours) for statement in statements)
        theirs = sum(bool(statement.problems) for statement in statements) - ours
        cells = (folder.name, str(len(projects)), f"{total:,}", share(ours, total), share(theirs, total))
        print(f"| {' | '.join(cells)} |", flush=True)
        if given.show:
            show_failures(statements, given.show)


if __name__ == "__main__":
    main(sys.argv[1:])
