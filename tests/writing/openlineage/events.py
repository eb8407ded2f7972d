"""Events in few words, and what they leave in the graph."""

import uuid
from datetime import UTC, datetime, timedelta

from headwater.model.errors import HeadwaterError
from headwater.writing.openlineage.receiving import Receiver, checked_event

NAMESPACE = "pg://farm"


def at(minute):
    return (datetime(2025, 3, 1, 9, tzinfo=UTC) + timedelta(minutes=minute)).isoformat()


def dataset(name, columns="", namespace=NAMESPACE, **facets):
    """`columns` are separated by spaces."""
    if columns:
        facets["schema"] = {"fields": [{"name": column, "type": "int"} for column in columns.split()]}
    return {"namespace": namespace, "name": name, "facets": facets}


def field(source, *subtypes, namespace=NAMESPACE):
    name, _, column = source.rpartition(".")
    transformations = [{"type": "DIRECT", "subtype": subtype} for subtype in subtypes]
    return {"namespace": namespace, "name": name, "field": column, "transformations": transformations}


def copies(namespace=NAMESPACE, **sources):
    """A `columnLineage` facet, from column="dataset.column"."""
    return {
        "fields": {
            to: {"inputFields": [field(s, "IDENTITY", namespace=namespace)]} for to, s in sources.items()
        }
    }


def job_event(job, minute, inputs=(), outputs=(), **facets):
    sides = (
        [dataset(given) if isinstance(given, str) else given for given in side] for side in (inputs, outputs)
    )
    return {
        "eventTime": at(minute),
        "producer": "https://example.com/scheduler",
        "job": {"namespace": "jobs", "name": job, "facets": facets},
        **dict(zip(("inputs", "outputs"), sides, strict=True)),
    }


def run_id(run):
    return str(uuid.uuid5(uuid.NAMESPACE_OID, run))


def event(kind, run, minute, inputs=(), outputs=(), run_facets=None, **facets):
    """`run` is "job#number"."""
    body = job_event(run.partition("#")[0], minute, inputs, outputs, **facets)
    return body | {"eventType": kind, "run": {"runId": run_id(run), "facets": run_facets or {}}}


def dataset_event(minute, described):
    return {"eventTime": at(minute), "producer": "https://example.com/catalog", "dataset": described}


def symlinks(*names, namespace=NAMESPACE):
    return {"identifiers": [{"namespace": namespace, "name": name, "type": "TABLE"} for name in names]}


def renamed_from(name):
    return {"lifecycleStateChange": "RENAME", "previousIdentifier": {"namespace": NAMESPACE, "name": name}}


DROP = {"lifecycleStateChange": "DROP"}
STREAMING = {"processingType": "STREAMING"}


async def outcomes(hw, *events):
    """Of one batch."""
    receiver, viewer = Receiver(hw.writer.database, hw.writer.settings), hw.writer.viewer
    return await receiver.receive([checked_event(body, viewer) for body in events], viewer)


async def send(hw, *events, together=False):
    for batch in [events] if together else [[body] for body in events]:
        for outcome in await outcomes(hw, *batch):
            if isinstance(outcome, HeadwaterError):
                raise outcome


async def rows(hw, statement):
    async with hw.writer.database.transaction() as tx:
        return [tuple(record) for record in await tx.fetch(statement)]


async def forget_all(hw):
    """Far quicker than a new database."""
    tables = "indirect_read run_dataset version run column_edge edge derivation sighting asset_column asset"
    async with hw.writer.database.transaction() as tx:
        await tx.execute(
            "; ".join(
                f"DELETE FROM {table}"
                for table in [*tables.split(), "lineage_event", "content", "separated_name"]
            )
        )


async def ask(hw, name, selection):
    return await hw.one(f"query($name: String!) {{ dataset(name: $name) {{ {selection} }} }}", name=name)


def _as_of(minute):
    return "" if minute is None else f'(asOf: "{at(minute)}")'


async def parents(hw, name, minute=None):
    found = await ask(hw, name, f"upstream{_as_of(minute)} {{ nodes {{ name }} }}")
    return sorted(parent["name"] for parent in found["upstream"]["nodes"])


async def columns(hw, name, minute=None):
    return [
        column["name"] for column in (await ask(hw, name, f"columns{_as_of(minute)} {{ name }}"))["columns"]
    ]


async def origins(hw, column, minute=None):
    name, _, column = column.rpartition(".")
    found = await ask(
        hw,
        name,
        f'column(name: "{column}") {{ origins{_as_of(minute)} {{ columns {{ name dataset {{ name }} }} }} }}',
    )
    return [
        f"{origin['dataset']['name']}.{origin['name']}" for origin in found["column"]["origins"]["columns"]
    ]


async def versions(hw, name):
    """Oldest first, each as its run's id and its inputs."""
    selection = "number producer { ... on PipelineRun { externalId } } inputs { number dataset { name } }"
    found = (await ask(hw, name, f"versions {{ nodes {{ {selection} }} }}"))["versions"]["nodes"][::-1]
    assert [version["number"] for version in found] == list(range(1, len(found) + 1))
    return [
        (
            (version["producer"] or {}).get("externalId"),
            sorted(f"{read['dataset']['name']}@{read['number']}" for read in version["inputs"]),
        )
        for version in found
    ]
