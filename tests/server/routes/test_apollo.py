import json
from datetime import UTC, datetime

from graphql import get_named_type

from headwater.api.apollo import cache_options
from headwater.api.schema import build_schema, print_schema
from headwater.writing.access.tokens import create_token
from tests.server.routes.guides import code_blocks, examples


async def test_the_guides_apollo_client_works_with_its_normalising_cache(orchard, headwater, serve, node):
    await orchard.import_sql("CREATE VIEW changing AS SELECT id, name FROM farm.plots")
    before = datetime.now(UTC).isoformat()
    await orchard.import_sql("CREATE VIEW changing AS SELECT id, height FROM farm.trees")
    token = await create_token(orchard.writer, "dashboard", admin=True)
    orchard.write("apollo-cache.mjs", headwater("schema", "--apollo-cache").stdout)
    orchard.write("apollo.json", json.dumps(cache_options()))
    orchard.write("guide.mjs", *code_blocks("how-to/apollo.md", "js"))
    report = await node(
        "--test-reporter=tap", "apollo.mjs", HEADWATER_URL=await serve(), TOKEN=token.secret, BEFORE=before
    )
    assert "# pass 18\n" in report


def test_nothing_that_holds_a_value_or_a_source_is_merged():
    types, policies = build_schema()._schema.type_map, cache_options()["typePolicies"]
    merged = [name for name, policy in policies.items() if policy["merge"]]
    held = {
        (name, field_name)
        for name in merged
        for field_name, field in types[name].fields.items()
        if get_named_type(field.type).name
        in ("JSON", "LineageSource", "PropertyExplanation", "ObjectLineage")
    }
    assert "Impact" in merged and not held
    assert policies["PropertyExplanation"]["fields"]["origins"] == {"merge": False}


async def test_code_generator_types_every_example(node, tmp_path):
    (tmp_path / "schema.graphql").write_text(print_schema(), "utf-8")
    (tmp_path / "codegen.yml").write_text(*code_blocks("how-to/apollo.md", "yaml"))
    (tmp_path / "src").mkdir()
    for name, document in examples().items():
        (tmp_path / "src" / f"{name}.graphql").write_text(document, "utf-8")
    package = tmp_path / "node_modules" / "@graphql-codegen" / "cli"
    await node(package / json.loads((package / "package.json").read_text())["bin"]["graphql-codegen"])
    generated = (tmp_path / "src" / "gql" / "graphql.ts").read_text("utf-8")
    assert [name for name in examples() if f"export const {name}Document" not in generated] == []
