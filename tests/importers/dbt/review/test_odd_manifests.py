"""Reviews of manifests that dbt did not write just so: edited, stripped of fields, or with names spelled by hand."""

import pytest

from tests.importers.dbt.projects import manifest, node
from tests.importers.dbt.review.test_written_manifests import FROM, STAGED, model, outcomes, reviewed, staged

COMPILED = f"select id, cents * 2 as due from {STAGED}"
RAW = f"select id, cents * 2 as due {FROM}"


@pytest.mark.parametrize(
    ("raw", "expected"),
    [
        (RAW.replace("2", "3"), {"m": "VALUES"}),
        (RAW.replace("id, ", ""), {"m": "SCHEMA"}),
        (f"{RAW} where id > 1", {"m": "ROWS"}),
        (RAW.replace("2", "{{ var('rate') }} + 1"), {"m": "UNKNOWN"}),
    ],
)
def test_compiled_sql_that_is_older_than_the_file_is_not_believed(raw, expected):
    base, head = ([staged(), model(text, COMPILED)] for text in (RAW, raw))
    assert outcomes(base, head) == expected
    assert "SQL of m is older than the edit" in reviewed(manifest(*base), manifest(*head)).notices[0]


def test_an_edit_that_compiles_to_the_same_sql_is_believed():
    base, head = (
        manifest(staged(), model(text, COMPILED)) for text in (RAW, RAW.replace("2", "{{ two() }}"))
    )
    review = reviewed(base, head)
    assert (review.verdict, review.notices) == ("SAFE", ())


def test_compiled_sql_that_was_edited_is_not_put_down_to_the_run():
    raw = f"{RAW} {{% if is_incremental() %}}where id > 1{{% endif %}}"
    old, new = (
        model(raw, f"{sql} ", config={"materialized": "incremental"})
        for sql in (COMPILED, COMPILED.replace("2", "3"))
    )
    assert outcomes([staged(), old], [staged(), new]) == {"m": "VALUES"}


@pytest.mark.parametrize("written", ["{}.{}.a", "{1}.a", '"{1}"."a"', '{}."{}".A'])
def test_a_model_is_matched_however_its_name_is_spelled(written):
    def project(database, schema, columns):
        place = {"database": database, "schema": schema, "relation_name": ""}
        reader = f"select\n n from {written.format(database, schema)}"
        return manifest(node("a", f"select {columns}", **place), node("b", reader, ["a"], **place))

    base = project("db", "s", "1 as id, 2 as n")
    assert reviewed(base, project("ci", "pr_1", "1 as id, 2 as n")).verdict == "SAFE"
    worst = reviewed(base, project("ci", "pr_1", "1 as id")).consequences[0]
    assert (worst.dataset, worst.outcome, worst.span.line) == ("db.s.b", "BREAKS", 2)


def test_a_name_that_both_sides_write_out_is_not_moved():
    def project(schema):
        place = {"schema": schema, "relation_name": ""}
        return manifest(
            node("a", "select 1 as n", **place), node("b", f"select n from dev.a, {schema}.a x", **place)
        )

    assert reviewed(project("s"), project("pr_1")).verdict == "SAFE"
    old, new = (
        manifest(node("a", "select 1 as n", schema=s), node("b", "select n from dev.a")) for s in ("s", "dev")
    )
    assert reviewed(old, new).verdict == "SAFE"


@pytest.mark.parametrize(
    ("checksums", "expected"), [("aa", {}), ("ab", {"m": "UNKNOWN"}), (("", ""), {"m": "UNKNOWN"})]
)
def test_a_model_without_any_code_is_the_same_only_by_its_checksum(checksums, expected):
    old, new = (node("m", checksum={"name": "sha256", "checksum": text}) for text in checksums)
    assert outcomes([old], [new]) == expected
