"""`headwater import database --objects`."""

import asyncio

import pytest

from headwater.importers.database.importing import import_lineage
from headwater.importers.database.objects import check_tables, define_objects, sync_table
from headwater.importers.database.reading import read_database
from headwater.model.errors import HeadwaterError
from tests.mariadb import new_mariadb
from tests.sources.databases import DatabaseFile
from tests.sources.steps import sync

pytestmark = pytest.mark.xdist_group("mariadb")


async def make_objects(hw, url, **options):
    read = await asyncio.to_thread(read_database, url)
    database, *_ = await import_lineage(hw.writer, read, drop_missing=True)
    made = await define_objects(hw.writer, database, await check_tables(url, database), **options)
    for table in made.tables:
        synced = await sync_table(hw.writer, url, table)
        assert synced.run.status == "COMMITTED", synced.run.error
    return made


async def object_of(hw, object_type, key):
    found = await hw.one(
        """query($type: String!, $key: String!) { object(type: $type, key: $key) {
          properties links { nodes { linkType { name } target { key } } } } }""",
        type=object_type,
        key=key,
    )
    links = {link["linkType"]["name"]: link["target"]["key"] for link in found["links"]["nodes"]}
    return found["properties"], links


async def test_keyed_tables_become_linked_objects_and_the_others_problems(hw, mariadb, monkeypatch):
    name = mariadb.name
    mariadb.execute(f"""CREATE TABLE field (id int PRIMARY KEY);
        CREATE TABLE `fruit tree` (id int PRIMARY KEY, field_id int REFERENCES field (id), height decimal(4, 2),
            planted datetime, felled date, tag bigint unsigned, extra json);
        CREATE TABLE log (line text); CREATE TABLE wage (id int PRIMARY KEY, amount int);
        INSERT INTO field VALUES (3);
        INSERT INTO `fruit tree` VALUES (7, 3, 1.25, '2020-01-02 03:04', '0000-00-00', 18446744073709551615, '[1]');
        REVOKE ALL ON {name}.* FROM {name}; GRANT SELECT ON field TO {name}; GRANT SELECT ON log TO {name};
        GRANT SELECT ON `fruit tree` TO {name}; GRANT INSERT, SELECT (id) ON wage TO {name}""")
    made = await make_objects(hw, mariadb.url)
    assert {problem.file: problem.message for problem in made.problems} == {
        f"{name}.log": "It has no primary key, so it gets no object type.",
        f"{name}.wage": "It gets no object type. Grant the user SELECT on it.",
    }
    assert await object_of(hw, "fruit tree", "7") == (
        {"id": 7, "field_id": 3, "height": 1.25, "planted": "2020-01-02T03:04:00Z", "felled": "0000-00-00"}
        | {"tag": "18446744073709551615", "extra": [1]},
        {"field": "3"},
    )

    monkeypatch.setenv(f"MYSQL_URL_127_0_0_1_{mariadb.port}_{name.upper()}", mariadb.url)
    assert (await sync(hw, f"{name}.fruit tree"))["unchanged"]


async def test_importing_another_database_of_the_server_keeps_the_first_and_links_to_it(hw, mariadb):
    other = new_mariadb(mariadb.port)
    mariadb.execute("CREATE TABLE tree (id int PRIMARY KEY); INSERT INTO tree VALUES (1)")
    other.execute(f"""CREATE TABLE tree (id int PRIMARY KEY, parent_id int REFERENCES {mariadb.name}.tree (id));
        INSERT INTO tree VALUES (2, 1)""")
    await make_objects(hw, mariadb.url)
    await make_objects(hw, other.url)
    again = (await make_objects(hw, mariadb.url)).defined
    assert (again.added, again.changed, again.dropped) == ([], [], [])
    assert await object_of(hw, f"{other.name}.tree", "2") == ({"id": 2, "parent_id": 1}, {"parent": "1"})


async def test_sqlite_columns_with_stray_values_become_text_and_dropping_needs_consent(hw, tmp_path):
    farm = DatabaseFile("sqlite", tmp_path / "farm.db")
    farm.execute("""CREATE TABLE tree (id integer PRIMARY KEY, age int, height real, planted date, seen datetime);
        INSERT INTO tree VALUES (1, 5, 1.5, '03/04/2020', '2020-01-02 03:04:05'), (2, 'old', 2, NULL, NULL);
        CREATE TABLE shed (id integer PRIMARY KEY); INSERT INTO shed VALUES (1)""")
    await make_objects(hw, farm.url)
    properties, _ = await object_of(hw, "tree", "1")
    assert properties == {"id": 1, "age": "5", "height": 1.5} | {
        "planted": "03/04/2020",
        "seen": "2020-01-02T03:04:05Z",
    }

    farm.execute("DROP TABLE shed")
    with pytest.raises(HeadwaterError, match="--allow-drop"):
        await make_objects(hw, farm.url)
    assert ("object_types", "default", "shed") in (
        await make_objects(hw, farm.url, allow_drop=True)
    ).defined.dropped
