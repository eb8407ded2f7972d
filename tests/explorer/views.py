"""Each view of the explorer, and the way to it on the tests' site."""

import re

from tests.explorer.site import now

_VALUE = "/object?type=Customer&key=1001"

VIEWS = {
    "home": "/",
    "schema": "/assets?kind=DATASET&namespace=default&schema=raw",
    "search": "/search?text=order",
    "overview": ("marts.orders", "overview"),
    "graph": ("marts.customers", "graph"),
    "card": ("marts.customers", "graph?select={marts.customers}"),
    "edge": ("marts.orders", "graph?select={staging.payments}.{marts.orders}"),
    "past": ("marts.customers", "graph?at={now}"),
    "hub": ("hub.events", "graph?select={hub.events}"),
    "fields": ("marts.customers", "fields?field=lifetime_value"),
    "trace": ("marts.customers", "trace?field=lifetime_value"),
    "impact": ("raw.payments", "impact?field=amount_cents&change=DROP"),
    "blind-impact": ("blind.source", "impact?field=id"),
    "versions": ("marts.customers", "versions?version=3"),
    "type": ("Customer", "overview", "OBJECT_TYPE"),
    "objects": ("Customer", "objects?where=city:eq:Ghent&sort=name", "OBJECT_TYPE"),
    "diagram": ("Customer", "diagram?objects=1", "OBJECT_TYPE"),
    "value": f"{_VALUE}&property=lifetime_value",
    "history": f"{_VALUE}&view=history",
    "sql": "/sql#sql=select+name,+nowhere+from+raw.teams",
    "script": "/sql?origin=demo/models.sql",
    "refused": ("Machine", "objects?where=shots:gt:many", "OBJECT_TYPE"),
    "no-object": "/object?type=Customer&key=0",
}

_LONG_AGO = "at=2001-01-01T00:00:00Z"

EMPTY_VIEWS = {
    "no-page": "/no/such/page",
    "no-asset": "/assets/0/graph",
    "no-match": "/search?text=qqqzzz",
    "no-schema": "/assets?schema=qqqzzz",
    "no-script": "/sql?origin=qqqzzz",
    "empty-overview": ("marts.orders", f"overview?{_LONG_AGO}"),
    "empty-graph": ("blind.source", "graph"),
    "empty-fields": ("marts.orders", f"fields?{_LONG_AGO}"),
    "empty-trace": ("marts.orders", "trace"),
    "empty-impact": ("spoke.zlast", "impact"),
    "empty-versions": ("spoke.zlast", "versions"),
    "empty-objects": ("Customer", "objects?where=city:eq:qqqzzz", "OBJECT_TYPE"),
    "empty-object": f"{_VALUE}&{_LONG_AGO}",
    "empty-sql": "/sql",
}
"""Further pages with nothing to show. Only scripts/screenshots.py opens these."""


def open_view(visit, view):
    """A name in braces stands for the id of that dataset."""
    if isinstance(way := (VIEWS | EMPTY_VIEWS)[view], str):
        visit.open(way)
    else:
        name, tab, *kind = way
        tab = re.sub(r"{(.+?)}", lambda part: now() if part[1] == "now" else visit.site.id_of(part[1]), tab)
        visit.asset(name, tab, *kind)
    visit.settle()
