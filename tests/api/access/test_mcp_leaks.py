"""Nothing hidden from a viewer reaches it through a tool of `/mcp`. A new tool or argument fails until it is listed."""

import json
import re

import pytest

from headwater.agents.toolbox import TOOLS
from headwater.model.errors import UNEXPECTED
from tests.agents.clients import over_http, text_of
from tests.api.access.canaries import FORBIDDEN, SECRET, canaries_in, spelled
from tests.api.access.test_leaks import company  # noqa: F401

pytestmark = [pytest.mark.asyncio(loop_scope="module"), pytest.mark.xdist_group("mcp_leaks")]

ABSENT = SECRET[:-1] + "x"
NAME = r"zqx\w*(?:\.\w+)?"
ASSETS = [
    {"name": "$G.customers", "column": "name", "kind": "dataset"},
    {"name": "$G.joined", "limit": 200},
    {"name": "Customer"},
    {"name": "middle"},
    {"name": "$S.abroad", "namespace": "$S_space"},
]
OBJECTS = [
    {"type": "Customer", "key": "c1", "limit": 200},
    *({"type": "Customer", "key": "c1", "property": name} for name in ("plan", "mail", "nope")),
    {"type": "Patient", "key": "$S_patient"},
    {"type": "$S_Agent", "key": "$S_007"},
]
CALLS = {
    "search": [{"limit": 200}, {"text": "middle", "kind": "dataset"}, {"text": "$S"}, {"text": "c1"}],
    "describe": [{"name": "$G.remarked"}, {"name": "$G.customers", "filter": "$S"}, *ASSETS],
    "impact": [
        {"name": "$G.source", "column": "name", "rename_to": "other", "filter": "zqx"},
        {"name": "$S.middle", "column": "$S_name", "new_type": "date"},
        *ASSETS,
    ],
    "origins": [{"name": "$G.stamped.stamp"}, {"name": "Customer", "column": "plan"}, *ASSETS],
    "trust": [
        *ASSETS,
        {"name": "Customer", "column": "mail", "key": "c1"},
        {"name": "Customer", "column": "plan", "key": "c1"},
    ],
    "explain": [*OBJECTS, {"type": "Customer", "key": "c1", "at": "2020-01-01"}],
    "history": [*OBJECTS, {"type": "Customer", "key": "c1", "after": "nonsense"}],
    "review": [
        {"sql": "ALTER TABLE $G.plain DROP COLUMN name", "dialect": "postgres", "limit": 200},
        {"sql": "ALTER TABLE $S.middle DROP COLUMN $S_name"},
        {"sql": "DROP TABLE middle", "namespace": "default", "filter": "report"},
        {"sql": "SELECT 1 AS name", "dataset": "$G.remarked"},
        {"sql": "other", "before": "$S_literal", "script": "models.sql"},
    ],
}


async def answer(client, tool, template, secret=SECRET):
    arguments = json.loads(spelled(json.dumps(template).replace("$S", secret)))
    text = text_of(await client.call_tool(tool, arguments))
    assert UNEXPECTED not in text, (tool, arguments)
    return text


def client_of(company, viewer):  # noqa: F811
    return over_http(company.client.base_url, company.headers(viewer))


def unsaid(template, text):
    """An answer may repeat a name that the caller itself said, but no longer one."""
    said = set(re.findall(NAME, spelled(str(template))))
    return re.sub(NAME, lambda found: "" if found[0] in said else found[0], text)


async def test_every_argument_of_every_tool_is_tried():
    tried = {tool: {name for arguments in calls for name in arguments} for tool, calls in CALLS.items()}
    assert tried == {name: set(tool.input_schema()["properties"]) for name, tool in TOOLS.items()}


async def test_the_first_call_of_every_tool_shows_the_owner_a_canary(company):  # noqa: F811
    async with client_of(company, "owner") as client:
        for tool, (first, *_) in CALLS.items():
            assert canaries_in(unsaid(first, await answer(client, tool, first)), [SECRET]), tool


@pytest.mark.parametrize("viewer", FORBIDDEN)
async def test_no_tool_gives_away_anything_hidden_or_that_a_hidden_name_exists(company, viewer):  # noqa: F811
    async with client_of(company, viewer) as client:
        for tool, calls in CALLS.items():
            # The others see no dataset, so that most calls about assets give them the same error.
            fewer = [calls[0], *(call for call in calls[1:] if {"Customer", "c1"} & {*call.values()})]
            for template in calls if viewer == "analyst" else fewer:
                text = await answer(client, tool, template)
                assert canaries_in(unsaid(template, text), FORBIDDEN[viewer]) == [], (tool, template)
                if "$S" in str(template):
                    assert text.replace(SECRET, ABSENT) == await answer(client, tool, template, ABSENT)
