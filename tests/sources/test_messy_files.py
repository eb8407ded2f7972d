import gzip
import json
from datetime import date
from io import BytesIO

import openpyxl

from headwater.model.syncs.tables import ReadOptions
from headwater.writing.syncs.running import sync_file

WORKSPACE = """
datasets: [{name: orders, file: orders.csv, key: order_id}]
object_types:
  - name: Order
    primary_key: id
    properties: {id: text, buyer: text, total: number, due: date}
    projections:
      - {name: orders, dataset: orders, key_column: order_id, columns: {buyer: buyer, total: total, due: due}}
"""
CLEAN = "order_id,buyer,total,due\n007,Zoë,1234.5,2026-04-03\n8,Renée,0.25,2026-04-23\n"
EXPECTED = [
    {"id": "007", "buyer": "Zoë", "total": 1234.5, "due": "2026-04-03"},
    {"id": "8", "buyer": "Renée", "total": 0.25, "due": "2026-04-23"},
]
RECORDS = [
    {"Order ID": row["id"]} | {name: row[name] for name in ("buyer", "total", "due")} for row in EXPECTED
]
CONTINENTAL = (
    "Orders, April\r\n\r\nOrder ID;Buyer;Total;Due\r\n"
    "007;Zoë;1.234,50;03.04.2026\r\n;;;\r\n8;Renée;0,25;23.04.2026\r\n"
)


def workbook():
    book, saved = openpyxl.Workbook(), BytesIO()
    for row in (["Orders"], [], list(RECORDS[0])):
        book.active.append(row)
    for record in RECORDS:
        book.active.append(list((record | {"due": date.fromisoformat(record["due"])}).values()))
    book.save(saved)
    return saved.getvalue()


async def objects(hw):
    found = await hw.one('{ objectType(name: "Order") { objects { nodes { properties } } } }')
    return [order["properties"] for order in found["objects"]["nodes"]]


async def test_a_file_gives_the_same_objects_however_it_was_saved(hw):
    hw.write("orders.csv", CLEAN)
    await hw.apply(WORKSPACE)
    assert await objects(hw) == EXPECTED
    for name, content in {
        "bom.csv": CLEAN.replace("\n", "\r\n").encode("utf-8-sig"),
        "unicode.txt": CLEAN.replace(",", "\t").encode("utf-16"),
        "mac.csv": CLEAN.replace("\n", "\r").replace("order_id", " ORDER ID ").encode(),
        "continental.csv": CONTINENTAL.encode("cp1252"),
        "american.csv": CLEAN.replace("1234.5", '"1,234.50"')
        .replace("2026-04-03", "4/3/2026")
        .replace("2026-04-23", "4/23/2026")
        .encode(),
        "packed.csv.gz": gzip.compress(CLEAN.encode()),
        "page.json": json.dumps({"data": RECORDS}).encode("utf-16"),
        "lines.jsonl": "\r\n".join(map(json.dumps, RECORDS)).encode(),
        "book.xlsx": workbook(),
    }.items():
        await hw.sync("orders", [])
        (hw.folder / name).write_bytes(content)
        assert (await sync_file(hw.writer, "orders", None, hw.folder / name)).run.error is None
        assert await objects(hw) == EXPECTED, name


async def test_apply_takes_a_windows_workspace_and_names_the_setting_for_an_ambiguous_date(hw, headwater):
    def apply(text, code):
        (hw.folder / "headwater.yaml").write_bytes(text.replace("\n", "\r\n").encode("utf-16"))
        return headwater("apply", "headwater.yaml", code=code)

    ambiguous = CONTINENTAL.replace("03.04.2026", "03/04/2026").replace("23.04.2026", "05/04/2026")
    (hw.folder / "orders.csv").write_bytes(ambiguous.encode("cp1252"))
    assert "dates: day_first" in apply(WORKSPACE, 1).stderr
    apply(WORKSPACE.replace("key: order_id}", "key: order_id, read: {dates: day_first}}"), 0)
    assert await objects(hw) == [EXPECTED[0], EXPECTED[1] | {"due": "2026-04-05"}]


async def test_marks_for_no_value_leave_typed_properties_empty_and_text_as_it_is(hw):
    def with_read(read):
        return WORKSPACE.replace("key: order_id}", f"key: order_id, read: {read}}}")

    hw.write("orders.csv", "order_id,buyer,total,due\n1,N/A,#N/A,n/a\n2,-,-999,..\n\nSource: the shop\n")
    await hw.apply(WORKSPACE)
    assert [list(order.values()) for order in await objects(hw)] == [
        ["1", "N/A", None, None],
        ["2", "-", -999, None],
    ]
    found = await hw.one('{ dataset(name: "orders") { syncs { nodes { notices } } } }')
    assert "Line 5 of orders.csv and all below" in found["syncs"]["nodes"][0]["notices"][0]

    await hw.apply(with_read("{missing: -999}"))
    assert [order["total"] for order in await objects(hw)] == [None, None]
    hw.write("orders.csv", "order_id,buyer,total,due\n1,-,-,-\n")
    await hw.apply(with_read('{missing: ["-"]}'))
    assert await objects(hw) == [{"id": "1", "buyer": "-", "total": None, "due": None}]


def test_settings_that_are_not_set_leave_stored_digests_valid():
    released = ["format", "delimiter", "encoding", "header_line", "sheet", "records", "decimal", "dates"]
    assert list(ReadOptions().for_digest()) == released
    assert ReadOptions(footer_rows=0).for_digest()["footer_rows"] == 0
