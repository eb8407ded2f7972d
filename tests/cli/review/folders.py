"""Folders of SQL and git repositories for the tests of `headwater review`."""

import os
import subprocess

SHOP = {
    "raw.sql": "CREATE TABLE raw_orders (id int, net numeric, status text);\n",
    "staging/orders.sql": "CREATE VIEW orders AS\nSELECT id, net AS total, status FROM raw_orders;\n",
    "marts/revenue.sql": "CREATE VIEW revenue AS\nSELECT sum(total) AS amount\nFROM orders;\n",
    "marts/statuses.sql": "CREATE VIEW statuses AS SELECT DISTINCT status FROM orders;\n",
}
RENAMED = {"staging/orders.sql": SHOP["staging/orders.sql"].replace("AS total", "AS gross")}
RECOMPUTED = {"staging/orders.sql": SHOP["staging/orders.sql"].replace("net AS", "net * 2 AS")}
UNPARSED = {"staging/orders.sql": "CREATE VIEW orders AS SELECT id, ((net AS total FROM raw_orders;"}


def write(folder, files):
    folder.mkdir(parents=True, exist_ok=True)
    for name, content in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_bytes(content if isinstance(content, bytes) else content.encode())
    return folder


def git(folder, *arguments):
    identity = ["-c", "user.name=Test", "-c", "user.email=test@example.com", "-c", "init.defaultBranch=main"]
    alone = os.environ | {"GIT_CONFIG_GLOBAL": os.devnull, "GIT_CONFIG_NOSYSTEM": "1"}
    return subprocess.run(
        ["git", *identity, *arguments], cwd=folder, env=alone, check=True, capture_output=True, text=True
    ).stdout


def commit(folder, files):
    write(folder, files)
    if not (folder / ".git").exists():
        git(folder, "init")
    git(folder, "add", "--all")
    git(folder, "commit", "--allow-empty", "-m", "Change")
    return folder
