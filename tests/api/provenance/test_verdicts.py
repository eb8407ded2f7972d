"""Whether the replay gives the stored value, and what is said where it does not."""

from headwater.writing.erasure.erasing import erase_object
from headwater.writing.syncs.pruning import prune
from tests.api.provenance.shop import listed

TOTALS = "CREATE TABLE totals AS SELECT customer AS id, sum(amount) AS total FROM orders GROUP BY 1"
BEST = "CREATE TABLE best AS SELECT max(total) AS top, count(*) AS buyers FROM totals WHERE id < 3"


async def test_a_table_that_its_sql_did_not_build_differs_and_shows_both_values(shop):
    await shop.run(TOTALS)
    await shop.hw.sync("totals", [{"id": 1, "total": 31.5}, {"id": 2, "total": 7}, {"id": 9, "total": 1}])
    answer = await shop.ask("totals", {"id": 1}, "total")
    assert (answer["replay"], answer["stored"], answer["recomputed"]) == ("DIFFERS", 31.5, 30.5)
    assert answer["reason"].startswith(
        "totals version 1 has total = 31.5 where id = 1, but its SQL gives 30.5."
    )
    assert (listed(answer), answer["complete"]) == ("11 12 13", False)
    assert (await shop.ask("totals", {"id": 2}, "total"))["replay"] == "VERIFIED"
    invented = await shop.ask("totals", {"id": 9}, "total")
    assert (invented["replay"], invented["recomputed"], invented["inputs"]) == ("DIFFERS", None, [])
    assert "has a row with id = 9 that its SQL does not give" in invented["reason"]


async def test_a_difference_further_upstream_is_found_on_the_way_to_the_roots(shop):
    await shop.run(TOTALS)
    await shop.database.execute("UPDATE totals SET total = 99 WHERE id = 2")
    await shop.sync("totals")
    await shop.run(BEST, "best")
    near, far = [await shop.ask("best", {}, "top", roots) for roots in (False, True)]
    assert (near["replay"], listed(near)) == ("VERIFIED", "1 2")
    assert (far["replay"], far["stored"], far["recomputed"]) == ("DIFFERS", 99, 99)
    assert "totals version 1 has total = 99 where id = 2, but its SQL gives 7" in far["reason"]


async def test_a_row_without_a_key_is_found_by_its_other_cells(shop):
    await shop.run("CREATE TABLE doubled AS SELECT state, day, id * 2 AS twice FROM orders")
    await shop.database.execute("UPDATE doubled SET twice = 5 WHERE twice = 24")
    await shop.sync("doubled")
    answer = await shop.ask("doubled", {"twice": 5}, "twice")
    assert (answer["replay"], answer["recomputed"], listed(answer)) == ("DIFFERS", 24, "12")


async def test_equal_rows_cannot_be_told_apart_and_the_answer_says_so(shop):
    await shop.run("CREATE TABLE states AS SELECT state FROM orders WHERE customer = 1", "states")
    found = await shop.hw.one(
        """{ dataset(name: "states") { version { rows { nodes {
          inputRows { replay reason inputs { rows { totalCount } } } } } } } }"""
    )
    paid, _, void = (row["inputRows"] for row in found["version"]["rows"]["nodes"])
    assert (paid["replay"], paid["inputs"]) == ("VERIFIED", [{"rows": {"totalCount": 2}}])
    assert "several equal rows" in paid["reason"]
    assert (void["reason"], void["inputs"]) == (None, [{"rows": {"totalCount": 1}}])


async def test_large_numbers_that_differ_in_their_last_digit_differ(shop):
    await shop.run(
        "CREATE TABLE big AS SELECT id, id + 90000000000 AS whole, amount + 9000000000 AS exact FROM orders"
    )
    await shop.hw.sync("big", [{"id": 11, "whole": "90000000012", "exact": "9000000010.51"}])
    assert [(await shop.ask("big", {"id": 11}, name))["replay"] for name in ("whole", "exact")] == [
        "DIFFERS"
    ] * 2


async def test_a_column_rounds_to_its_declared_scale_and_no_further(shop):
    await shop.run(
        """CREATE TABLE thirds (id integer, rounded numeric(9, 2), plain numeric);
        INSERT INTO thirds SELECT id, amount / 3, amount / 3 FROM orders""",
    )
    await shop.hw.sync("thirds", [{"id": 12, "rounded": "6.67", "plain": "6.67"}])
    verdicts = [(await shop.ask("thirds", {"id": 12}, name))["replay"] for name in ("rounded", "plain")]
    assert verdicts == ["VERIFIED", "DIFFERS"]


async def test_what_ties_or_an_open_order_decide_is_not_called_different(shop):
    await shop.run(
        """CREATE TABLE any_one AS SELECT id FROM orders WHERE state = 'paid' ORDER BY state LIMIT 1;
        CREATE TABLE ranked AS SELECT id, row_number() OVER (ORDER BY state) AS place FROM orders;
        CREATE TABLE joined AS SELECT customer AS id, string_agg(state, ',') AS states FROM orders GROUP BY 1"""
    )
    await shop.hw.sync("any_one", [{"id": 16}])
    await shop.hw.sync("ranked", [{"id": 11, "place": 2}])
    await shop.hw.sync("joined", [{"id": 1, "states": "void,paid,paid"}])
    last = await shop.ask("any_one", {}, "id")
    assert (last["replay"], listed(last)) == ("VERIFIED", "16")
    for name, column, why in (("ranked", "place", "tie in its order"), ("joined", "states", "in any order")):
        answer = await shop.ask(name, {}, column)
        assert answer["replay"] == "UNAVAILABLE" and why in answer["reason"]


async def test_rows_are_those_of_the_versions_and_the_sql_that_made_the_value(shop):
    await shop.run(TOTALS, "totals")
    await shop.database.execute("DELETE FROM orders WHERE id = 11; DROP TABLE totals")
    await shop.sync("orders")
    assert listed(await shop.ask("totals", {"id": 1}, "total")) == "11 12 13"
    await shop.hw.import_sql(TOTALS.replace("GROUP", "WHERE state = 'paid' GROUP"), origin="totals")
    assert listed(await shop.ask("totals", {"id": 1}, "total")) == "11 12 13"
    await shop.run(TOTALS.replace("GROUP", "WHERE state = 'paid' GROUP"), "totals")
    answer = await shop.ask("totals", {"id": 1}, "total")
    assert (answer["replay"], listed(answer), answer["inputs"][0]["version"]) == (
        "VERIFIED",
        "12",
        {"number": 2},
    )
    found = await shop.hw.one(
        """{ dataset(name: "totals") { inputRows(key: {id: 1}) {
          inputs { rows { nodes { index line sync { version { number } } } } } } } }"""
    )
    # Order 12 is stored under version 1, and has its own place in version 2.
    assert found["inputRows"]["inputs"][0]["rows"]["nodes"] == [
        {"index": 0, "line": 1, "sync": {"version": {"number": 2}}}
    ]


async def test_each_appended_row_is_replayed_on_the_inputs_of_its_own_sync(shop):
    await shop.run(
        "CREATE TABLE log (id integer, total numeric); INSERT INTO log SELECT count(*), sum(amount) FROM orders"
    )
    await shop.sync("log")
    await shop.database.execute("DELETE FROM orders WHERE id > 12; INSERT INTO log VALUES (2, 30.5)")
    await shop.sync("orders")
    await shop.hw.sync("log", [{"id": 2, "total": 30.5}], "APPEND")
    await shop.run("CREATE TABLE whole AS SELECT sum(total) AS total FROM log", "whole")
    answer = await shop.ask("whole", {}, "total")
    counts = {rows["version"]["number"]: rows["rows"]["totalCount"] for rows in answer["inputs"]}
    assert (answer["replay"], counts) == ("VERIFIED", {1: 6, 2: 2})
    await shop.database.execute("INSERT INTO log VALUES (7, 1)")
    await shop.sync("log")
    older = await shop.ask("log", {"id": 6}, "total")
    assert older["replay"] == "UNAVAILABLE" and "an earlier run may have written" in older["reason"]


async def test_temporary_tables_and_several_inserts_are_added_up(shop):
    await shop.run(
        """CREATE TABLE moves (id integer, amount numeric, note text);
        CREATE TEMPORARY TABLE paid AS SELECT * FROM orders WHERE state = 'paid';
        INSERT INTO moves SELECT customer, sum(amount) FROM paid GROUP BY 1;
        INSERT INTO moves (amount, id, note) SELECT -sum(cents) / 100, order_id, 'refund' FROM refunds GROUP BY 2""",
        "moves",
    )
    first, second = [await shop.ask("moves", {"id": key}, "amount") for key in (1, 11)]
    assert (first["replay"], listed(first)) == ("VERIFIED", "11 12 -refunds")
    assert (second["recomputed"], listed(second), await shop.selected(second)) == (
        -1.51,
        *["21 22 -orders"] * 2,
    )


async def test_an_update_is_not_replayed(shop):
    await shop.run(
        f"{TOTALS}; UPDATE totals SET total = total + boss FROM customers c WHERE c.id = totals.id", "totals"
    )
    answer = await shop.ask("totals", {"id": 2}, "total")
    assert (answer["replay"], answer["inputs"]) == ("UNAVAILABLE", [])
    assert answer["reason"] == "The SQL of totals changes rows with UPDATE, and only queries are replayed."


async def test_a_pruned_input_is_named_and_its_select_still_given(shop):
    await shop.run(TOTALS, "totals")
    await shop.ask("totals", {"id": 1}, "total")
    await shop.hw.sync("orders", [{"id": 1, "customer": 1, "amount": 1}])
    assert [pruned async for pruned in prune(shop.hw.writer, "orders", keep_versions=1, keep_days=0)]
    answer = await shop.ask("totals", {"id": 1}, "total")
    assert (
        answer["replay"] == "UNAVAILABLE"
        and "version 1 of orders, whose rows were pruned" in answer["reason"]
    )
    assert (listed(answer), await shop.selected(answer)) == ("", "11 12 13")


async def test_an_erased_row_is_gone_from_loaded_inputs_and_is_no_proof_of_a_wrong_table(shop):
    await shop.hw.apply(
        """object_types: [{name: Order, primary_key: id, properties: {id: integer},
          projections: [{name: orders, dataset: orders, key_column: id}]}]"""
    )
    await shop.run(TOTALS, "totals")
    assert listed(await shop.ask("totals", {"id": 1}, "total")) == "11 12 13"
    await erase_object(shop.hw.writer, "Order", "12")
    answer = await shop.ask("totals", {"id": 1}, "total")
    assert (answer["replay"], answer["recomputed"], listed(answer)) == ("UNAVAILABLE", 10.5, "11 13")
    assert "were erased" in answer["reason"]


async def test_a_dataset_that_something_unknown_writes_is_no_root(shop):
    await shop.run(TOTALS, "totals")
    assert (await shop.ask("totals", {"id": 1}, "total"))["complete"]
    await shop.hw.import_sql("INSERT INTO orders SELECT * FROM web_orders", origin="later")
    answer = await shop.ask("totals", {"id": 1}, "total")
    assert (answer["replay"], answer["complete"], listed(answer)) == ("UNAVAILABLE", False, "11 12 13")
    assert "web_orders" in answer["reason"]


async def test_a_view_is_computed_from_the_latest_rows_with_nothing_to_compare(shop):
    await shop.run(TOTALS.replace("TABLE", "VIEW"))
    answer = await shop.ask("totals", {"id": "1"}, "total")
    assert (answer["replay"], answer["stored"], answer["recomputed"]) == ("UNAVAILABLE", None, 30.5)
    assert listed(answer) == await shop.selected(answer) == "11 12 13"
    assert "gives no row with this key" in (await shop.ask("totals", {"id": 8}, "total"))["reason"]


async def test_a_key_that_numbers_rows_which_tie_does_not_lead_to_another_row(shop):
    await shop.hw.apply("datasets: [{name: numbered, key: n}]")
    await shop.run(
        "CREATE TABLE numbered AS SELECT row_number() OVER (ORDER BY state) AS n, state, day FROM orders"
    )
    await shop.hw.sync("numbered", [{"n": 1, "state": "paid", "day": "2026-01-04"}])
    answer = await shop.ask("numbered", {"n": 1}, "state")
    assert (answer["replay"], listed(answer), await shop.selected(answer)) == ("VERIFIED", "14", "14")


async def test_one_of_several_equal_rows_is_asked_about_by_all_its_cells(shop):
    await shop.run("CREATE TABLE states AS SELECT state FROM orders WHERE customer = 1", "states")
    assert listed(await shop.ask("states", {"state": "paid"})) == "11 12"


async def test_a_trigger_that_notes_the_time_leaves_a_source_a_source(shop):
    await shop.run(
        """CREATE FUNCTION touch() RETURNS trigger LANGUAGE plpgsql AS $$ BEGIN NEW.day = now(); RETURN NEW; END $$;
        CREATE TRIGGER touch BEFORE UPDATE ON orders FOR EACH ROW EXECUTE FUNCTION touch()"""
    )
    await shop.run(TOTALS, "totals")
    answer = await shop.ask("totals", {"id": 1}, "total")
    assert (answer["replay"], answer["complete"]) == ("VERIFIED", True)


async def test_a_users_own_aggregate_is_followed_by_the_selects(shop):
    await shop.run(
        """CREATE AGGREGATE glue(text) (sfunc = textcat, stype = text);
        CREATE TABLE glued AS SELECT customer AS id, shop.glue(state) AS states FROM orders GROUP BY 1""",
        "glued",
    )
    answer = await shop.ask("glued", {"id": 1}, "states")
    assert "uses shop.glue(), of which no equal in DuckDB is known" in answer["reason"]
    assert await shop.selected(answer) == listed(await shop.ask("glued", {"id": 1}, "id")) == "11 12 13"


async def test_a_whole_row_has_the_rows_of_the_columns_that_can_be_replayed(shop):
    await shop.run(TOTALS.replace(" FROM", ", now() AS loaded FROM"), "totals")
    answer = await shop.ask("totals", {"id": 1})
    assert (answer["replay"], answer["complete"], answer["recomputed"]) == (
        "UNAVAILABLE",
        False,
        {"id": 1, "total": 30.5},
    )
    assert (
        "CURRENT_TIMESTAMP" in answer["reason"]
        and listed(answer) == await shop.selected(answer) == "11 12 13"
    )


async def test_a_renamed_column_is_known_by_its_place(shop):
    await shop.run(f"{TOTALS}; ALTER TABLE totals RENAME total TO spent", "totals")
    assert (await shop.ask("totals", {"id": 1}, "spent"))["replay"] == "VERIFIED"


async def test_an_input_without_rows_still_has_its_columns(shop):
    await shop.run("CREATE TABLE none AS SELECT id, cents FROM refunds WHERE false", "none")
    await shop.run(
        "CREATE TABLE result AS SELECT id, cents FROM customers LEFT JOIN none USING (id)", "result"
    )
    answer = await shop.ask("result", {"id": 1}, "cents")
    assert (answer["replay"], listed(answer)) == ("VERIFIED", "(1) -none")


async def test_a_number_in_a_key_need_not_have_the_stored_zeros(shop):
    await shop.run(TOTALS)
    await shop.hw.sync("totals", [{"id": 1, "total": "30.50"}, {"id": 2, "total": 7.0}])
    assert [listed(await shop.ask("totals", {"total": total})) for total in (30.5, 7.0)] == ["11 12 13", "14"]


async def test_a_time_that_is_inserted_into_a_date_is_compared_as_a_date(shop):
    await shop.run(
        "CREATE TABLE due (id int, day date); INSERT INTO due SELECT id, day + interval '36 hours' FROM orders",
        "due",
    )
    assert (await shop.ask("due", {"id": 11}, "day"))["replay"] == "VERIFIED"


async def test_a_row_whose_number_is_in_doubt_still_has_its_inputs(shop):
    await shop.run("CREATE TABLE tied AS SELECT row_number() OVER (ORDER BY city) AS n, city FROM customers")
    await shop.hw.sync("tied", [{"n": 9, "city": "Lyon"}])
    await shop.hw.import_sql("CREATE TABLE copied AS SELECT n, city FROM tied")
    await shop.hw.sync("copied", [{"n": 9, "city": "Lyon"}])
    answer = await shop.ask("copied", {})
    assert (answer["replay"], listed(answer)) == ("UNAVAILABLE", "4 (1 2)")
