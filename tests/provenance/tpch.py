"""The 22 TPC-H queries as derived tables, on generated data, in a warehouse and in Headwater."""

import json
import os
import shutil
import subprocess
import sys
from pathlib import Path

from headwater.writing.syncs.running import sync_file
from tests.provenance.oracle import Subject, Sum
from tests.provenance.trial import declare_keys, import_script, sync_as_csv

PRIMARY_KEYS = {
    "region": "r_regionkey",
    "nation": "n_nationkey",
    "supplier": "s_suppkey",
    "customer": "c_custkey",
    "part": "p_partkey",
    "partsupp": "ps_partkey, ps_suppkey",
    "orders": "o_orderkey",
    "lineitem": "l_orderkey, l_linenumber",
}

_PRICE, _QUANTITY = Sum(("lineitem.l_extendedprice",)), Sum(("lineitem.l_quantity",))
SUBJECTS = (
    Subject("tpch_q01", ("l_returnflag", "l_linestatus"), {"sum_charge": _PRICE}),
    Subject("tpch_q02", ("p_partkey", "s_name")),
    Subject("tpch_q03", ("l_orderkey",), {"revenue": _PRICE}),
    Subject("tpch_q04", ("o_orderpriority",)),
    Subject("tpch_q05", ("n_name",), {"revenue": _PRICE}),
    Subject("tpch_q06", (), {"revenue": _PRICE}),
    Subject("tpch_q07", ("supp_nation", "cust_nation", "l_year"), {"revenue": _PRICE}),
    Subject("tpch_q08", ("o_year",)),
    Subject("tpch_q09", ("nation", "o_year"), {"sum_profit": _PRICE}),
    Subject("tpch_q10", ("c_custkey",), {"revenue": _PRICE}),
    Subject("tpch_q11", ("ps_partkey",), {"value": Sum(("partsupp.ps_supplycost",))}),
    Subject("tpch_q12", ("l_shipmode",)),
    Subject("tpch_q13", ("c_count",)),
    Subject("tpch_q14"),
    Subject("tpch_q15", ("s_suppkey",), {"total_revenue": _PRICE}),
    Subject("tpch_q16", ("p_brand", "p_type", "p_size")),
    Subject("tpch_q17", (), {"avg_yearly": _PRICE}),
    Subject("tpch_q18", ("o_orderkey",), {"total_quantity": _QUANTITY}),
    Subject("tpch_q19", (), {"revenue": _PRICE}),
    Subject("tpch_q20", ("s_name",)),
    Subject("tpch_q21", ("s_name",)),
    Subject("tpch_q22", ("cntrycode",), {"totacctbal": Sum(("customer.c_acctbal",), context_decides=True)}),
)


def read_queries(path):
    """Return the column list of each table, and the SQL of each query, from the corpus's `sql/tpch.json`."""
    corpus = json.loads(path.read_text())
    # The corpus says `numeric` where the TPC-H generator writes two decimal places.
    definitions = {
        table: ", ".join(
            f"{name} {kind.replace('numeric', 'numeric(15, 2)')}" for name, kind in columns.items()
        )
        for table, columns in corpus["schema"].items()
    }
    return definitions, {case["id"]: case["sql"] for case in corpus["cases"]}


def generate(folder, scale):
    """Write each table to `folder` as a CSV file."""
    path = os.pathsep.join([str(Path(sys.executable).parent), os.environ.get("PATH", "")])
    program = shutil.which("tpchgen-cli", path=path)
    assert program, "tpchgen-cli is missing. Run: scripts/setup dev"
    subprocess.run(
        [program, "csv", "--quiet", f"--scale-factor={scale}", f"--output-dir={folder}"], check=True
    )


async def load(hw, warehouse, definitions, queries, folder):
    """Build the tables in `folder` and the queries' results in the warehouse, and sync them all."""
    script = [f"CREATE TABLE {table} ({columns});" for table, columns in definitions.items()]
    script += (f"CREATE TABLE {name} AS {sql};" for name, sql in queries.items())
    await import_script(hw, "\n".join(script), "tpch")
    await declare_keys(hw, SUBJECTS, "tpch")
    for table, columns in definitions.items():
        path = folder / f"{table}.csv"
        await warehouse.add_root(table, f"{columns}, PRIMARY KEY ({PRIMARY_KEYS[table]})", path)
        assert (await sync_file(hw.writer, table, "default", path)).run.error is None
    # Without it, queries 17 and 20 scan the whole table for each outer row.
    await warehouse.connection.execute(
        f"CREATE INDEX ON {warehouse.tables['lineitem'].copy} (l_partkey, l_suppkey)"
    )
    await warehouse.connection.execute("VACUUM ANALYZE")
    for name, sql in queries.items():
        await warehouse.add_table(name, sql)
        await sync_as_csv(hw, warehouse, name)
