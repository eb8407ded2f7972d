"""A generated project in dbt's usual style: staging models, layers of joins, and marts."""

import hashlib
import json
import random
import re
from pathlib import Path

SOURCE_COLUMNS = {
    "id": "bigint",
    "account": "bigint",
    "state": "text",
    "created": "timestamp",
    "cents": "bigint",
    "units": "integer",
    "channel": "text",
    "region": "text",
    "note": "text",
    "deleted": "boolean",
}
STAGING = """with source as (
    select * from {{{source}}}
),
renamed as (
    select
        id,
        account as account_id,
        lower(state) as status,
        cast(created as date) as created_on,
        round(cents / 100.0, 2) as amount,
        coalesce(units, 0) as quantity,
        nullif(trim(channel), '') as channel,
        note,
        upper(region) as region
    from source
    where not deleted and id > 0
)
select * from renamed"""
JOINED = """with main as (
    select * from {{{main}}}
),
other as (
    select account_id, sum({measure}) as total, max(created_on) as last_on
    from {{{other}}}
    where status <> 'cancelled'
    group by 1
),
joined as (
    select
        main.id,
        main.account_id,
        main.status,
        main.created_on,
        round(main.amount * {number} / 1000.0, 2) as amount,
        main.quantity,
        main.channel,
        main.note,
        main.region,
        coalesce(other.total, 0) as total_{number},
        case when other.last_on >= main.created_on then 'active' else 'lapsed' end as phase_{number}
    from main
    left join other on other.account_id = main.account_id
    where main.id > 0
)
select * from joined"""
WIDENED = """with main as (
    select * from {{{main}}}
),
other as (
    select * from {{{other}}}
)
select
    main.*,
    other.{measure} as other_{number},
    row_number() over (partition by main.account_id order by main.created_on, main.id) as nth_{number}
from main
inner join other on other.id = main.id"""
MART = """with main as (
    select * from {{{main}}}
),
other as (
    select * from {{{other}}}
),
monthly as (
    select
        date_trunc('month', main.created_on) as month,
        main.{dimension},
        count(*) as records,
        count(distinct main.account_id) as accounts,
        round(sum(main.amount), 2) as amount,
        sum(case when other.status = 'done' then other.{measure} else 0 end) as done
    from main
    left join other on other.id = main.id
    where main.id > 0
    group by 1, 2
)
select *, sum(amount) over (partition by {dimension} order by month) as amount_to_date
from monthly"""
CHANGES = {
    "expression": lambda sql: sql.replace(", 2) as amount", ", 3) as amount"),
    "dropped column": lambda sql: re.sub(r" +((main\.)?note|count\(\*\) as records),\n", "", sql),
    "filter": lambda sql: sql.replace("id > 0", "id > 100"),
}


def generate(count):
    """The SQL of each model, with `{name}` for each input. A quarter are staging models, and three tenths marts."""
    chance = random.Random(1)
    models = {f"stg_{n}": STAGING.format(source=f"raw_{n}") for n in range(count // 4)}
    below = list(models)
    layers = [("int", count * 15 // 100)] * 3
    for prefix, size in [*layers, ("mart", count - len(models) - sum(size for _, size in layers))]:
        earlier, layer = list(models), []
        for number in range(len(models), len(models) + size):
            template = MART if prefix == "mart" else chance.choice([JOINED, JOINED, WIDENED])
            layer.append(f"{prefix}_{number}")
            models[layer[-1]] = template.format(
                number=number,
                main=chance.choice(below),
                # Like a table of customers, one staging model is joined everywhere.
                other="stg_0" if chance.random() < 0.1 else chance.choice(earlier),
                measure=chance.choice(["amount", "quantity"]),
                dimension=chance.choice(["channel", "region", "status", "note"]),
            )
        below = layer
    return models


def inputs(sql):
    return re.findall(r"\{(\w+)\}", sql)


def downstream(models, name):
    reached = {name}
    for other, sql in models.items():
        if reached.intersection(inputs(sql)):
            reached.add(other)
    return reached - {name}


def _sources(models):
    return [name for sql in models.values() for name in inputs(sql) if name not in models]


def write_folder(folder: Path, models) -> Path:
    folder.mkdir(parents=True)
    columns = ", ".join(map(" ".join, SOURCE_COLUMNS.items()))
    (folder / "sources.sql").write_text("".join(f"create table {s} ({columns});\n" for s in _sources(models)))
    for name, sql in models.items():
        (folder / f"{name}.sql").write_text(f"create view {name} as\n{re.sub('[{}]', '', sql)};\n")
    return folder


def write_manifest(folder: Path, models) -> Path:
    """With the catalog beside it. They hold what Headwater reads, and no macros or tests."""
    ids = {name: f"model.shop.{name}" for name in models} | {
        s: f"source.shop.raw.{s}" for s in _sources(models)
    }

    def node(name, kind):
        place = {"database": "db", "schema": "dw", "relation_name": f'"db"."dw"."{name}"'}
        return {"unique_id": ids[name], "resource_type": kind, "name": name, "package_name": "shop", **place}

    def model(name, sql):
        raw = re.sub(
            r"\{(\w+)\}", r"{{ source('raw', '\1') }}" if "{raw_" in sql else r"{{ ref('\1') }}", sql
        )
        return node(name, "model") | {
            "original_file_path": f"models/{name}.sql",
            "fqn": ["shop", name],
            "config": {"materialized": "view"},
            "checksum": {"name": "sha256", "checksum": hashlib.sha256(raw.encode()).hexdigest()},
            "raw_code": raw,
            "compiled_code": re.sub(r"\{(\w+)\}", r'"db"."dw"."\1"', sql),
            "depends_on": {"nodes": [ids[other] for other in inputs(sql)]},
        }

    manifest = {
        "metadata": {"adapter_type": "postgres", "project_name": "shop"},
        "nodes": {ids[name]: model(name, sql) for name, sql in models.items()},
        "sources": {ids[name]: node(name, "source") | {"source_name": "raw"} for name in _sources(models)},
    }
    columns = {name: {"index": n, "type": type_} for n, (name, type_) in enumerate(SOURCE_COLUMNS.items())}
    catalog = {
        "metadata": {},
        "nodes": {},
        "sources": {key: {"columns": columns} for key in manifest["sources"]},
    }
    folder.mkdir(parents=True)
    (folder / "catalog.json").write_text(json.dumps(catalog))
    (folder / "manifest.json").write_text(json.dumps(manifest))
    return folder / "manifest.json"
