from datetime import UTC, datetime

import pytest

from headwater.sources.files import origin_of, read_scripts
from headwater.writing.lineage.sql import import_sql
from tests.importers.lineage import columns, dataset_names, derivations, flows, neighbours, origins


async def import_folder(hw, dialect="postgres"):
    folder = hw.folder / "sql"
    return await import_sql(hw.writer, read_scripts(folder, dialect), "default", folders=[origin_of(folder)])


async def test_columns_that_only_filter_or_join_reach_the_whole_view_and_its_readers(hw):
    await hw.import_sql(
        """CREATE VIEW ripe AS SELECT t.kg FROM tree t JOIN plot p ON p.id = t.plot_id WHERE p.is_open;
        CREATE VIEW crop AS SELECT sum(kg) AS kg FROM ripe"""
    )
    assert await flows(hw, "ripe") == {
        "tree.kg -> kg IDENTITY",
        "tree.plot_id -> * JOIN",
        "plot.id -> * JOIN",
        "plot.is_open -> * FILTER",
    }
    assert await origins(hw, "crop", "kg") == ["tree.kg"]
    crop = await hw.one('{ dataset(name: "crop") { rowOrigins { columns { name } } } }')
    assert {column["name"] for column in crop["rowOrigins"]["columns"]} == {"id", "plot_id", "is_open"}


async def test_an_insert_s_column_list_is_matched_by_position(hw):
    await hw.import_sql("INSERT INTO crate (width, height) SELECT height, width FROM box")
    assert await flows(hw, "crate") == {"box.height -> width IDENTITY", "box.width -> height IDENTITY"}


async def test_each_script_sees_through_its_own_temporary_table(hw):
    for fruit, drink in (("apples", "cider"), ("pears", "perry")):
        hw.write(
            f"sql/{drink}.sql",
            f"""CREATE TEMP TABLE w AS SELECT kg FROM {fruit};
            INSERT INTO {drink}(kg) SELECT kg FROM w; DROP TABLE w""",
        )
    await import_folder(hw)
    assert await flows(hw, "cider") == {"apples.kg -> kg IDENTITY"}
    assert await flows(hw, "perry") == {"pears.kg -> kg IDENTITY"}
    assert await dataset_names(hw) == {"apples", "pears", "cider", "perry"}


async def test_edges_into_a_removed_column_end_and_its_readers_stay_visible(hw):
    await hw.import_sql("CREATE VIEW v AS SELECT kg, grade FROM t", "v")
    await hw.import_sql("CREATE VIEW best AS SELECT grade FROM v", "best")
    before = datetime.now(UTC).isoformat()

    await hw.import_sql("CREATE VIEW v AS SELECT kg FROM t", "v")

    assert await flows(hw, "v") == {"t.kg -> kg IDENTITY"}
    assert await flows(hw, "v", before) == {"t.kg -> kg IDENTITY", "t.grade -> grade IDENTITY"}
    best = await hw.one(
        '{ dataset(name: "best") { column(name: "grade") { upstream { nodes { source { name droppedAt } } } } } }'
    )
    (edge,) = best["column"]["upstream"]["nodes"]
    assert edge["source"]["name"] == "grade" and edge["source"]["droppedAt"]


async def test_postgres_keeps_a_quoted_column_apart_and_snowflake_does_not(hw):
    await hw.import_sql('CREATE TABLE t (kg int, "KG" int)', "t")
    await hw.import_sql('CREATE VIEW v AS SELECT KG AS a, "KG" AS b FROM t', "v")
    assert await flows(hw, "v") == {"t.kg -> a IDENTITY", "t.KG -> b IDENTITY"}

    await hw.import_sql("CREATE TABLE s (kg int)", "s", "snowflake")
    await hw.import_sql('CREATE VIEW w AS SELECT kg AS a, "KG" AS b FROM s', "w", "snowflake")
    assert await flows(hw, "W") == {"S.KG -> A IDENTITY", "S.KG -> B IDENTITY"}


async def test_a_folder_is_read_in_dependency_order_and_a_removed_file_is_retracted(hw):
    hw.write("sql/a.sql", "CREATE VIEW a AS SELECT * FROM b")
    hw.write("sql/b.sql", "CREATE VIEW b AS SELECT * FROM c")
    hw.write("sql/tables/c.SQL", "CREATE TABLE c (kg int)")
    assert (await import_folder(hw)).recorded.added == 2
    assert await origins(hw, "a", "kg") == ["c.kg"]

    (hw.folder / "sql/a.sql").unlink()
    again = (await import_folder(hw)).recorded

    assert (again.added, again.replaced, again.unchanged, again.retracted) == (0, 0, 1, 1)
    assert await neighbours(hw, "b", "downstream") == set()


@pytest.mark.parametrize("learned_by", ["import", "sync"])
async def test_views_over_a_star_are_analysed_again_when_the_columns_become_known(hw, learned_by):
    await hw.import_sql("CREATE VIEW outer_view AS SELECT * FROM inner_view", "outer")
    await hw.import_sql("CREATE VIEW inner_view AS SELECT * FROM t", "inner")
    assert not (await derivations(hw, "inner_view"))["t"]["columnsKnown"]

    for names in (["kg"], ["kg", "grade"]):
        if learned_by == "sync":
            await hw.sync("t", [dict.fromkeys(names, 1)])
        else:
            await hw.import_sql(f"CREATE TABLE t ({', '.join(f'{name} int' for name in names)})", "t")
        assert await flows(hw, "outer_view") == {f"inner_view.{name} -> {name} IDENTITY" for name in names}
        derivation = (await derivations(hw, "inner_view"))["t"]
        assert (derivation["columnsKnown"], derivation["problems"]) == (True, [])


async def test_routines_are_pipelines_and_calls_are_edges(hw):
    await hw.import_sql(
        "CREATE PROCEDURE press() LANGUAGE sql AS $$ INSERT INTO cider (l) SELECT kg * 0.6 FROM apples $$",
        "press",
    )
    await hw.import_sql(
        "CREATE PROCEDURE nightly() LANGUAGE plpgsql AS $$ BEGIN CALL press(); END $$", "night"
    )

    derivation = (await derivations(hw, "cider"))["apples"]
    assert (derivation["capture"], derivation["pipeline"]) == ("PIPELINE", {"name": "press"})
    assert await flows(hw, "cider") == {"apples.kg -> l TRANSFORMATION"}
    assert await neighbours(hw, "nightly", kind="PIPELINE") == {"press"}

    await hw.import_sql("DROP PROCEDURE press", "cleanup")
    assert await neighbours(hw, "cider") == set()


async def test_a_dropped_view_loses_its_inputs_and_keeps_its_readers(hw):
    await hw.import_sql("CREATE VIEW v AS SELECT kg FROM t; CREATE VIEW w AS SELECT kg FROM v", "views")
    await hw.import_sql("DROP VIEW v", "cleanup")

    assert await neighbours(hw, "t", "downstream") == set()
    (upstream,) = (await hw.one('{ dataset(name: "w") { upstream { nodes { droppedAt } } } }'))["upstream"][
        "nodes"
    ]
    assert upstream["droppedAt"]


async def test_analysing_a_script_again_does_not_bring_back_what_was_dropped_since(hw):
    await hw.import_sql("CREATE VIEW v AS SELECT * FROM t; CREATE VIEW w AS SELECT * FROM t", "views")
    await hw.import_sql("DROP VIEW v", "cleanup")
    await hw.sync("t", [{"kg": 1}])
    assert await dataset_names(hw) == {"t", "w"}
    assert await flows(hw, "w") == {"t.kg -> kg IDENTITY"}


async def test_analysing_a_script_again_does_not_undo_a_later_change_of_its_table(hw):
    await hw.import_sql("CREATE TABLE t (kg int); CREATE VIEW v AS SELECT * FROM t", "first")
    await hw.import_sql("ALTER TABLE t ADD grade text", "second")
    assert list(await columns(hw, "t")) == ["kg", "grade"]


async def test_a_folder_of_migrations_imported_again_changes_nothing(hw):
    hw.write("sql/1.sql", "CREATE TABLE t (kg int, old int); CREATE VIEW gone AS SELECT kg FROM t")
    hw.write("sql/2.sql", "ALTER TABLE t ADD grade text, DROP old; DROP VIEW gone")
    hw.write("sql/3.sql", "CREATE VIEW v AS SELECT * FROM t")
    await import_folder(hw)

    again = (await import_folder(hw)).recorded

    assert (again.added, again.replaced, again.retracted, again.reshaped) == (0, 0, 0, set())
    assert await dataset_names(hw) == {"t", "v"}
    assert list(await columns(hw, "v")) == ["kg", "grade"]


async def test_a_renamed_table_keeps_its_lineage_under_both_names(hw):
    hw.write("sql/1.sql", "CREATE TABLE picks AS SELECT kg FROM scale")
    hw.write("sql/2.sql", "ALTER TABLE picks RENAME TO harvest")
    hw.write("sql/3.sql", "CREATE VIEW crop AS SELECT * FROM harvest")
    for _ in range(2):
        await import_folder(hw)
        assert await origins(hw, "crop", "kg") == ["scale.kg"]
        assert await dataset_names(hw) == {"scale", "harvest", "crop"}
        assert await neighbours(hw, "picks") == {"scale"}


async def test_a_renamed_column_keeps_its_lineage(hw):
    await hw.import_sql("CREATE TABLE picks AS SELECT kg FROM scale", "first")
    await hw.import_sql("ALTER TABLE picks RENAME COLUMN kg TO weight", "second")
    await hw.sync("scale", [{"kg": 1}])
    assert list(await columns(hw, "picks")) == ["weight"]
    assert await origins(hw, "picks", "weight") == ["scale.kg"]


async def test_the_command_names_the_file_and_line_of_a_problem_and_keeps_the_rest(hw, headwater):
    hw.write(
        "sql/views.sql",
        "CREATE VIEW a AS SELECT kg FROM t;\n\nCREATE VIEW b AS\nSELECT kg +* 2 FROM t;\n"
        "CREATE VIEW c AS SELECT kg FROM a;",
    )
    done = headwater("import", "sql", "sql", "--origin", "farm")

    assert done.stderr.startswith("farm/views.sql:4: Cannot parse")
    assert "3 derivations added" in done.stdout
    derivation = (await derivations(hw, "b"))["t"]
    assert (derivation["columnsKnown"], derivation["problems"][0]["span"]) == (False, {"line": 4})
    assert await origins(hw, "c", "kg") == ["t.kg"]


async def test_the_last_migration_to_define_a_view_or_routine_wins(hw):
    for number, source in enumerate(("sugar", "honey")):
        hw.write(
            f"sql/{number}.sql",
            f"""CREATE OR REPLACE VIEW jam AS SELECT * FROM {source};
            CREATE OR REPLACE PROCEDURE fill() LANGUAGE sql AS $$ INSERT INTO jar (g) SELECT g FROM {source} $$""",
        )
    await import_folder(hw)
    await hw.sync("honey", [{"g": 1}])
    await hw.sync("sugar", [{"g": 1, "brand": "x"}])

    assert await neighbours(hw, "jam") == await neighbours(hw, "jar") == {"honey"}
    assert list(await columns(hw, "jam")) == ["g"]


async def test_a_name_that_a_later_migration_uses_again_is_another_table(hw):
    hw.write("sql/1.sql", "CREATE TABLE picks AS SELECT kg FROM scale")
    hw.write("sql/2.sql", "ALTER TABLE picks RENAME kg TO weight; ALTER TABLE picks RENAME TO old_picks")
    hw.write("sql/3.sql", "CREATE TABLE picks AS SELECT kg FROM new_scale")
    for _ in range(2):
        await import_folder(hw)
        assert await origins(hw, "old_picks", "weight") == ["scale.kg"]
        assert await origins(hw, "picks", "kg") == ["new_scale.kg"]


async def test_a_table_renamed_by_a_later_import_keeps_its_lineage(hw):
    await hw.import_sql("CREATE TABLE picks AS SELECT kg FROM scale", "first")
    await hw.import_sql("ALTER TABLE picks RENAME TO harvest", "second")
    assert await origins(hw, "harvest", "kg") == await origins(hw, "picks", "kg") == ["scale.kg"]
    assert await dataset_names(hw) == {"scale", "harvest"}
