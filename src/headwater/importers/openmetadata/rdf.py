"""Entity lineage as RDF. JSON-LD and Turtle are written from one tree, so they hold the same triples."""

import re
from collections import defaultdict
from urllib.parse import quote

from headwater.importers.openmetadata.encoding import reference, to_entity_lineage
from headwater.importers.openmetadata.names import uuid_of
from headwater.model.lineage.interchange import Extract
from headwater.model.records import Asset
from headwater.model.syncs.tables import Json

_PREFIXES = {
    "om": "https://open-metadata.org/schema/",
    "prov": "http://www.w3.org/ns/prov#",
    "xsd": "http://www.w3.org/2001/XMLSchema#",
}
# Every other key is the property of its name under `om`.
_PROPERTIES = {
    "fromEntity": "prov:used",
    "toEntity": "prov:wasGeneratedBy",
    "derivedFrom": "prov:wasDerivedFrom",
}
_TIMES = ("createdAt", "updatedAt")
_CLASSES = {
    "upstreamEdges": "Edge",
    "downstreamEdges": "Edge",
    "lineageDetails": "LineageDetails",
    "columnsLineage": "ColumnLineage",
}
_ESCAPED = re.compile('["\\\\\x00-\x1f\x7f\x85\u2028\u2029]')
_SHORT_ESCAPES = {'"': '\\"', "\\": "\\\\", "\n": "\\n"}


def to_json_ld(extract: Extract) -> Json:
    context = {
        "@vocab": _PREFIXES["om"],
        **_PREFIXES,
        **_PROPERTIES,
        **{key: {"@type": "xsd:long"} for key in _TIMES},
    }
    return {"@context": context, **_tree(extract)}


def to_turtle(extract: Extract) -> str:
    named: dict[str, Json] = {}

    def term(value: Json, key: str, depth: int) -> str:
        if isinstance(value, dict):
            if "@id" not in value:
                return f"[\n{properties(value, depth + 1)}\n{'    ' * depth}]"
            if len(value) > len(named.get(value["@id"], ())):
                named[value["@id"]] = value
            return f"<{value['@id']}>"
        if isinstance(value, bool):
            return str(value).lower()
        text = _ESCAPED.sub(lambda c: _SHORT_ESCAPES.get(c[0]) or f"\\u{ord(c[0]):04X}", str(value))
        return f'"{text}"^^xsd:long' if key in _TIMES else f'"{text}"'

    def properties(node: Json, depth: int) -> str:
        lines = [f"a om:{node['@type']}"]
        for key, value in node.items():
            if not key.startswith("@") and (values := value if isinstance(value, list) else [value]):
                objects = ", ".join(term(item, key, depth) for item in values)
                lines.append(f"{_PROPERTIES.get(key, f'om:{key}')} {objects}")
        return " ;\n".join("    " * depth + line for line in lines)

    tree = _tree(extract)
    blocks = [
        "\n".join(f"@prefix {prefix}: <{iri}> ." for prefix, iri in _PREFIXES.items()),
        f"<{tree['@id']}>\n{properties(tree, 1)} .",
    ]
    blocks += [f"<{iri}>\n{properties(node, 1)} ." for iri, node in list(named.items())]
    return "\n\n".join(blocks) + "\n"


def _iri(asset: Asset) -> str:
    """Return an asset's IRI. It is made from the name, so that exports of several installations can be merged."""
    return (
        f"urn:headwater:{asset.kind.lower()}:{quote(asset.namespace, safe='')}:{quote(asset.name, safe='')}"
    )


def _tree(extract: Extract) -> dict[str, Json]:
    sources: dict[int, list[Json]] = defaultdict(list)
    assets = list(extract.assets)
    for step in extract.steps:
        sources[step.target.id].append({"@id": _iri(step.source)})
        assets += [derivation.pipeline for derivation in step.derivations if derivation.pipeline]
    entities = {
        uuid_of(asset.id): {"@id": _iri(asset), "@type": "EntityReference", **reference(asset)}
        | ({"derivedFrom": sources[asset.id]} if asset.id in sources else {})
        for asset in assets
    }

    def typed(value: Json, key: str) -> Json:
        if isinstance(value, list):
            return [typed(item, key) for item in value]
        if not isinstance(value, dict):
            return value
        if key not in _CLASSES:
            return entities[value["id"]]
        return {"@type": _CLASSES[key]} | {inner: typed(item, inner) for inner, item in value.items()}

    fields = {key: typed(value, key) for key, value in to_entity_lineage(extract).items()}
    return {"@id": f"{_iri(extract.assets[0])}#lineage", "@type": "EntityLineage", **fields}
