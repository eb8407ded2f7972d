"""Random projects: source tables with rows, functions, and models that read them and each other."""

from dataclasses import dataclass, field

from tests.analysis.review.generated.expressions import NAMES, NUMBER, TEXT, Scope, kind_of
from tests.analysis.review.generated.pieces import HEAD, Piece, bracketed, listing, render, sql
from tests.analysis.review.generated.queries import Queries

# The order in which files run: migrations come after the tables, and all else is then built anew.
TABLE, MIGRATION, FUNCTION, MODEL = "1_tables", "2_migrations", "3_functions", "4_models"
SOURCES, MODELS, ROWS = 3, 7, 9
CELLS = {NUMBER: [0, 1, 1, 2, 2, 3, 4, 7, None], TEXT: ["a", "a", "A", "b", "ab", "a ", "", None]}


@dataclass(eq=False)
class File:
    stage: str
    name: str
    """Of the table, function or model that it makes or alters."""
    body: Piece
    rewrites: list = field(default_factory=list)
    """Functions that change the head's text."""

    def text(self, side):
        """Empty if the side does not have this file."""
        text = render(self.body, side)
        for rewrite in self.rewrites if text and side == HEAD else []:
            text = rewrite(text)
        return text


@dataclass
class Project:
    files: list
    rows: dict
    """Those of each source."""
    declares_sources: bool
    """Whether the review gets the files that create the sources."""

    def texts(self, side):
        """Each file's text by its stage and name, in the order in which they run."""
        files = sorted(self.files, key=lambda file: file.stage)
        return {(file.stage, file.name): text for file in files if (text := file.text(side))}


class Projects(Queries):
    made: dict
    """The columns of every source and model, once the project is grown."""

    def sources(self):
        """A project that has no models yet."""
        project = Project([], {}, self.declares_sources)
        for number in range(1, SOURCES + 1):
            name = f"src{number}"
            names = self.random.sample(NAMES[NUMBER], 3) + self.random.sample(NAMES[TEXT], self.pick([1, 2]))
            self.tables[name] = names
            project.files.append(self._table(name, names))
            # With a cell for every name, so that a column which a mutation adds has values too.
            rows = [{n: self.pick(CELLS[kind]) for kind in NAMES for n in NAMES[kind]} for _ in range(ROWS)]
            project.rows[name] = rows + rows[:2]
        return project

    def _table(self, name, names):
        types = {NUMBER: "int", TEXT: "text"}
        columns = [sql(n, types[kind_of(n)], role="declaration", name=n, simplest="") for n in names]
        return File(TABLE, name, sql(f"CREATE TABLE {name}", bracketed(listing("declarations", columns))))

    def function(self, name):
        scope = Scope({name: ["arg1", "arg2"]}, ("arg1", "arg2"))
        value = sql(
            self.column(scope, NUMBER), self.one_of("operator", "+", "-"), self.value(scope, NUMBER, 0)
        )
        if self.chance(0.5):
            source, alias, names = self.source(0)
            inner = Scope({alias: names}, tuple(names))
            test = sql(self.column(inner, NUMBER), self.comparison(), self.column(scope, NUMBER))
            value = bracketed("SELECT", self.aggregate(inner, NUMBER), "FROM", source, "WHERE", test)
        body = sql("AS $$ SELECT", value, "$$") if self.chance(0.7) else sql("RETURN", value)
        strict = self.maybe("strict", 0.2, lambda: "STRICT")
        head = f"CREATE FUNCTION {name}(arg1 numeric, arg2 numeric) RETURNS numeric LANGUAGE sql"
        return [File(FUNCTION, name, sql(head, strict, body))]

    def model(self, name):
        """The files that make one model, and its columns."""
        # Models of one shape can be stacked by a UNION of stars.
        twin = [kind_of(n) for n in self.pick(list(self.tables.values()))] if self.chance(0.15) else None
        query, names = self.query(self.pick([0, 0, 1, 1, 2]), twin)
        form = self.pick(["query", "query", "VIEW", "VIEW", "TABLE", "TABLE", "insert", "update"])
        if form == "query":
            return [File(MODEL, name, query)], names
        if form == "insert":
            return self._inserted(name, query, [kind_of(n) for n in names])
        column_list, names = self.column_list(names, 0.1)
        body = sql(f"CREATE {'VIEW' if form == 'VIEW' else 'TABLE'} {name}", column_list, "AS", query)
        if form == "update":
            more = [self.maybe("statement", 0.8, lambda: self._rewrite(name, names)) for _ in range(2)]
            body = sql(body, *more, separator=";\n")
        return [File(MODEL, name, body)], names

    def _inserted(self, name, query, kinds):
        names = self.new_names(kinds)

        def insert(query):
            columns = self.maybe("targets", 0.4, lambda: bracketed(self.name_list(names)))
            return sql(f"INSERT INTO {name}", columns, query)

        second = self.maybe("statement", 0.3, lambda: insert(self.query(0, kinds)[0]))
        return [
            self._table(name, names),
            File(MODEL, name, sql(insert(query), second, separator=";\n")),
        ], names

    def _rewrite(self, name, names):
        scope = Scope({name: names}, tuple(names))
        if self.chance(0.25):
            return sql(f"DELETE FROM {name} WHERE", self.condition(scope))
        target = self.pick(names)
        where = self.maybe("filter", 0.7, lambda: sql("WHERE", self.condition(scope)))
        return sql(f"UPDATE {name} SET {target} =", self.value(scope, kind_of(target)), where)


async def grow(generator, database):
    """A project in which everything runs and has rows. What does not is drawn again."""
    project = generator.sources()

    async def add(files):
        if not await database.accepts({(file.stage, file.name): file.text("base") for file in files}):
            return False
        project.files += files
        return True

    async with database.scratch():
        await database.build(project.texts("base"), project.rows)
        if generator.chance(0.35) and await add(generator.function("fn1")):
            generator.functions.append("fn1")
        for number in range(1, MODELS + 1):
            for _ in range(10):
                files, names = generator.model(f"m{number}")
                if await add(files):
                    generator.tables[f"m{number}"] = names
                    break
    generator.made = dict(generator.tables)
    return project
