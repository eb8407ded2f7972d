"""Parses Oracle's MODEL clause, as nested queries that have the same lineage."""

from typing import Any

from sqlglot import exp
from sqlglot.tokenizer_core import TokenType

from headwater.analysis.grammar.wordy_calls import WordyCalls

_AFTER_MODEL = ("PARTITION BY", "DIMENSION", "RETURN", "IGNORE", "KEEP", "UNIQUE", "MAIN", "REFERENCE")


class ModelClause(WordyCalls):
    def _at_model(self) -> bool:
        return self._word() == "MODEL" and self._word(1) in _AFTER_MODEL

    def _parse_table_alias(self, *args: Any, **kwargs: Any) -> Any:
        return None if self._at_model() else super()._parse_table_alias(*args, **kwargs)

    def _parse_query_modifiers(self, this: Any) -> Any:
        this = super()._parse_query_modifiers(this)
        if isinstance(this, exp.Select) and self._at_model():
            return super()._parse_query_modifiers(self._parse_model(this))
        return this

    def _parse_model(self, query: exp.Select) -> exp.Select:
        """Return the query's select list over the model's columns, each measure with all that its rules read."""
        while self._curr and self._word() not in ("PARTITION BY", "DIMENSION", "REFERENCE"):
            self._advance()
        keys = self._parse_wrapped_csv(self._parse_expression) if self._match(TokenType.PARTITION_BY) else []
        if not self._match_text_seq("DIMENSION", "BY"):
            self.raise_error("Expected DIMENSION BY")
        keys += self._parse_wrapped_csv(self._parse_expression)
        self._match_text_seq("MEASURES")
        measures = self._parse_wrapped_csv(self._parse_expression)
        names = {item.alias_or_name.upper(): item for item in (*keys, *measures)}
        sources = self._parse_rules(set(names))
        columns: list[exp.Expr] = [_column(key) for key in keys]
        for measure in measures:
            read = [_column(names[name]) for name in sorted(_reached(measure.alias_or_name.upper(), sources))]
            value = exp.Anonymous(this="MODEL", expressions=read)
            columns.append(exp.Alias(this=value, alias=_column(measure).this))
        outputs, distinct = query.expressions, query.args.pop("distinct", None)
        query.set("expressions", [*keys, *measures])
        model = exp.Select(
            expressions=columns,
            from_=exp.From(this=exp.Subquery(this=query)),
            group=exp.Group(expressions=[_column(key) for key in keys]),
        )
        return exp.Select(
            expressions=outputs, distinct=distinct, from_=exp.From(this=exp.Subquery(this=model))
        )

    def _parse_rules(self, names: set[str]) -> dict[str, set[str]]:
        """Return the columns that the rules name, by the measure that they set."""
        while self._curr and self._word() != "(":
            if self._match_texts(("ITERATE", "UNTIL")):
                self._skip()
            else:
                self._advance()
        sources: dict[str, set[str]] = {}
        self._advance()
        depth, target = 0, ""
        while self._curr and (depth or self._word() != ")"):
            word = self._word() or self._curr.text.upper() * (self._curr.token_type is TokenType.IDENTIFIER)
            depth += (word in ("(", "[")) - (word in (")", "]"))
            if word == "SELECT":
                self.raise_error("Unsupported query within a rule")
            target = "" if word == "," and not depth else target or word * (word in names)
            if word in names:
                sources.setdefault(target, set()).add(word)
            self._advance()
        self._match_r_paren()
        return sources


def _column(item: exp.Expr) -> exp.Column:
    """Return a column that names an item of the model."""
    name = item.args.get("alias") or item.this
    return exp.Column(
        this=exp.Identifier(this=item.alias_or_name, quoted=bool(getattr(name, "quoted", False)))
    )


def _reached(measure: str, sources: dict[str, set[str]]) -> set[str]:
    found, waiting = {measure}, [measure]
    while waiting:
        new = sources.get(waiting.pop(), set()) - found
        found |= new
        waiting += new
    return found
