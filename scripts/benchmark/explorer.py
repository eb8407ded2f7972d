"""Time the explorer on a graph of 500 cards and a table of 300 columns, beside small ones in the same run.

It needs the built pages and Chromium, which here draws without a GPU. "Work" is the processor time of the
page's main thread, which other load on the machine hardly changes. The other figures are by the clock.
"""

import argparse
import os
import random
import re
import shutil
import signal
import subprocess
import sys
import time
from contextlib import contextmanager
from statistics import median, quantiles
from tempfile import TemporaryDirectory

import httpx
from playwright.sync_api import sync_playwright

FRAMES = 120
SELECTIONS = 10

# Calls `step` once a frame, and gives the times between frames.
ANIMATE = """async frames => {{
  const step = {step}, times = [];
  for (let frame = 0; frame <= frames; frame++) {{
    times.push(await new Promise(requestAnimationFrame));
    step(frame);
  }}
  return times.slice(1).map((time, index) => time - times[index]);
}}"""
PAN = """frame => {
  const at = { bubbles: true, view: window, clientX: 700 + 200 * Math.sin(frame / 10), clientY: 300 + frame };
  const type = frame === 0 ? "down" : frame === frames ? "up" : "move";
  const pane = document.querySelector(".react-flow__pane"), buttons = type === "up" ? 0 : 1;
  const pointer = { pointerId: 1, pointerType: "mouse", isPrimary: true };
  pane.dispatchEvent(new PointerEvent("pointer" + type, { ...at, buttons, ...pointer }));
  pane.dispatchEvent(new MouseEvent("mouse" + type, { ...at, buttons }));
}"""
ZOOM = """frame => document.querySelector(".react-flow__pane").dispatchEvent(new WheelEvent("wheel",
  { bubbles: true, view: window, clientX: 700, clientY: 500, deltaY: frame < frames / 2 ? 8 : -8 }))"""
SCROLL = "frame => document.querySelector('.scroll').scrollTop = frame * 60"
SELECT = """async ([selector, index]) => {
  const all = document.querySelectorAll(selector);
  all[index % all.length].click();
  await new Promise(requestAnimationFrame);
  await new Promise(done => setTimeout(done));
}"""
PLACE = """() => document.querySelector(".react-flow__viewport")?.style.transform
  ?? document.querySelector(".scroll").scrollTop"""


def graph_sql(name, size):
    """Yield the SQL of a tree that branches four ways, in which every other view also joins a cousin of its parent."""
    chance = random.Random(0)
    yield f"CREATE TABLE {name}0 (id int)"
    for n in range(1, size):
        parent = (n - 1) // 4
        cousin = chance.randint(max(0, parent - 20), max(0, parent - 1))
        join = f" JOIN {name}{cousin} b ON a.id = b.id" if n % 2 and parent > 4 else ""
        yield f"CREATE VIEW {name}{n} AS SELECT a.id FROM {name}{parent} a{join}"


def table_sql(name, size):
    """Yield the SQL of three tables in a row, in which each column comes from two of the table before."""
    yield f"CREATE TABLE {name}0 ({', '.join(f'c{n} int' for n in range(size))})"
    columns = ", ".join(f"c{n} + c{(n + 1) % size} AS c{n}" for n in range(size))
    for step in (1, 2):
        yield f"CREATE VIEW {name}{step} AS SELECT {columns} FROM {name}{step - 1} WHERE c0 > 0"


@contextmanager
def serving():
    with TemporaryDirectory() as home:
        env = {name: value for name, value in os.environ.items() if name != "HEADWATER_DATABASE_URL"}
        command = [sys.executable, "-m", "headwater", "serve", "--port", "0"]
        with subprocess.Popen(
            command, stdout=subprocess.PIPE, text=True, env=env | {"HEADWATER_HOME": home}
        ) as server:
            try:
                yield next(filter(None, (re.search(r"http://[^/\s]+", line) for line in server.stdout)))[0]
            finally:
                server.send_signal(signal.SIGINT)


def load(url, statements, name):
    """Import the statements, and return the id of the dataset `name`."""
    for query, variables in (
        (
            "mutation($s: String!, $n: String!) { importSql(sql: $s, origin: $n) { __typename } }",
            {"s": ";".join(statements), "n": name},
        ),
        ("query($n: String!) { dataset(name: $n) { id } }", {"n": name}),
    ):
        response = httpx.post(
            f"{url}/graphql", json={"query": query, "variables": variables}, timeout=120
        ).json()
        assert "errors" not in response, response
    return response["data"]["dataset"]["id"]


def measure(browser, address, selector, expected, motions):
    page = browser.new_page(viewport={"width": 1440, "height": 900})
    devtools = page.context.new_cdp_session(page)
    page.goto(address.replace("/graph", "/overview").replace("/fields", "/overview"))
    page.wait_for_timeout(3000)  # So that loading the views' code is not timed.
    devtools.send("Performance.enable", {"timeDomain": "threadTicks"})

    def work():
        metrics = devtools.send("Performance.getMetrics")["metrics"]
        return next(metric["value"] for metric in metrics if metric["name"] == "TaskDuration") * 1000

    before, start = work(), time.perf_counter()
    page.evaluate(
        "to => { history.pushState(null, '', to); dispatchEvent(new PopStateEvent('popstate')) }", address
    )
    page.wait_for_function("([s, n]) => document.querySelectorAll(s).length === n", arg=[selector, expected])
    figures = {"open": (time.perf_counter() - start) * 1000, "open, work": work() - before}
    page.wait_for_timeout(500)
    for name, step in motions.items():
        if name.startswith("fitted"):
            page.get_by_role("button", name="Fit").click()
            page.wait_for_timeout(500)
        place, before = page.evaluate(PLACE), work()
        frames = page.evaluate(ANIMATE.format(step=step), FRAMES)
        assert name != "pan" or page.evaluate(PLACE) != place, "the canvas did not move"
        figures[f"{name}, work a frame"] = (work() - before) / FRAMES
        figures[f"{name}, median frame"] = median(frames)
        figures[f"{name}, 95th percentile frame"] = quantiles(frames, n=20)[-1]
    before = work()
    for index in range(SELECTIONS):
        page.evaluate(SELECT, [selector, index])
    figures["select, work"] = (work() - before) / SELECTIONS
    page.close()
    return figures


def report(title, small, large):
    print(f"\n{title:<36}{'small':>11}{'large':>11}{'ratio':>7}")
    for name, figure in large.items():
        print(f"{name:<36}{small[name]:>8.1f} ms{figure:>8.1f} ms{figure / small[name]:>7.1f}")


def main(arguments):
    argparse.ArgumentParser(prog="scripts/bench explorer", description=__doc__).parse_args(arguments)
    chromium = os.environ.get("HEADWATER_CHROMIUM") or shutil.which("chromium")
    with serving() as url, sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=chromium, args=["--disable-gpu"])
        graphs, tables = [], []
        for size in (10, 500):
            root = load(url, graph_sql(f"g{size}_", size), f"g{size}_0")
            motions = {"pan": PAN, "zoom": ZOOM, "fitted pan": PAN}
            graphs.append(
                measure(browser, f"{url}/assets/{root}/graph?downstream=9", ".card .face", size, motions)
            )
        for size in (10, 300):
            middle = load(url, table_sql(f"t{size}_", size), f"t{size}_1")
            rows = "[data-role=target] .field"
            tables.append(
                measure(browser, f"{url}/assets/{middle}/fields", rows, size + 1, {"scroll": SCROLL})
            )
        report("Graph of 10 and of 500 cards", *graphs)
        report("Table of 10 and of 300 columns", *tables)
        print(f"\nChromium {browser.version}, {os.cpu_count()} cores, load {os.getloadavg()[0]:.1f}")
