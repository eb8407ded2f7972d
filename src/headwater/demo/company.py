"""The sample company's source rows. Seeded, so every demo is the same."""

from dataclasses import dataclass, field
from datetime import UTC, datetime, timedelta
from itertools import product
from random import Random

OPENED = datetime(2026, 6, 1, 7, tzinfo=UTC)
LAST_DAY = 120

_CITIES = ("Leeds", "Ghent", "Malmö", "Porto", "Graz", "Lyon", "Kraków", "Utrecht")
_FIRST_WORDS = ("Blue", "Copper", "Early", "Harbour", "Little", "North", "Paper", "Quiet", "Third", "Velvet")
_LAST_WORDS = ("Kettle", "Lantern", "Sparrow", "Window", "Garden", "Corner")
_TEAMS = (
    ("north", "North desk", "Nordics"),
    ("west", "West desk", "Benelux"),
    ("south", "South desk", "Iberia"),
)
_COFFEES = (
    ("House Espresso", "Brazil"),
    ("Morning Filter", "Colombia"),
    ("Highland Washed", "Ethiopia"),
    ("Red Honey", "Costa Rica"),
    ("Peaberry", "Kenya"),
    ("Dark Harbour", "Indonesia"),
    ("Evening Decaf", "Peru"),
    ("Volcano Lot", "Guatemala"),
)
_PLANS = (("starter", 4900), ("barista", 9900), ("flagship", 19900))
_SUBJECTS = ("Late delivery", "Grinder setting", "Invoice question", "Steam wand leaks", "Wrong roast sent")

_COLUMNS = {
    "teams": "id text, name text, region text",
    "accounts": "account_id integer, company text, contact_email text, city text, team_id text, is_test boolean, "
    "modified_at timestamptz, website text",
    "products": "sku text, title text, origin_country text, price_cents integer, cost_cents integer",
    "subscriptions": "account_id integer, plan text, monthly_cents integer",
    "machines": "serial text, account_id integer, model text, installed_on date",
    "orders": "id integer, account_id integer, placed_at timestamptz, status text",
    "order_lines": "order_id integer, sku text, bags integer",
    "payments": "id integer, order_id integer, method text, amount_cents integer, state text",
    "tickets": "id integer, account_id integer, subject text, priority text, closed_at timestamptz",
    "readings": "serial text, read_at timestamptz, boiler_celsius numeric, shots integer",
}


@dataclass(slots=True)
class Table:
    columns: list[str]
    """Each column's name and SQL type, such as `id text`."""
    rows: list[tuple[object, ...]] = field(default_factory=list)


def source_tables(day: int) -> dict[str, Table]:
    """The source tables as they are after `day` days of trade. Later days only add to earlier ones."""
    random = Random(7)
    tables = {name: Table(columns.split(", ")) for name, columns in _COLUMNS.items()}
    tables["teams"].rows += _TEAMS
    prices = {}
    for number, (title, country) in enumerate(_COFFEES, 1):
        prices[f"BEAN-{number:03}"] = price = random.randrange(1400, 3200, 50)
        cost = round(price * random.uniform(0.45, 0.7))
        tables["products"].rows.append((f"BEAN-{number:03}", title, country, price, cost))
    customers = _open_accounts(tables, random)
    for today in range(day):
        _trade(tables, random, OPENED + timedelta(days=today), customers, prices)
    if day < LAST_DAY:
        # The CRM gains its last column late, so that a version has a schema change.
        accounts = tables["accounts"]
        tables["accounts"] = Table(accounts.columns[:-1], [row[:-1] for row in accounts.rows])
    return {f"raw.{name}": table for name, table in tables.items()}


def _open_accounts(tables: dict[str, Table], random: Random) -> list[int]:
    names = [f"{first} {last}" for first, last in product(_FIRST_WORDS, _LAST_WORDS)]
    random.shuffle(names)
    customers = []
    for account_id, name in enumerate(names, 1001):
        domain, is_test = f"{name.replace(' ', '')}.example", account_id % 29 == 0
        city, team = random.choice(_CITIES), random.choice(_TEAMS)[0]
        modified = OPENED - timedelta(hours=random.randrange(2000))
        tables["accounts"].rows.append(
            (account_id, name, f"Hello@{domain}", city, team, is_test, modified, domain)
        )
        if is_test:
            continue
        customers.append(account_id)
        if account_id < 1005 or random.random() < 0.5:
            tables["subscriptions"].rows.append((account_id, *random.choice(_PLANS)))
            model = random.choice(("Alder One", "Alder Duo", "Alder Trio"))
            tables["machines"].rows.append((f"M-{account_id - 1000:04}", account_id, model, modified.date()))
    return customers


def _trade(
    tables: dict[str, Table], random: Random, morning: datetime, customers: list[int], prices: dict[str, int]
) -> None:
    """Add one day's orders, payments, tickets and machine readings."""
    for customer in random.sample(customers, random.randint(2, 7)):
        order_id = 5001 + len(tables["orders"].rows)
        status = random.choices(("delivered", "returned", "cancelled"), (90, 4, 6))[0]
        tables["orders"].rows.append(
            (order_id, customer, morning + timedelta(minutes=random.randrange(600)), status)
        )
        lines = [
            (order_id, sku, random.randint(2, 12))
            for sku in random.sample(list(prices), random.randint(1, 3))
        ]
        tables["order_lines"].rows += lines
        if status != "cancelled":
            total = sum(prices[sku] * bags for _, sku, bags in lines)
            method, state = (
                random.choice(("card", "transfer")),
                "refunded" if status == "returned" else "settled",
            )
            tables["payments"].rows.append(
                (90001 + len(tables["payments"].rows), order_id, method, total, state)
            )
    if random.random() < 0.7:
        closed = morning + timedelta(hours=random.randint(2, 9)) if random.random() < 0.7 else None
        about = random.choice(customers), random.choice(_SUBJECTS), random.choice(("low", "normal", "urgent"))
        tables["tickets"].rows.append((301 + len(tables["tickets"].rows), *about, closed))
    if morning.weekday() == 0:
        for serial, *_ in tables["machines"].rows:
            boiler = f"{random.gauss(93, 1.2):.1f}"
            tables["readings"].rows.append((serial, morning, boiler, random.randint(300, 1500)))
