import json

from headwater.demo.build import build_demo
from tests.server.routes.guides import examples

# A part of each answer that the demo's workspace and SQL call for.
SHOWS = {
    "Headline": {"name": "Team", "objectCount": 3},
    "Freshness": "reports.weekly_revenue",
    "Failures": {"asset": {"name": "Revenue"}},
    "Growth": {"schemaChanges": []},
    "PersonalData": {"dataset": {"name": "marts.customers"}, "name": "email"},
    "SafeToChange": {"asset": {"kind": "DASHBOARD", "name": "Revenue"}, "effect": "ROWS"},
    "WhatIf": {"kind": "OBJECT_TYPE", "dataset": "Order", "outcome": "BREAKS", "columns": ["amount"]},
    "MadeOf": {"origins": {"columns": [{"dataset": {"name": "raw.payments"}, "name": "amount_cents"}]}},
    "Formula": {"target": {"dataset": {"name": "marts.customers"}, "name": "lifetime_value"}},
    "RowsBehind": "VERIFIED",
    "Drawing": "staging.order_lines",
    "Machines": {"key": "M-0001", "boiler": 97.4},
    "SearchBox": {"objectType": {"name": "Customer"}, "key": "1001"},
    "Largest": {"title": "Copper Sparrow"},
    "SomeRows": {"objectType": {"name": "Order"}},
    "Audit": {"requestedBy": {"type": "SERVICE", "name": "support-app"}, "action": {"action": "move"}},
    "Before": {"before": "Brussels", "after": "Bruges"},
    "AsItWas": {"dataset": {"name": "marts.customers"}, "number": 3},
    "AuditLog": {"objectType": {"name": "Order"}, "key": "5002", "exists": False},
    "Value": {"dataset": {"name": "marts.customers"}, "number": 3},
    "Impact": {"asset": {"kind": "DATASET", "name": "marts.orders"}, "depth": 2},
    "Graph": {"source": {"name": "marts.orders"}, "target": {"name": "marts.customers"}},
    "Sql": {"dataset": "marts.orders", "column": "amount", "flows": ["AGGREGATION"]},
    "Edit": {"value": "Ghent", "source": {"commit": {"requestedBy": {"name": "owner"}}}},
}


async def test_the_cookbooks_and_the_playgrounds_examples_answer_on_the_demo(hw):
    await build_demo(hw.writer, hw.folder, lambda *_: None)
    documents = examples()
    # The subscription runs in test_playground.py.
    assert documents.keys() == {*SHOWS, "Watch"}
    for name, part in SHOWS.items():
        members = json.dumps(part).removeprefix("{").removesuffix("}")
        assert members in json.dumps(await hw.query(documents[name])), name
