"""The lineage of hooks: those of a model, seed or snapshot, and a project's `on-run-start` and `on-run-end`."""

import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field, replace

from headwater.analysis.dialects import Rules
from headwater.analysis.tokens import STRING, Token, sentences
from headwater.importers.dbt.column_names import names_in
from headwater.importers.dbt.findings import Findings, possible_columns, unused
from headwater.importers.dbt.jinja.rendering import Renderer
from headwater.importers.dbt.jinja.values import UNKNOWN_MARK, Unknown
from headwater.importers.dbt.project import Node, Project
from headwater.importers.dbt.relations import Relations
from headwater.model.catalog.names import AssetKind, AssetName, last_word, words
from headwater.model.lineage.reports import BlindSpot, Derivation, Mention, Problem, Report

# Statements that move no data, whatever their unknown parts turn out to be.
_MOVES_NO_DATA = re.compile(
    r"(GRANT|REVOKE|DENY|ANALYZE|VACUUM|OPTIMIZE|COMMENT|USE|SHOW|DESC|DESCRIBE|MSCK|LOCK|REINDEX|CLUSTER|REFRESH"
    r"|DROP|TRUNCATE|UPDATE STATISTICS|SET(?!.* (SELECT|FROM) )"
    r"|CREATE( OR REPLACE)?( UNIQUE| CLUSTERED| NONCLUSTERED| COLUMNSTORE)* (INDEX|SCHEMA|DATABASE|ROLE|STATISTICS)"
    r"|ALTER.* (MASKING|ACCESS) POLICY"
    r"|ALTER(?!.* (RENAME|SWAP|APPEND|EXCHANGE|ATTACH|SWITCH|UPDATE|AS|USING|SELECT|REFERENCES|DROP COLUMN) )"
    r"|CREATE( OR REPLACE)? TABLE(?!.* (AS|SELECT|LIKE|CLONE|REFERENCES|LOCATION) ).* \)"
    r"|INSERT(?!.* (SELECT|FROM|UPDATE) ).* VALUES) "
)
_MAY_MOVE_DATA = re.compile(
    r"(?i)(?<![.|])\b(insert|update|merge|delete|copy|unload|clone|swap|rename|from|exec|call(?!\s+statement))\b"
)
_ALL_COLUMNS = re.compile(r"(?i)(select|distinct|[,.])\s*\*|\bclone\b")
_BEFORE_CONSTANT = frozenset({"<", ">", "+", "-", "*", "/", "INTERVAL", "LIMIT", "BETWEEN", "<="})
_TEMPORARY = re.compile(
    r"(?i)\b(?:declare\s+|(?:temp|temporary|volatile)\s+\w+\s+(?:if\s+not\s+exists\s+)?|(?:table|into)\s+(?=#))([^\s(]+)"
)


@dataclass
class HookSql:
    """The statements of some hooks, by how far they could be rendered."""

    plain: list[str] = field(default_factory=list)
    inert: list[str] = field(default_factory=list)
    """Those with unknown parts that move no data."""
    unknown: list[str] = field(default_factory=list)
    hints: list[str] = field(default_factory=list)
    """Texts that may name what the `unknown` ones touch."""

    def then(self, later: "HookSql") -> "HookSql":
        return HookSql(
            self.plain + later.plain,
            self.inert + later.inert,
            self.unknown + later.unknown,
            self.hints + later.hints,
        )

    def temporaries_of(self, model: str) -> list[str]:
        """Return the statements that make temporary tables or functions, if a model's SQL names one of those."""
        made = {sql: {last_word(name) for name in _TEMPORARY.findall(sql)} for sql in self.plain}
        used = any(made.values()) and not words(model).isdisjoint(set().union(*made.values()))
        return [sql for sql, names in made.items() if names and used]


def _is_unknown(sql: str, token: Token) -> bool:
    return token.key != STRING and UNKNOWN_MARK in sql[token.start : token.end].lower()


def moves_no_data(statement: Iterable[Token]) -> bool:
    return bool(_MOVES_NO_DATA.match("".join(f"{token.key} " for token in statement)))


def with_constants(sql: str, rules: Rules) -> str | None:
    """Return SQL with 0 for each setting that can only be a constant, or None if another part is unknown."""
    if UNKNOWN_MARK not in sql.lower():
        return sql
    for tokens in sentences(sql, rules):
        keys = [token.key for token in tokens]
        for index, token in enumerate(tokens):
            if _is_unknown(sql, token):
                before = keys[max(index - 2, 0) : index]
                compared = before[-1:] == ["="] and (before[0] in "<>!" or "WHERE" in keys[:index])
                operand = compared or not _BEFORE_CONSTANT.isdisjoint(before[-1:])
                if (
                    token.key != Unknown.SETTING.value.upper()
                    or not operand
                    or keys[index + 1 : index + 2] == ["."]
                ):
                    return None
                sql = f"{sql[: token.start]}{'0':<{token.end - token.start}}{sql[token.end :]}"
    return sql


class Hooks:
    def __init__(
        self, project: Project, relations: Relations, renderer: Renderer, findings: Findings
    ) -> None:
        self._name, self._nodes, self._relations = project.name, project.nodes, relations
        self._renderer, self._findings = renderer, findings
        self._own = set(relations.names.values())

    def render(self, key: str, templates: Iterable[str], compiled: str | None = None) -> HookSql:
        """Render the hooks of a node. `compiled` is what dbt rendered the only one as, if it has."""
        found = HookSql()
        for template in templates:
            rendering = self._renderer.render(template, key)
            # dbt knew the variables, but it took only one path.
            rules = self._relations.rules
            outputs = [sql for sql in rendering.outputs if not compiled or with_constants(sql, rules)]
            for sql in dict.fromkeys(text.strip() for text in (*rendering.queries, *outputs, compiled or "")):
                self._sort(sql, found)
            if not rendering.is_whole and any(map(_MAY_MOVE_DATA.search, rendering.hints)):
                found.unknown.append(Unknown.UNDEFINED.value)
            found.hints += rendering.hints
        return found

    def sort(self, texts: Iterable[str]) -> HookSql:
        """Sort SQL that is rendered already."""
        found = HookSql()
        for sql in texts:
            self._sort(sql, found)
        return found

    def _sort(self, sql: str, found: HookSql) -> None:
        rules = self._relations.rules
        if (plain := with_constants(sql, rules)) is not None:
            found.plain += [plain] if plain else []
            return
        for tokens in sentences(sql, rules):
            statement = sql[tokens[0].start : tokens[-1].end]
            if plain := with_constants(statement, rules):
                found.plain.append(plain)
            elif moves_no_data(tokens):
                found.inert.append(statement)
            else:
                found.unknown.append(statement)

    def add(self, key: str, sql: HookSql, model: Derivation | None = None) -> Report | None:
        """Add the lineage of a node's rendered hooks, and return the report of those that were analysed.

        `model` is the node's own derivation, into which the hooks' temporary tables may lead.
        """
        node, this = self._nodes[key], self._relations.names.get(key)
        report, unknown = None, sql.unknown
        if sql.plain:
            analysis = self._relations.analyze("\n;\n".join(sql.plain), node)
            if any(UNKNOWN_MARK in name.lower() for name in _names(analysis.report)):
                # The unknown part was in a string that holds SQL, such as the body of a DO block.
                unknown = [*unknown, *sql.plain]
            else:
                report = analysis.report
                if model:
                    spots = (spot for spot in report.blind_spots if not _is_stored_by(model, spot))
                    report = replace(report, blind_spots=tuple(spots))
                self._add_report(report, analysis.problems, node)
        for statement in sql.inert:
            datasets = self._relations.datasets_in([statement])
            if not re.match(r"(?i)(grant|revoke|insert|drop|create\s+(or\s+replace\s+)?table)\b", statement):
                for dataset in datasets:
                    self._findings.refer_by_name(dataset, [dataset], names_in([statement]), self._relations)
        if unknown:
            self._leave_blind_spot(unknown, sql.hints, node, this)
        return report

    def _add_report(self, report: Report, problems: Sequence[Problem], node: Node) -> None:
        def placed(message: str) -> str:
            return f"In a hook of {node.name}: {message}"

        def problem(found: Problem) -> Problem:
            return Problem(placed(found.message), file=node.file)

        def spot(found: BlindSpot) -> BlindSpot:
            return replace(found, message=placed(found.message), span=None)

        findings = self._findings
        findings.problems |= dict.fromkeys(map(problem, problems))
        for derivation in report.derivations:
            spots = tuple(map(spot, derivation.blind_spots))
            findings.derive(
                replace(derivation, problems=tuple(map(problem, derivation.problems)), blind_spots=spots)
            )
        findings.references |= dict.fromkeys(report.references)
        findings.blind_spots |= dict.fromkeys(map(spot, report.blind_spots))
        # dbt builds its own relations anew, so a hook's drops and renames of them do not last.
        for old, new in report.renames:
            message = placed(f"{old.name} is renamed to {new.name}. Add the column edges by hand.")
            findings.blind_spots[BlindSpot(message, (Mention(old),), writes=(new,))] = None
        self._learn(report)

    def learn_tables(self, key: str, sql: HookSql) -> None:
        """Note the columns of the tables that hooks make, ahead of the model that may read them."""
        if any(re.search(r"(?i)\bcreate\b", statement) for statement in sql.plain):
            self._learn(self._relations.analyze("\n;\n".join(sql.plain), self._nodes[key]).report)

    def _learn(self, report: Report) -> None:
        for facts in report.assets:
            if facts.name not in self._own and UNKNOWN_MARK not in facts.name.name.lower():
                self._findings.facts[facts.name] = facts
                if facts.name.kind is AssetKind.DATASET and facts.columns is not None:
                    self._relations.set_columns(facts.name, facts.columns)

    def _leave_blind_spot(
        self, statements: Sequence[str], hints: Sequence[str], node: Node, this: AssetName | None
    ) -> None:
        message = (
            f"A hook of {node.name} cannot be rendered from the manifest, so what it reads and writes is not known. "
            "Write its SQL out, or add its edges by hand."
        )
        self._findings.problems[Problem(message, file=node.file)] = None
        names = self._relations.written_names([*statements, *hints])
        read, written = (
            self._relations.datasets_of(names),
            self._relations.datasets_of(name for name in names if name.is_written),
        )
        # Where even the statement or its target is unknown, anything in view may be the target.
        unplaced = any(
            UNKNOWN_MARK in name.parts[-1].lower() and (name.is_written or not name.before) for name in names
        )
        if this:
            read[this] = None
        if unplaced:
            written |= {this: None} if this else read
        mentions = [*map(Mention, read), *self._in_any_model(statements, node)]
        if mentions:
            spot = BlindSpot(message, tuple(dict.fromkeys(mentions)), writes=tuple(written))
            self._findings.blind_spots[spot] = None

    def _in_any_model(self, statements: Sequence[str], node: Node) -> Iterator[Mention]:
        """Yield what a project's own operation may read of tables that it picks in the run, as from `results`.

        The operations of packages are left out. They log runs, and would cast doubt on every model.
        """
        macros = self._renderer.macros_of(node.raw_sql) if node.is_operation else []
        if not node.is_operation or {node.package, *(macro.package for macro in macros)} - {"", self._name}:
            return
        models = [name for key, name in self._relations.names.items() if self._nodes[key].is_built]
        for statement in statements:
            names = self._relations.written_names([statement])
            picks = any(name.stands_as_table and UNKNOWN_MARK in name.parts[-1].lower() for name in names)
            if statement == Unknown.UNDEFINED.value or (picks and _ALL_COLUMNS.search(statement)):
                yield from map(Mention, models)
            elif picks:
                yield from self._relations.named_columns(models, names_in([statement]))
                yield from possible_columns(models, names_in([statement]), self._relations)


def _is_stored_by(model: Derivation, spot: BlindSpot) -> bool:
    """Whether a blind spot only says that columns are read to no end, although they reach the model."""
    return (
        not spot.writes
        and all(mention.column for mention in spot.mentions)
        and not unused(spot.mentions, model)
    )


def _names(report: Report) -> Iterable[str]:
    yield from (facts.name.name for facts in report.assets)
    for derivation in report.derivations:
        yield from (name.name for name in (derivation.target, *derivation.inputs))
        yield from (f"{flow.source_column} {flow.target_column}" for flow in derivation.columns)
