import pytest

from headwater.model.lineage.sql import Script
from headwater.writing.lineage.sql import import_sql
from tests.api.lineage.test_blind_spots import impact

SCRIPTS = [
    Script(
        "1.sql",
        """CREATE TABLE log (w int); CREATE FUNCTION note() RETURNS trigger LANGUAGE plpgsql
        AS $$ BEGIN INSERT INTO log (w) VALUES (new.kg); RETURN new; END $$""",
    ),
    Script(
        "2.sql",
        """CREATE TABLE bin (id int, kg int);
        CREATE TRIGGER watch AFTER INSERT ON bin FOR EACH ROW EXECUTE FUNCTION note()""",
    ),
]


@pytest.mark.parametrize("imports", [[[0, 1]], [[1, 0]], [[0], [1]], [[1], [0]], [[0, 1], [0]]])
async def test_a_trigger_function_reads_the_table_of_a_trigger_in_another_script(hw, imports):
    for together in imports:
        await import_sql(hw.writer, [SCRIPTS[index] for index in together], "default")
    answer = await impact(hw, "bin", "kg")
    assert (answer["affected"]["log"], answer["complete"]) == ("VALUES", True)
    assert "log" not in (await impact(hw, "bin", "id"))["affected"]
