"""Works out the SQL that a model would have on each side if both were compiled in the same run.

Text that follows the target or the run is taken from the base. Text that follows the project is each side's own.
"""

import re
from collections.abc import Collection, Sequence
from dataclasses import dataclass, field

from headwater.importers.dbt.column_names import names_in
from headwater.importers.dbt.hooks import with_constants
from headwater.importers.dbt.jinja.values import is_known
from headwater.importers.dbt.project import Macro
from headwater.importers.dbt.review.influences import (
    ANY_VARIABLE,
    Influence,
    Jinja,
    branches_on_variable,
    depends_on_target,
    sql_within,
    without_layout,
)
from headwater.importers.dbt.review.templates import (
    INCREMENTAL,
    Branch,
    Fork,
    Hole,
    Part,
    Template,
    all_parts,
)
from headwater.importers.dbt.review.variables import Variables

NOT_COMPILED = "The manifest has no compiled SQL for it. Run `dbt compile` on both sides, and review again."
HIDDEN_EDIT = (
    "The edit is in Jinja that may give other SQL for another target, run or variable, and the manifests do not "
    "show all of that SQL. Check that part by hand."
)
HIDDEN_VARIABLE = (
    "A variable has changed that it uses in Jinja which one side did not compile. Check that by hand."
)
UNEXPLAINED = (
    "Its compiled SQL differs, and either the target or a variable may be the cause. Compile both sides for one "
    "target, or leave each manifest in its own project's folder."
)

_WRITES = re.compile(r"(?i)\b((insert|merge)\s+into|delete\s+from|update\s.*\sset|(alter|drop)\s+table)\b")


@dataclass
class Queries:
    """A model's SQL on one side."""

    first: str | None = None
    """That of a full build. None if it cannot be told."""
    later: str | None = None
    """That of an incremental run."""
    untaken: list[str] = field(default_factory=list)
    """The text of the branches that are for other targets or variables."""
    unknown: list[str] = field(default_factory=list)
    """The text of the branches of `is_incremental()` whose SQL cannot be told."""


@dataclass
class Aligned:
    base: Queries
    head: Queries
    doubt: str | None = None


class _Unfilled(Exception):
    """Neither side shows what a condition or a tag gives."""


def align(
    key: str,
    base: Jinja | None,
    head: Jinja,
    variables: Variables,
    edited: Collection[Macro],
    inputs_differ: bool,
) -> Aligned:
    """Return the SQL of a node on both sides. `base` is None for a new node, and `edited` are macros."""
    new = Template(key, head)
    old = Template(key, base) if base else new
    if old.is_opaque != new.is_opaque and old.node.raw_sql == new.node.raw_sql:
        old.make_opaque()
        new.make_opaque()
    before, after = (_Side(own, old, new, head, variables, edited, inputs_differ) for own in (old, new))
    aligned = Aligned(before.queries(), after.queries())
    if not (aligned.head.first or aligned.head.later) or not (aligned.base.first or aligned.base.later):
        aligned.doubt = NOT_COMPILED if not (old.node.sql and new.node.sql) else HIDDEN_EDIT
    elif before.hidden - after.known or after.hidden - before.known:
        aligned.doubt = HIDDEN_EDIT
    elif variables.have_changed(before.assumed | after.assumed):
        aligned.doubt = HIDDEN_VARIABLE
    elif before.is_unexplained or after.is_unexplained:
        aligned.doubt = UNEXPLAINED
    return aligned


def _unshown_names(hole: Hole, queries: Queries) -> list[str]:
    """Return the names that a tag may put into the SQL of another target or run, and that the queries lack."""
    if hole.fixed is not None or not hole.influence.by_target:
        return []
    macros = (macro.text for macro in hole.influence.macros if depends_on_target(macro.text))
    names = names_in(text for jinja in (hole.source, *macros) for text in sql_within(jinja))
    return sorted(names - names_in([queries.first or "", queries.later or ""]))


class _Side:
    """Fills the template `own`, which is `base` or `head`."""

    def __init__(
        self,
        own: Template,
        base: Template,
        head: Template,
        jinja: Jinja,
        variables: Variables,
        edited: Collection[Macro],
        inputs_differ: bool,
    ) -> None:
        self._own, self._other = own, head if own is base else base
        self._base, self._head, self._rules = base, head, jinja.relations.rules
        self._variables, self._edited, self._inputs_differ = variables, edited, inputs_differ
        self._taken: set[Branch] = set()
        self.hidden: set[str] = set()
        """The identities of the Jinja whose SQL is not wholly in view."""
        self.known: set[str] = set()
        """The identities of all its Jinja."""
        self.assumed: set[str] = set()
        """The variables whose values were not compared."""
        self.is_unexplained = False

    def queries(self) -> Queries:
        found = Queries(self._query(incremental=False))
        if self._own.node.is_incremental:
            found.later = self._query(incremental=True)
        for part in all_parts(self._own.parts):
            if isinstance(part, Hole):
                self._note_hole(part)
                found.untaken += _unshown_names(part, found)
            elif isinstance(part, Fork):
                (found.unknown if part.key == INCREMENTAL else found.untaken).extend(self._note_fork(part))
        return found

    def _query(self, incremental: bool) -> str | None:
        taken: set[Branch] = set()
        try:
            sql = with_constants(self._filled(self._own.parts, incremental, taken), self._rules)
        except _Unfilled:
            return None
        if sql:
            self._taken |= taken
        return sql

    def _filled(self, parts: Sequence[Part], incremental: bool, taken: set[Branch]) -> str:
        texts = []
        for part in parts:
            if isinstance(part, Fork):
                branch = part.branches[incremental if part.key == INCREMENTAL else self._answer(part)]
                taken.add(branch)
                texts.append(self._filled(branch.parts, incremental, taken))
            else:
                texts.append(part if isinstance(part, str) else self._text(part, incremental))
        return "".join(texts)

    def _follows_base(self, influence: Influence, differs: bool) -> bool:
        """Whether a value is taken from the base on both sides. Notes what a difference in it says."""
        if differs and not influence.by_environment:
            self._variables.changed |= influence.variables - {ANY_VARIABLE}
        if not influence.by_environment or (influence.by_warehouse and self._inputs_differ):
            return False
        self.is_unexplained |= differs and not self._variables.are_same(influence.variables)
        return True

    def _answer(self, fork: Fork) -> bool:
        old, new = (side.reading.answers.get(fork.key) for side in (self._base, self._head))
        if old is None or new is None:
            if (answer := new if old is None else old) is None:
                raise _Unfilled
            if self._own.reading.answers.get(fork.key) is None:
                self.assumed |= fork.influence.variables
            return answer
        return old if self._follows_base(fork.influence, old != new) or self._own is self._base else new

    def _text(self, hole: Hole, incremental: bool) -> str:
        if hole.fixed is not None:
            return hole.fixed
        influence, identity = hole.influence, hole.influence.identity
        own, other = self._own.reading.texts.get(hole), self._other.reading.certain.get(identity)
        if own is None:
            own = self._own.reading.certain.get(identity)
        if own is None:
            self.assumed |= influence.variables
        if own is not None and other is not None and identity in self._own.reading.certain:
            return other if self._follows_base(influence, own != other) and self._own is self._head else own
        if own is not None:
            self.is_unexplained |= influence.by_environment and self._others_text(identity) not in (None, own)
            return own
        text = other if other is not None else self._own.rendered(hole, incremental)
        if text is None:
            raise _Unfilled
        if not is_known(text):
            self.hidden.add(identity)
        return text

    def _others_text(self, identity: str) -> str | None:
        texts = self._other.reading.texts.items()
        return next((text for hole, text in texts if hole.influence.identity == identity), None)

    def _note_hole(self, hole: Hole) -> None:
        influence = hole.influence
        texts = [
            *hole.source.split("\0"),
            *(macro.text for macro in influence.macros if macro in self._edited),
        ]
        self.known |= {influence.identity, *map(without_layout, texts)}
        if influence.by_warehouse and _WRITES.search(influence.identity):
            self.hidden.add(influence.identity)
        if not hole.is_statement:
            if influence.by_target:
                self.hidden.add(influence.identity)
                self.assumed |= influence.variables
            self.hidden |= {without_layout(text) for text in texts if branches_on_variable(text)}

    def _note_fork(self, fork: Fork) -> list[str]:
        """Note the branches that no query took, and return their text."""
        unseen: list[str] = []
        for answer, branch in fork.branches.items():
            self.known.add(branch.identity)
            is_empty = all(isinstance(part, str) and not part.strip() for part in branch.parts)
            never = fork.key == INCREMENTAL and (is_empty or (answer and not self._own.node.is_incremental))
            if branch not in self._taken and not never and (fork.influence.by_environment or not is_empty):
                self.hidden.add(branch.identity)
                self.assumed |= branch.variables
                unseen += sql_within(branch.source)
        return unseen
