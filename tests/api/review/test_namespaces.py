"""A review in the wrong namespace is not safe."""

REVIEW = """query($sql: String!, $in: String) {
  reviewSql(sql: $sql, origin: "new.sql", namespace: $in) { verdict notices } }"""
IMPORT = """mutation($sql: String!) {
  importSql(sql: $sql, origin: "shop.sql", namespace: "db") { problems { message } } }"""


async def test_a_change_to_a_table_that_only_another_namespace_has_could_not_be_told(hw):
    await hw.query(
        IMPORT, sql="CREATE TABLE sale (id int, note text); CREATE VIEW notes AS SELECT note FROM sale"
    )
    dropping = "ALTER TABLE sale DROP COLUMN note"

    forgotten = await hw.one(REVIEW, sql=dropping)

    assert forgotten["verdict"] == "UNKNOWN"
    assert "Some are in 'db': name that namespace." in forgotten["notices"][-1]
    assert (await hw.one(REVIEW, sql=dropping, **{"in": "db"}))["verdict"] == "BREAKS"
    assert (await hw.one(REVIEW, sql="CREATE TABLE sale (id int)"))["verdict"] == "SAFE"
