"""An event's column lineage counts as complete only if it, or the event's SQL, accounts for everything."""

import pytest

from headwater.analysis.jobs import with_sql_lineage
from headwater.formats.openlineage.events import read_event
from headwater.model.catalog.names import dataset_name
from headwater.model.openlineage.derivations import derivations_of
from headwater.model.openlineage.observations import assertions_of
from headwater.model.openlineage.spellings import partitioned_folder
from tests.writing.openlineage.events import NAMESPACE, copies, dataset, event, field

DBT = {"integration": "DBT"}


def facts_of(inputs, output, **facets):
    return with_sql_lineage(
        read_event(event("COMPLETE", "j#1", 0, inputs, [output], **facets)).content.facts, 9
    )


def derived(inputs, output, **facets):
    (derivation,) = derivations_of(facts_of(inputs, output, **facets))
    return derivation


def flows(derivation):
    return {
        f"{flow.source.name}.{flow.source_column}>{flow.target_column or ''}" for flow in derivation.columns
    }


def untyped(**sources):
    """A `columnLineage` facet without transformations, as Trino and dbt send it."""
    return {"fields": {to: {"inputFields": list(map(field, read.split()))} for to, read in sources.items()}}


def documented(name, columns):
    return dataset(
        name, schema={"fields": [{"name": column, "description": ""} for column in columns.split()]}
    )


GOOD = copies(x="a.x")
GAPS = {
    "no transformations": (["a"], "", untyped(x="a.x"), "filter or join"),
    "a join without its keys": (["a", "b"], "", copies(x="a.x", y="b.y"), "filter or join"),
    "empty inputFields": (["a"], "", {"fields": GOOD["fields"] | {"y": {"inputFields": []}}}, "what y is"),
    "only empty inputFields": (["a"], "", untyped(y=""), "which columns of a"),
    "a column left out": (["a"], "x y", GOOD, "what y is"),
    "an input left out": (["a", "b"], "", GOOD, "which columns of b"),
    "no object": (["a"], "", [GOOD], "not understood"),
    "fields as a list": (["a"], "", {"fields": [GOOD["fields"]]}, "`fields` is not"),
    "a stray input": (
        ["a"],
        "",
        {"fields": {"x": {"inputFields": [field("a.x", "IDENTITY"), "a.y"]}}},
        "array",
    ),
    "a filter without a column": (["a"], "", GOOD | {"dataset": [dataset("a")]}, "`field`"),
    "an unknown key": (["a"], "", GOOD | {"filters": [field("a.y")]}, "`filters`"),
}


@pytest.mark.parametrize(("inputs", "schema", "lineage", "cause"), GAPS.values(), ids=GAPS)
def test_what_column_lineage_leaves_unsaid_is_a_problem(inputs, schema, lineage, cause):
    derivation = derived(inputs, dataset("out", schema, columnLineage=lineage))
    assert not derivation.columns_known
    assert cause in " ".join(problem.message for problem in derivation.problems)
    assert [name.name for name in derivation.inputs] == inputs


def test_column_lineage_that_accounts_for_everything_leaves_no_gap():
    nested = {"fields": [{"name": "x", "fields": [{"name": "lat"}]}]}
    joined = copies(x="a.x", y="b.y") | {"dataset": [field("a.id", "JOIN"), field("b.id", "JOIN")]}
    copied = {"fields": {"x": {"inputFields": [field("a.x")], "transformationType": "IDENTITY"}}}
    for inputs, output in (
        (["a"], dataset("out", schema=nested, columnLineage=GOOD)),
        (["a", "b"], dataset("out", "x Y", columnLineage=joined)),
        ([dataset("a", "x")], dataset("out", "x", columnLineage=copied)),
    ):
        derivation = derived(inputs, output, sql={"query": "not SQL (("})
        assert (derivation.columns_known, derivation.problems) == (True, ())


@pytest.mark.parametrize(
    "more",
    [
        {"lineage": {"entries": [{"type": "DATASET", "name": "out"}]}},
        {"lineage": {"entries": "out"}},
        {"vendor_lineage": {"reads": ["b"]}},
        {"run_facets": {"extractionError": {"totalTasks": 2, "failedTasks": 1, "errors": []}}},
    ],
)
def test_a_facet_that_may_hold_more_lineage_is_a_problem(more):
    derivation = derived(["a"], dataset("out", columnLineage=GOOD), **more)
    assert (derivation.columns_known, len(derivation.problems), flows(derivation)) == (False, 1, {"a.x>x"})


def test_the_sql_fills_in_filters_joins_and_columns():
    sql = "insert into out select a.x, upper(b.y), 1 from a join b on a.id = b.id where a.kept"
    inputs = [dataset("a", "x id kept"), dataset("b", "y id")]
    derivation = derived(
        inputs, dataset("out", "x y z", columnLineage=untyped(x="a.x", y="")), sql={"query": sql}
    )
    assert flows(derivation) == {"a.x>x", "b.y>y", "a.id>", "b.id>", "a.kept>"}
    assert (derivation.columns_known, derivation.problems) == (True, ())


def test_the_sql_shows_whose_rows_a_column_counts():
    output = dataset("out", columnLineage=untyped(n=""))
    derivation = derived(["a"], output, sql={"query": "select count(*) as n from a"})
    assert [(rows.source.name, rows.target_column) for rows in derivation.counted_rows] == [("a", "n")]
    assert derivation.columns_known


def test_sql_does_not_vouch_for_an_input_that_it_reads_through_a_view():
    output = dataset("s.out", "x", columnLineage=untyped(x="s.base.x"))
    derivation = derived(["s.base"], output, sql={"query": "insert into s.out select x from s.view"})
    assert flows(derivation) == {"s.base.x>x", "s.view.x>x"}
    assert not derivation.columns_known and "filter or join" in derivation.problems[0].message


@pytest.mark.parametrize("lineage", [{}, {"columnLineage": GOOD}])
def test_what_the_sql_only_names_is_a_reference(lineage):
    sql = "with c as (select x, spare from a) select x from c"
    derivation = derived(["a"], dataset("out", **lineage), sql={"query": sql})
    assert [(named.dataset.name, named.column) for named in derivation.references] == [("a", "spare")]
    assert (derivation.columns_known, derivation.blind_spots) == (True, ())


def test_a_statement_that_is_not_understood_leaves_a_blind_spot_on_the_jobs_own_dataset():
    sql = "insert into out (x) select x from a; refill out using a"
    derivation = derived(
        [dataset("a", "x y", "pg://other")], dataset("out", columnLineage=GOOD), sql={"query": sql}
    )
    mentioned = {mention.dataset for spot in derivation.blind_spots for mention in spot.mentions}
    assert dataset_name("a", "pg://other") in mentioned


def test_documented_columns_do_not_limit_what_sql_reads():
    def model(sql, lineage):
        output = documented("out", "id") | {"facets": {"columnLineage": lineage}}
        return derived([documented("a", "id")], output, sql={"query": sql}, jobType=DBT)

    named = model("with s as (select * from a) select id, email from s", untyped(email="s.email"))
    assert (flows(named), named.columns_known) == ({"a.id>id", "a.email>email"}, True)
    starred = model("select * from a", {})
    assert (flows(starred), starred.columns_known) == ({"a.id>id"}, False)
    assert "may list only some" in starred.problems[0].message


@pytest.mark.parametrize(
    ("columns", "facets", "topic"),
    [
        ("x", {}, "SCHEMA"),
        ("y", {}, "LISTS"),
        ("x", {"sql": {"query": "insert into out (x) select x from a"}}, "LISTS"),
        ("x y", {"sql": {"query": "insert into out (x) select x from a"}}, "SCHEMA"),
        ("x", {"jobType": DBT}, "LISTS"),
        ("x", {"jobType": DBT, "sql": {"query": "select x from a"}}, "SCHEMA"),
        ("x", {"jobType": DBT, "sql": {"query": "select * from a"}}, "LISTS"),
    ],
)
def test_an_outputs_schema_is_whole_only_if_nothing_speaks_against_it(columns, facets, topic):
    facts = facts_of([dataset("a", "x")], dataset("out", columns, columnLineage=GOOD), **facets)
    results = assertions_of(facts).results
    assert [made.topic for made in results if made.asset.name == "out"] == ["LINEAGE", topic]


@pytest.mark.parametrize(
    ("listed", "given"),
    [
        ((NAMESPACE, "farm.public.sacks"), (NAMESPACE, "public.sacks")),
        ((NAMESPACE, "FARM.PUBLIC.SACKS"), (NAMESPACE, 'farm."public".sacks')),
        (("postgres://h:5432", "s.sacks"), ("postgresql://h:5432", "farm.s.sacks")),
        (("s3://loft", "/src"), ("s3a://loft", "src/")),
    ],
)
def test_column_lineage_finds_an_input_under_another_spelling(listed, given):
    lineage = copies(given[0], x=f"{given[1]}.x")
    derivation = derived([dataset(listed[1], "", listed[0])], dataset("out", columnLineage=lineage))
    assert (derivation.inputs, derivation.columns_known) == ((dataset_name(listed[1], listed[0]),), True)


def test_a_name_that_fits_two_inputs_is_taken_for_neither():
    derivation = derived(["p.s.t", "q.s.t"], dataset("out", columnLineage=copies(x="s.t.x")))
    assert (flows(derivation), derivation.columns_known) == ({"s.t.x>x"}, False)


def test_only_the_end_of_a_path_is_a_partition():
    paths = ["/hay/day=1", "hay/y=1/m=2/", "/hay/day=1/part-0.gz", "/farm=a/hay", "/farm=a/hay.csv", "/day=1"]
    folders = [partitioned_folder(dataset_name(path, "s3://mow")) for path in paths]
    assert [folder and folder.name for folder in folders] == ["/hay", "hay", "/hay", None, None, None]
    assert partitioned_folder(dataset_name("hay/day=1", NAMESPACE)) is None
