"""Follows one MySQL column through a dbt model to a Superset chart, and checks the review against real servers.

Usage: .venv/bin/python scripts/show-chain.py DBT [SUPERSET_VENV]    DBT is a `dbt` command with dbt-mysql.

It builds examples/stack on a new MariaDB and a new Superset, reviews dropping `shop.orders.discount`, and then
drops it. It also renews the dbt manifest that tests/importers/test_chain.py reads.
"""

import json
import os
import runpy
import shutil
import subprocess
import sys
from pathlib import Path
from tempfile import TemporaryDirectory

import pymysql

ROOT = Path(__file__).resolve().parents[1]
sys.path.insert(0, str(ROOT))

from superset_lab.browser import generated_sql  # noqa: E402
from superset_lab.servers import MariaDb, install_superset, running_mariadb, running_superset  # noqa: E402
from superset_lab.shop import build_shop, create_tables  # noqa: E402

DROP = "ALTER TABLE shop.orders DROP COLUMN discount;\n"
REVIEW = ("review", "migrations", "proposed", "--dialect", "mysql", "--namespace", "warehouse")


def failing(mariadb: MariaDb, queries: dict[int, list[str]]) -> set[int]:
    """The charts for which MariaDB refuses the SQL that Superset generates."""
    failed = set()
    with mariadb.connect() as connection:
        connection.select_db("analytics")
        for chart, own in queries.items():
            try:
                for sql in own:
                    connection.cursor().execute(sql)
            except pymysql.MySQLError:
                failed.add(chart)
    return failed


def keep_manifest(project: Path) -> None:
    trimmed = runpy.run_path(str(ROOT / "scripts" / "build-dbt-fixture.py"))["trimmed"]
    manifest = trimmed(json.loads((project / "target" / "manifest.json").read_bytes()))
    (ROOT / "tests" / "importers" / "chain-manifest.json").write_text(json.dumps(manifest, indent=1) + "\n")


def main(dbt: str, venv: str | None = None) -> None:
    with TemporaryDirectory() as temporary:
        folder = Path(temporary)
        folder.chmod(0o755)
        stack = shutil.copytree(ROOT / "examples" / "stack", folder / "stack")
        with (
            running_mariadb(folder / "mariadb") as mariadb,
            running_superset(folder / "superset", install_superset(venv and Path(venv))) as superset,
        ):
            environment = os.environ | {
                "HEADWATER_URL": "",
                "SHOP_PORT": str(mariadb.port),
                "SHOP_USER": "lab",
                "SHOP_PASSWORD": mariadb.password,
                "SHOP_URL": mariadb.url("shop"),
                "HEADWATER_HOME": str(folder / "home"),
                "SUPERSET_URL": superset.url,
                "SUPERSET_PASSWORD": superset.password,
            }
            environment.pop("HEADWATER_DATABASE_URL", None)

            def build() -> None:
                subprocess.run([dbt, "--quiet", "run"], cwd=stack / "dbt", env=environment, check=True)

            def headwater(*words: str, **options: object) -> subprocess.CompletedProcess:
                command = [sys.executable, "-m", "headwater", *words]
                return subprocess.run(command, cwd=stack, env=environment, check=True, **options)

            tables = (stack / "migrations" / "V1__shop.sql").read_text().split(";")[:-1]
            mariadb.run("CREATE DATABASE shop", "CREATE DATABASE analytics", *tables)
            build()
            keep_manifest(stack / "dbt")
            create_tables(mariadb)
            build_shop(superset, mariadb.url("analytics"))
            headwater("apply", "headwater.yaml")

            (shutil.copytree(stack / "migrations", stack / "proposed") / "V2__no_discount.sql").write_text(
                DROP
            )
            headwater(*REVIEW)
            review = json.loads(headwater(*REVIEW, "--format", "json", capture_output=True).stdout)

            listed = superset.call("GET", "chart/?q=(page_size:100)")["result"]
            titles = {chart["id"]: chart["slice_name"] for chart in listed}
            queries = generated_sql(superset, list(titles))
            before = failing(mariadb, queries)
            mariadb.run(DROP)
            build()
            failed = {titles[chart] for chart in failing(mariadb, queries) - before}
    named = {found["dataset"].rpartition(" ")[0] for found in review["consequences"]} & set(titles.values())
    print(f"\nSuperset has {len(titles)} charts, and {len(queries.keys() - before)} have SQL that runs.")
    print(f"The review names {sorted(named)}. After the drop, these fail: {sorted(failed)}.")
    sys.exit(not failed or named != failed)


if __name__ == "__main__":
    main(*sys.argv[1:])
