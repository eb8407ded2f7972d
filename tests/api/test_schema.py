import graphql

from headwater.api.schema import print_schema
from scripts.check_schema import breaking_changes


def test_every_type_field_and_argument_has_a_description():
    described = {}
    for name, named in graphql.build_schema(print_schema()).type_map.items():
        described[name] = named.description
        for field_name, field in getattr(named, "fields", {}).items() if name[:2] != "__" else ():
            described[f"{name}.{field_name}"] = field.description
            for argument_name, argument in getattr(field, "args", {}).items():
                described[f"{name}.{field_name}({argument_name})"] = argument.description
    assert "Query.object(key)" in described
    assert [name for name, description in described.items() if not description] == []


def test_removing_or_tightening_is_a_breaking_change_and_adding_is_not():
    released = "type Query { a(x: Int): Int! b: Int }"
    assert breaking_changes(released, "type Query { a(x: Int, y: Int): Int! b: Int! c: Int }") == []
    assert len(breaking_changes(released, "type Query { a(x: Int!): Int }")) == 3
