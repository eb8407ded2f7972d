"""Print Headwater's column lineage beside that of other open parsers, on the corpus with known answers.

sqllineage and DataHub's parser pin their own SQLGlot, so they are installed apart, from the `parsers`
dependency group. Each parser gets the schema, runs in a process of its own, and is warmed up first.
"""

import argparse
import json
import logging
import os
import subprocess
import sys
import tempfile
import time
import tomllib
import venv
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
SUITES = ("tpch", "tpcds", "constructs")
sys.path.insert(0, str(ROOT))


def with_headwater(schema):
    from tests.analysis.scoring import answer, catalog_of

    catalog = catalog_of(schema)
    return lambda sql, dialect: answer(sql, dialect, catalog)


def outputs_only(found):
    """Put another parser's outputs in the shape of Headwater's answer. They give no kinds of flow."""
    outputs = [(name.lower(), inputs, inputs) for name, inputs in found]
    return outputs, set().union(*(inputs for _, _, inputs in outputs))


def column_name(table, column):
    return f"{table.rpartition('.')[2]}.{column}".lower().replace('"', "").replace("`", "")


def with_sqlglot(schema):
    from sqlglot import exp
    from sqlglot.lineage import lineage

    def leaves(root):
        ends = (node for node in root.walk() if isinstance(node.expression, exp.Table))
        return {column_name(node.expression.name, node.name.rpartition(".")[2]) for node in ends}

    def run(sql, dialect):
        roots = lineage(None, sql, schema=schema, dialect=dialect)
        return outputs_only((name, leaves(root)) for name, root in roots.items())

    return run


def with_sqllineage(schema):
    from sqllineage.config import SQLLineageConfig
    from sqllineage.core.metadata.dummy import DummyMetaDataProvider
    from sqllineage.runner import LineageRunner

    provider = DummyMetaDataProvider({f"main.{table}": list(columns) for table, columns in schema.items()})

    def run(sql, dialect):
        # It reports columns only for statements that write.
        if sql.lstrip().lower().startswith(("select", "with", "(")) and " into " not in sql.lower():
            sql = f"insert into result {sql}"
        found = {}
        with SQLLineageConfig(DEFAULT_SCHEMA="main"):
            for path in LineageRunner(sql, dialect=dialect, metadata_provider=provider).get_column_lineage():
                source = column_name(str(path[0].parent), path[0].raw_name)
                found.setdefault(path[-1].raw_name, set()).add(source)
        return outputs_only(found.items())

    return run


def with_datahub(schema):
    os.environ["DATAHUB_TELEMETRY_ENABLED"] = "false"
    from datahub.sql_parsing.schema_resolver import SchemaResolver
    from datahub.sql_parsing.sqlglot_lineage import sqlglot_lineage

    resolver = SchemaResolver(platform="postgres")
    for table, columns in schema.items():
        resolver.add_raw_schema_info(f"urn:li:dataset:(urn:li:dataPlatform:postgres,{table},PROD)", columns)

    def run(sql, dialect):
        result = sqlglot_lineage(sql, resolver, override_dialect=dialect)
        outputs, reads = outputs_only(
            (edge.downstream.column, {column_name(c.table.split(",")[1], c.column) for c in edge.upstreams})
            for edge in result.column_lineage or ()
        )
        keys = (column for join in result.joins or () for column in join.columns_involved)
        return outputs, reads | {column_name(c.table.split(",")[1], c.column) for c in keys}

    return run


PARSERS = {
    "Headwater": with_headwater,
    "SQLGlot lineage": with_sqlglot,
    "sqllineage": with_sqllineage,
    "DataHub": with_datahub,
}


def answer_all(parser, suites):
    logging.disable()
    results = {}
    for name, suite in suites.items():
        run = PARSERS[parser](suite["schema"])
        run("select 1 as warm", "postgres")
        answers, start = [], time.process_time()
        for case in suite["cases"]:
            try:
                answers.append(run(case["sql"], case.get("dialect", "postgres")))
            except Exception:
                answers.append(([], set()))
        results[name] = {"answers": answers, "seconds": time.process_time() - start}
    return results


def scores(results, suites):
    from tests.analysis.scoring import is_exact, pairs

    cases = {
        name: [
            (case, [(output, set(direct), set(inputs)) for output, direct, inputs in outputs], set(reads))
            for case, (outputs, reads) in zip(suite["cases"], results[name]["answers"], strict=True)
        ]
        for name, suite in suites.items()
    }
    tpc = cases["tpch"] + cases["tpcds"]
    found = sum(len(reads & set(case["reads"])) for case, _, reads in cases["tpcds"])
    right = sum(pairs(outputs) == set(case["want"]) for case, outputs, _ in cases["constructs"])
    return (
        f"{sum(is_exact(*case) for case in tpc)}/{len(tpc)}",
        f"{found / sum(len(case['reads']) for case, _, _ in cases['tpcds']):.0%}",
        f"{right}/{len(cases['constructs'])}",
    )


def other_python(folder):
    python = folder / ("Scripts/python.exe" if sys.platform == "win32" else "bin/python")
    if not python.exists():
        venv.create(folder, with_pip=True)
    group = tomllib.loads((ROOT / "pyproject.toml").read_text())["dependency-groups"]["parsers"]
    subprocess.run([python, "-m", "pip", "install", "-q", "--disable-pip-version-check", *group], check=True)
    return python


def main(arguments):
    options = argparse.ArgumentParser(prog="scripts/bench parsers", description=__doc__)
    options.add_argument("corpus", type=Path, help="the folder with sql/tpch.json and the other suites")
    options.add_argument("--environment", type=Path, help="where to keep the other parsers")
    options.add_argument("--answer", choices=PARSERS, help=argparse.SUPPRESS)
    given = options.parse_args(arguments)
    suites = {name: json.loads((given.corpus / "sql" / f"{name}.json").read_text()) for name in SUITES}
    if given.answer:
        print(json.dumps(answer_all(given.answer, suites), default=sorted))
        return
    with tempfile.TemporaryDirectory() as scratch:
        other = other_python(given.environment or Path(scratch))
        print(
            "| Parser | TPC exact | TPC-DS reads found | Constructs | TPC-DS CPU time |\n" + "|---" * 5 + "|"
        )
        own = None
        for parser, python in zip(PARSERS, (sys.executable, sys.executable, other, other), strict=True):
            # Without -P, the modules beside this one could shadow those that a parser imports.
            command = [python, "-P", __file__, given.corpus, "--answer", parser]
            results = json.loads(subprocess.run(command, check=True, stdout=subprocess.PIPE).stdout)
            seconds = results["tpcds"]["seconds"]
            own = own or seconds
            cells = (parser, *scores(results, suites), f"{seconds:.1f} s ({seconds / own:.1f}x)")
            print(f"| {' | '.join(cells)} |", flush=True)


if __name__ == "__main__":
    main(sys.argv[1:])
