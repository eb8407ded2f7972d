"""The shapes that SQLFlow's own files come in, and what is made of those that say too little."""

import pytest

from headwater.importers.sqlflow.decoding import read_sqlflow
from headwater.model.catalog.names import dataset_name
from headwater.model.lineage.interchange import merge_derivations
from headwater.model.lineage.reports import Mention, Reference
from tests.importers.test_interchange_files import relationship

A, B = dataset_name("a"), dataset_name("b")
TYPES = {"a": "table", "b": "table", "rs": "select_list", "lost": "pseudoTable", "p": "process"}
OBJECTS = [{"id": name, "name": name, "type": kind} for name, kind in TYPES.items()]
COPY, FILTER = relationship("fdd", "a.x", "b.x"), relationship("fdr", "a.flag", "b.RelationRows")


def read(*relationships, key="relationships", objects=OBJECTS, **more):
    return read_sqlflow({"dbobjs": objects, key: list(relationships), **more}, "file.json", "default")


def only_derivation(received):
    (derivation,) = merge_derivations(received.derivations)
    return derivation


def mappings(received):
    return {
        (flow.source_column, flow.target_column, *flow.flows) for flow in only_derivation(received).columns
    }


def messages(received):
    return " ".join(problem.message for problem in received.problems)


@pytest.mark.parametrize(
    ("key", "kind", "target"),
    [
        ("relations", "fdr", "b.RelationRows"),
        ("relationships", "fdr", "b.PseudoRows"),
        ("relationships", "fdd", 'b."RELATIONROWS"'),
        ("relationships", "frd", "b.x"),
    ],
)
def test_older_spellings_of_a_filter_are_read(key, kind, target):
    received = read(COPY, relationship(kind, "a.flag", target), key=key)
    assert mappings(received) == {("x", "x", "UNSPECIFIED"), ("flag", None, "FILTER")}
    assert (only_derivation(received).columns_known, received.problems) == (True, [])


def test_a_file_without_any_filter_is_not_complete():
    received = read(COPY, relationship("fddi", "a.kind", "b.x"))
    assert mappings(received) == {("x", "x", "UNSPECIFIED"), ("kind", "x", "CONDITIONAL")}
    assert not only_derivation(received).columns_known
    assert list(only_derivation(received).problems) == received.problems
    assert "showRelationType=fdd,fdr" in messages(received)


@pytest.mark.parametrize(
    "key", [relationship("fdd", "a.x", "b.y", "foreign_key"), relationship("er", "a.x", "b.y")]
)
def test_a_foreign_key_is_a_reference_and_no_edge(key):
    received = read(key)
    assert (received.derivations, received.references, received.problems) == (
        [],
        [Reference(B, Mention(A, "x"))],
        [],
    )


def test_a_column_of_a_result_set_that_reaches_no_target_is_a_reference():
    through = [("a.x", "rs.x"), ("a.unused", "rs.unused"), ("rs.x", "b.x")]
    received = read(FILTER, *(relationship("fdd", *pair) for pair in through))
    assert only_derivation(received).references == (Mention(A, "unused"),)


def test_quoted_and_empty_containers_and_listed_result_sets_are_in_no_name():
    names = {"a": '"a"', "rs": '"RS-1"', "b": "[dbo].[b]"}
    schema = {"name": '""', "tables": [{"id": number, "name": name} for number, name in names.items()]}
    objects = {"servers": [{"name": "DEFAULT_SERVER", "databases": [{"name": '""', "schemas": [schema]}]}]}
    received = read(relationship("fdd", "a.x", "rs.x"), relationship("fdd", "rs.x", "b.x"), objects=objects)
    assert [facts.name.name for facts in received.assets] == ["a", "dbo.b"]
    assert only_derivation(received).inputs == (A,)


@pytest.mark.parametrize(
    "vague",
    [
        [relationship("fdd", "a.PseudoRows", "b.PseudoRows", "rename_table")],
        [relationship("fdd", "a.*", "rs.*"), relationship("fdd", "rs.y", "b.y")],
        [
            {
                "type": "fdd",
                "target": {"id": "1", "targetId": "p"},
                "sources": [{"id": "2", "sourceId": "a"}],
            },
            {
                "type": "fdd",
                "target": {"id": "3", "targetId": "b"},
                "sources": [{"id": "4", "sourceId": "p"}],
            },
        ],
        [relationship("fdd", "lost.y", "b.y")],
        [{**COPY, "sources": [{"parentId": "unlisted", "column": "y"}]}],
        [{"type": "fdd", "target": COPY["target"], "inputs": COPY["sources"]}],
    ],
)
def test_what_may_hide_a_column_leaves_a_gap(vague):
    derivation = only_derivation(read(FILTER, *vague))
    assert (derivation.inputs, derivation.columns_known) == ((A,), False)


def test_sqlflow_s_errors_are_problems_and_a_guessed_table_leaves_a_gap():
    received = read(COPY, FILTER, errors=[{"errorMessage": "find orphan column(10500) near: X(4,7)"}])
    assert "SQLFlow reports: find orphan column" in messages(received)
    assert not only_derivation(received).columns_known


def test_an_unknown_type_of_relationship_is_a_problem_and_a_blind_spot():
    received = read(COPY, FILTER, relationship("masks", "a.secret", "b.x"))
    assert "1 relationship left out. Relationships of the type 'masks'" in messages(received)
    assert [spot.mentions for spot in received.blind_spots] == [(Mention(A, "secret"),)]
    assert not only_derivation(received).columns_known


@pytest.mark.parametrize(
    "received",
    [
        read(),
        read(COPY, key="edges"),
        read(relationship("fdd", "a.x", "rs.x")),
        read({"type": "data_flow", "sourceId": "a.x", "targetId": "b.x"}),
    ],
)
def test_a_file_that_gives_nothing_says_so(received):
    assert (received.derivations, len(received.problems)) == ([], 1)
