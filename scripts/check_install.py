"""Installs Headwater outside the checkout, from a built wheel and from a Git URL, and uses it through a server.

Usage: .venv/bin/python scripts/check_install.py    It takes some minutes, and installs the last commit.
"""

import os
import re
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent

# Run by the installed Python, with a server's address and a token in its environment.
CLIENTS = """
import asyncio, os, sys
import headwater, httpx, httpx2
from mcp import Client, StdioServerParameters
from mcp.client.streamable_http import streamable_http_client

url, headers = os.environ["HEADWATER_URL"], {"Authorization": "Bearer " + os.environ["HEADWATER_TOKEN"]}
assert headwater.__file__.startswith(sys.prefix), headwater.__file__

with headwater.connect_blocking() as store:
    assert len(list(store.nodes("{ datasets(first: 1) { nodes { name } } }"))) == 3
    assert "Bestsellers" in store.graph("revenue").svg()
print("Python works.")

async def ask(transport):
    async with Client(transport) as client:
        answer = await client.call_tool("impact", {"name": "books", "column": "price"})
        assert answer.content[0].text.startswith("BREAKS"), answer

async def agents():
    await ask(StdioServerParameters(command="headwater", args=["mcp"], env=dict(os.environ)))
    async with httpx2.AsyncClient(headers=headers) as http:
        await ask(streamable_http_client(url + "/mcp", http_client=http))

asyncio.run(agents())
print("MCP works, over stdio and HTTP.")

query = "query($r: [_Any!]!) { _service { sdl } _entities(representations: $r) { ... on Object { title } } }"
asked = {"query": query, "variables": {"r": [{"__typename": "Object", "type": "Book", "key": "1"}]}}
data = httpx.post(url + "/federation", json=asked, headers=headers).json()["data"]
assert data["_entities"] == [{"title": "The Salt Road"}] and "@key" in data["_service"]["sdl"], data
print("Federation works.")
"""


def check(source: str, folder: Path) -> None:
    print(f"\nFrom {source}:")
    subprocess.run([sys.executable, "-m", "venv", folder / "venv"], check=True)
    own = {name: value for name, value in os.environ.items() if not name.startswith(("HEADWATER_", "PYTHON"))}
    env = own | {"PATH": f"{folder}/venv/bin:{own['PATH']}", "HEADWATER_HOME": str(folder / "home")}

    def run(*command: str, **more: str) -> str:
        return subprocess.check_output(command, cwd=folder, env=env | more, text=True)

    run("pip", "install", "--quiet", "--disable-pip-version-check", source)
    shutil.copytree(ROOT / "examples" / "bookshop", folder / "bookshop")
    token = run("headwater", "token", "create", "checker", "--admin").strip()
    serve = ["headwater", "serve", "--port", "0"]
    with subprocess.Popen(serve, cwd=folder, env=env, stdout=subprocess.PIPE, text=True) as server:
        try:
            url = re.search(r"http://[^/\s]+", server.stdout.readline())[0]
            client = {"HEADWATER_URL": url, "HEADWATER_TOKEN": token, "HEADWATER_HOME": str(folder / "none")}
            run("headwater", "apply", "bookshop/headwater.yaml", **client)
            assert "Bestsellers" in run("headwater", "impact", "shop.books", "price", **client)
            print("Commands work.")
            print(run("python", "-c", CLIENTS, **client), end="")
            assert not (folder / "none").exists(), "a client has made a store of its own"
        finally:
            server.terminate()


def main() -> None:
    with tempfile.TemporaryDirectory() as name:
        folder, url = Path(name), f"git+{ROOT.as_uri()}"
        # The embedded PostgreSQL runs as another user where this one is root.
        folder.chmod(0o755)
        subprocess.run(
            [sys.executable, "-m", "pip", "wheel", "-q", "--no-deps", "-w", folder, url], check=True
        )
        (wheel,) = folder.glob("*.whl")
        for place, source in (("wheel", str(wheel)), ("git", url)):
            (folder / place).mkdir()
            check(source, folder / place)


if __name__ == "__main__":
    main()
