"""Nothing hidden from a viewer reaches it through the entities of `/federation`."""

import json

from graphql import is_required_argument

from tests.api.access.canaries import FORBIDDEN, SECRET, Company, canaries_in, spelled
from tests.api.access.crawling import SCHEMA, Crawler
from tests.api.federation.asking import a_dataset, an_object, entities_request, with_subgraph_types

# Each with the viewers who see it. `$S.before` is the old name of a dataset that the analyst sees.
REFERENCES = [
    (an_object("Customer", "c1"), {"analyst", "support", "link"}),
    (an_object("Customer", "$O_c2"), {"analyst", "support"}),
    (an_object("Patient", "$S_patient"), set()),
    (an_object("$S_Agent", "$S_007"), set()),
    (a_dataset("$G.customers"), {"analyst"}),
    (a_dataset("$G.after"), {"analyst"}),
    (a_dataset("$S.before"), set()),
    (a_dataset("$S.middle"), set()),
    (a_dataset("$S.abroad", "$S_space"), set()),
]


def every_field(company):
    """A selection for each entity, of all its fields that take no required argument."""
    crawler = Crawler(list(company.ids.values()), seed=0)
    for entity, more in (("Object", "type"), ("Dataset", "")):
        calls = [
            crawler.call(name, field, 0)
            for name, field in SCHEMA.type_map[entity].fields.items()
            if not any(map(is_required_argument, field.args.values()))
        ]
        yield with_subgraph_types(f"... on {entity} {{ {more} {' '.join(calls)} }}")


async def test_hidden_entities_are_null_like_missing_ones_and_seen_ones_give_nothing_away(hw, connect):
    company = await Company().build(hw, await connect(send_webhooks=False))
    references = json.loads(spelled(json.dumps([reference for reference, _ in REFERENCES])))

    async def ask(viewer, selection):
        request = entities_request(selection, references)
        body = {"query": request.query, "variables": request.variables}
        return (await company.client.post("/federation", json=body, headers=company.headers(viewer))).json()

    assert all((await ask("owner", "__typename"))["data"]["_entities"])
    for viewer in FORBIDDEN:
        seen = [{"__typename": asked["__typename"]} if viewer in who else None for asked, who in REFERENCES]
        assert await ask(viewer, "__typename") == {"data": {"_entities": seen}}

    for selection in every_field(company):
        everything = await ask("owner", selection)
        assert "errors" not in everything, everything["errors"]
        assert canaries_in(json.dumps(everything), [SECRET])
        for viewer, words in FORBIDDEN.items():
            response = await ask(viewer, selection)
            assert "errors" not in response, response["errors"]
            assert canaries_in(json.dumps(response), words) == []
