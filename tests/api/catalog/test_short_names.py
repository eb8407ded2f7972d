"""`findDataset` finds a dataset by the end of its name."""

import pytest

FIND = "query($name: String!, $in: String) { findDataset(name: $name, namespace: $in) { name } }"
TABLES = (
    "shop.marts.Orders",
    "shop.raw.payments",
    "shop.marts.payments",
    "shop.raw.back_orders",
    "raw.payments",
)


@pytest.fixture
async def shop(hw):
    await hw.import_sql("".join(f"CREATE TABLE {quoted(name)} (id int);" for name in TABLES))
    return hw


def quoted(name):
    return ".".join(f'"{part}"' for part in name.split("."))


async def test_the_only_dataset_that_ends_in_whole_parts_is_found(shop):
    expected = {
        "orders": "shop.marts.Orders",
        "MARTS.payments": "shop.marts.payments",
        "raw.payments": "raw.payments",
        "rders": None,
        "ts.orders": None,
        "": None,
        "or\0ders": None,
    }
    for name, full in expected.items():
        assert await shop.one(FIND, name=name) == (full and {"name": full}), name
    assert await shop.one(FIND, name="orders", **{"in": "elsewhere"}) is None


async def test_several_matches_are_listed_and_none_is_chosen(shop):
    (error,) = (await shop.response(FIND, name="payments"))["errors"]
    assert error["message"] == (
        "'payments' may mean 3 datasets: raw.payments, shop.marts.payments and shop.raw.payments. "
        "Name the one that you mean."
    )


async def test_a_hidden_dataset_is_no_match(shop):
    await shop.apply("groups: [{name: marts, members: [ada], view: {datasets: ['shop.marts.p*']}}]")
    ada = await shop.as_member("ada")
    assert await ada.one(FIND, name="payments") == {"name": "shop.marts.payments"}
    assert await ada.one(FIND, name="orders") is None


async def test_many_names_take_as_many_statements_as_one(shop):
    fields = [
        f'f{n}: findDataset(name: "{name}") {{ name }}'
        for n, name in enumerate(["orders", "back_orders", "x"])
    ]
    assert await shop.statements(f"{{ {' '.join(fields)} }}") == await shop.statements(f"{{ {fields[0]} }}")
