"""The commands `find` and `reindex`."""

import json


def test_find_searches_all_types_and_filters_and_sorts_one(orchard, headwater):
    assert headwater("find", "COX").stdout == "type  key  title\nTree  8    cox orange\n"
    tall = "find", "--type", "Tree", "--where", "height >= 2.5", "--order-by", "-height"
    lines = headwater(*tall, "--limit", "1").stdout.splitlines()
    assert [line.split()[:3] for line in lines] == [
        ["id", "variety", "height"],
        ["007", "braeburn", "3"],
        ["...", "and", "1"],
    ]
    report = json.loads(headwater("find", "--type", "Tree", "--where", "height=", "--format", "json").stdout)
    assert (report["totalCount"], [found["key"] for found in report["objects"]]) == (1, ["10"])
    table = headwater("find", "--type", "Tree", "--key", "9", "--format", "csv", "--as", "picker-app").stdout
    assert table.splitlines()[0].lstrip("\ufeff").replace('"', "") == "id,variety,height,grade,moisture"


def test_find_and_reindex_say_what_is_wrong(orchard, headwater):
    assert "--type" in headwater("find", "--where", "height>1", code=1).stderr
    assert "is not a condition" in headwater("find", "--type", "Tree", "--where", "height", code=1).stderr
    assert "Did you mean 'Tree'?" in headwater("find", "--type", "Tre", code=1).stderr
    marked = headwater("find", "--type", "Tree", "--where", "planter~north", "--as", "picker-app", code=1)
    assert "needs a clearance" in marked.stderr
    assert headwater("reindex", "Tree").stdout == "Tree: 3 objects, by id and variety. The index was right.\n"


def test_a_comparison_from_another_language_is_understood_or_refused(orchard, headwater):
    def found(condition):
        return headwater("find", "--type", "Tree", "--where", condition).stdout

    assert "cox orange" in found("variety<>braeburn") == found("variety!=braeburn")
    assert found("variety= ~cox") == "0 objects found.\n"
    for mistaken in ("=>", "=<", "=~", "~=", "!~", "===", "!=="):
        refused = headwater("find", "--type", "Tree", "--where", f"variety{mistaken}cox", code=1)
        assert f"'{mistaken}' is not a comparison" in refused.stderr


def test_csv_has_numbers_and_dates_without_the_apostrophe_of_text(headwater, tmp_path):
    (tmp_path / "sales.csv").write_text("id,amount,day,zip,serial\n1,-2.5,2026-04-03,007,9007199254740993\n")
    (tmp_path / "sales.yaml").write_text("""
datasets: [{name: sales, file: sales.csv}]
object_types:
  - name: Sale
    primary_key: id
    properties: {id: integer, amount: number, day: date, zip: text, serial: integer}
    projections:
      - {name: p, dataset: sales, key_column: id, columns: {amount: amount, day: day, zip: zip, serial: serial}}
""")
    headwater("apply", str(tmp_path / "sales.yaml"))
    row = headwater("find", "--type", "Sale", "--format", "csv").stdout.splitlines()[1]
    assert row == """1,-2.5,"2026-04-03","'007","'9007199254740993\""""
