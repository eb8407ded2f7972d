"""Random syncs, edits, resets and deletions, held against a small model written from the rules alone."""

from random import Random

import pytest

WORKSPACE = """
datasets: [{name: a, key: k}, {name: b, key: k}, {name: extra, key: k}]
object_types:
  - name: Thing
    primary_key: k
    properties: {k: text, p: text, q: text}
    projections:
      - {name: a, dataset: a, key_column: k, columns: {p: p, q: q}}
      - {name: b, dataset: b, key_column: k, columns: {p: p}, conflicts: most_recent, time_column: t}
      - {name: extra, role: enrichment, dataset: extra, key_column: k, columns: {q: q}}
"""
MAPPED = {"a": "pq", "b": "p", "extra": "q"}
KEYS = "1234"
PAST, FUTURE = "2001-01-01T00:00:00Z", "2999-01-01T00:00:00Z"

STATE = """{ objectType(name: "Thing") { objectCount objects { nodes { key properties lineage {
  existence { source { ...Source } }
  properties(names: ["p", "q"]) { name value removed source { ...Source } replaced { value source { ...Source } } }
} } } } }
fragment Source on LineageSource {
  ... on ProjectionSource { projection { name } datasetVersion { number } row { index } }
  ... on EditSource { commit { action { run } } } }"""


class Model:
    def __init__(self):
        self.rows = {name: {} for name in MAPPED}
        self.versions = dict.fromkeys(MAPPED, 0)
        self.edits = {}
        self.created = {}
        self.deleted = set()

    def sync(self, name, how, rows):
        """Whether it commits."""
        keys = [row["k"] for row in rows]
        if len(set(keys)) < len(keys) or (how == "APPEND" and set(keys) & self.rows[name].keys()):
            return False
        self.versions[name] += 1
        if how == "SNAPSHOT":
            self.rows[name] = {}
        for index, row in enumerate(rows):
            self.rows[name][row["k"]] = row, (name, self.versions[name], index)
        return True

    def existence(self, key):
        backing = [self.rows[name][key][1] for name in "ab" if key in self.rows[name]]
        return None if key in self.deleted else next(iter(backing), self.created.get(key))

    def decide(self, key, prop):
        """The winner and the loser, each as (value, source)."""
        rows = [self.rows[name][key] for name in MAPPED if prop in MAPPED[name] and key in self.rows[name]]
        filled = [(row, source) for row, source in rows if row[prop]]
        edit = self.edits.get((key, prop))
        if not rows:
            return edit, None
        row, source = (filled or rows)[-1]
        best = row[prop] or None, source
        if edit is None:
            return best, (filled[-2][0][prop], filled[-2][1]) if len(filled) > 1 else None
        return (best, edit) if source[0] == "b" and row["t"] == FUTURE else (edit, best)

    def state(self):
        return {
            key: (self.existence(key), {p: self.decide(key, p) for p in "pq" if self.decide(key, p)[0]})
            for key in KEYS
            if self.existence(key)
        }


def source_of(source):
    if "commit" in source:
        return source["commit"]["action"]["run"]
    return source["projection"]["name"], source["datasetVersion"]["number"], source["row"]["index"]


async def observed(hw):
    things = await hw.one(STATE)
    state = {}
    for thing in things["objects"]["nodes"]:
        decisions = {}
        for prop in thing["lineage"]["properties"]:
            assert prop["removed"] == (prop["value"] is None)
            lost = prop["replaced"] and (prop["replaced"]["value"], source_of(prop["replaced"]["source"]))
            decisions[prop["name"]] = (prop["value"], source_of(prop["source"])), lost
        explained = {name: decision[0][0] for name, decision in decisions.items()}
        assert thing["properties"] == {"k": thing["key"], "p": None, "q": None} | explained
        state[thing["key"]] = source_of(thing["lineage"]["existence"]["source"]), decisions
    assert things["objectCount"] == len(state)
    return state


async def play(hw, model, random, step):
    key, prop, run = random.choice(KEYS), random.choice("pq"), f"step {step}"
    target = f'type: "Thing", key: "{key}", action: {{action: "test", run: "{run}"}}'
    move = random.choices(["sync", "set", "unset", "reset", "delete", "restore"], [8, 4, 1, 2, 1, 2])[0]
    if move == "sync":
        name, how = random.choice(list(MAPPED)), random.choice(["SNAPSHOT", "APPEND", "UPDATE"])
        keys = (
            random.choices(KEYS, k=2) if random.random() < 0.3 else random.sample(KEYS, random.randrange(4))
        )
        rows = [
            {"k": k, "t": random.choice([PAST, FUTURE])}
            | {p: random.choice(["", f"{p}{k} {run}", "x"]) for p in "pq"}
            for k in keys
        ]
        assert ((await hw.sync(name, rows, how))["status"] == "COMMITTED") == model.sync(name, how, rows)
    elif move in ("delete", "restore"):
        known = key in model.deleted or model.existence(key) is not None
        assert ("errors" not in await hw.response(f"mutation {{ {move}Object({target}) {{ id }} }}")) == known
        if known:
            (model.deleted.add if move == "delete" else model.deleted.discard)(key)
    else:
        change = f'set: {{{prop}: "{run}"}}' if move == "set" else f'{move}: ["{prop}"]'
        response = await hw.response(f"mutation {{ editObject({target}, {change}) {{ id }} }}")
        assert ("errors" in response) == (key in model.deleted)
        if key in model.deleted:
            return
        if move == "reset":
            model.edits.pop((key, prop), None)
            return
        if model.existence(key) is None:
            model.created[key] = run
        model.edits[key, prop] = run if move == "set" else None, run


@pytest.mark.parametrize("seed", range(4))
async def test_values_and_explanations_agree_with_the_model_after_every_step(hw, seed):
    await hw.apply(WORKSPACE)
    model, random = Model(), Random(seed)
    for step in range(70):
        await play(hw, model, random, step)
        assert await observed(hw) == model.state(), f"after step {step}"
