"""SQL that was imported before the tables that it reads or writes."""

IMPACT = """query($table: String!, $column: String!) { dataset(name: $table) { column(name: $column) {
  impact { complete affected { nodes { asset { name } columns { name } } } } } } }"""
PAGES = "CREATE VIEW d.pages AS SELECT page FROM `d.hits_*`"


async def impact(hw, table, column):
    found = (await hw.one(IMPACT, table=table, column=column))["column"]["impact"]
    nodes = found["affected"]["nodes"]
    return found["complete"], {node["asset"]["name"]: [c["name"] for c in node["columns"]] for node in nodes}


async def test_a_wildcard_reads_the_tables_of_earlier_and_later_imports(hw):
    await hw.import_sql("CREATE TABLE d.hits_1 (id INT64, page STRING)", "first", "bigquery")
    await hw.import_sql(PAGES, "view", "bigquery")
    await hw.import_sql("CREATE TABLE d.hits_2 (id INT64, page STRING)", "second", "bigquery")
    for table in ("d.hits_1", "d.hits_2"):
        assert await impact(hw, table, "page") == (True, {"d.pages": ["page"]})
        assert await impact(hw, table, "id") == (True, {})


async def test_a_wildcard_that_nothing_fitted_finds_its_first_table(hw):
    await hw.import_sql(PAGES, "view", "bigquery")
    await hw.import_sql("CREATE TABLE p.d.hits_1 (page STRING)", "first", "bigquery")
    assert await impact(hw, "p.d.hits_1", "page") == (True, {"d.pages": ["page"]})


async def test_a_table_that_a_wildcard_has_not_met_is_not_safe(hw):
    await hw.import_sql(f"CREATE TABLE d.hits_1 (page STRING); {PAGES}", "view", "bigquery")
    loads = "INSERT d.hits_2 (page) SELECT page FROM d.raw; INSERT e.hits_2 (page) SELECT page FROM d.raw"
    await hw.import_sql(loads, "loads", "bigquery")
    assert await impact(hw, "d.hits_2", "page") == (False, {})
    assert await impact(hw, "e.hits_2", "page") == (True, {})


async def test_guessed_columns_give_way_to_a_tables_own(hw):
    await hw.import_sql("INSERT INTO harvest SELECT id, kg * 2 AS doubled FROM crate", "load")
    complete, affected = await impact(hw, "crate", "kg")
    assert (complete, "doubled" in affected["harvest"]) == (False, True)
    await hw.import_sql("CREATE TABLE harvest (id int, weight int)", "table")
    assert await impact(hw, "crate", "kg") == (True, {"harvest": ["weight"]})
    stored = await hw.one('{ dataset(name: "harvest") { columns { name } } }')
    assert [column["name"] for column in stored["columns"]] == ["id", "weight"]
