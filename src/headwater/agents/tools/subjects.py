"""Finding the asset or column that a call names."""

from dataclasses import dataclass

from headwater.agents.answers import Answer
from headwater.agents.arguments import AboutAsset
from headwater.agents.asking import Run, ask
from headwater.agents.quoting import label, name
from headwater.formats.objects.times import show_time
from headwater.model.catalog.names import AssetKind
from headwater.model.errors import HeadwaterError, NotFoundError, QueryError, suggest
from headwater.model.syncs.tables import Json

_FOUND = "{ id kind namespace name droppedAt }"
_DATASET = f"query($name: String!, $namespace: String) {{ findDataset(name: $name, namespace: $namespace) {_FOUND} }}"
_OTHERS = "query($name: String!, $namespace: String) {{ {} }}".format(
    " ".join(
        f"{kind}: asset(kind: {kind}, name: $name, namespace: $namespace) {_FOUND}"
        for kind in AssetKind
        if kind is not AssetKind.DATASET
    )
)
_OF_KIND = f"""query($kind: AssetKind!, $name: String!, $namespace: String) {{
  asset(kind: $kind, name: $name, namespace: $namespace) {_FOUND}
}}"""
_NEAR = "query($text: String!) { search(text: $text, first: 5) { nodes { kind namespace name } } }"
_COLUMN = """query($id: ID!, $name: String!) { node(id: $id) {
  ... on Dataset { part: column(name: $name) { id name droppedAt } }
  ... on ObjectType { property(name: $name) { id name } }
} }"""
_COLUMNS = """query($id: ID!) { node(id: $id) {
  ... on Dataset { columns { name } } ... on ObjectType { properties { name } }
} }"""


@dataclass(frozen=True, slots=True)
class Subject:
    asset: Json
    column: Json = None
    """A dataset's column or an object type's property, if the call names one."""
    namesakes: tuple[Json, ...] = ()
    """The assets of other kinds that the name could have meant."""

    @property
    def id(self) -> str:
        return str((self.column or self.asset)["id"])

    @property
    def home(self) -> str:
        return str(self.asset["namespace"])

    @property
    def is_property(self) -> bool:
        return bool(self.column and self.asset["kind"] == AssetKind.OBJECT_TYPE)

    def __str__(self) -> str:
        if self.column is None:
            return label(self.asset)
        return f"{'property' if self.is_property else 'column'} {name(self.column['name'])} of {label(self.asset)}"

    def start_answer(self, limit: int) -> Answer:
        """Begin an answer with what the caller should know about how the name was taken."""
        answer = Answer(limit)
        if dropped := self.asset["droppedAt"] or (self.column or {}).get("droppedAt"):
            answer.note(f"it was dropped at {show_time(dropped)}. Whatever still reads it is broken.")
        if self.namesakes:
            answer.note(f"the name also fits {', '.join(map(label, self.namesakes))}. For that, pass `kind`.")
        return answer


async def find_subject(run: Run, asked: AboutAsset) -> Subject:
    """Look a name up among all kinds of asset. `table.column` as a name is taken too."""
    column = asked.column
    found = await _assets_named(run, asked.name, asked.namespace, asked.kind)
    if not found and column is None and "." in asked.name.strip("."):
        table, _, column = asked.name.rpartition(".")
        found = await _assets_named(run, table, asked.namespace, asked.kind)
    if not found:
        raise await no_such_asset(run, asked.name, asked.namespace)
    if column is not None:
        found.sort(key=lambda asset: asset["kind"] not in (AssetKind.DATASET, AssetKind.OBJECT_TYPE))
    asset, *namesakes = found
    return Subject(asset, column and await _column(run, asset, column), tuple(namesakes))


async def find_dataset(run: Run, wanted: str, namespace: str | None) -> Json:
    """Return the dataset that a whole or a short name means, or None. Several matches raise an error."""
    return (await ask(run, _DATASET, name=wanted, namespace=namespace))["findDataset"]


async def _assets_named(run: Run, wanted: str, namespace: str | None, kind: str | None) -> list[Json]:
    """Return the assets that a name may mean: those with that very name first, and of those the dataset."""
    if kind == "dataset":
        found = [await find_dataset(run, wanted, namespace)]
    elif kind:
        found = [(await ask(run, _OF_KIND, kind=kind.upper(), name=wanted, namespace=namespace))["asset"]]
    else:
        found = [await find_dataset(run, wanted, namespace)]
        try:
            found += (await ask(run, _OTHERS, name=wanted, namespace=namespace)).values()
        except QueryError as error:
            # That jobs in several namespaces are named after a dataset does not make the dataset's name ambiguous.
            if error.code != HeadwaterError.code or not found[0]:
                raise
    return sorted(filter(None, found), key=lambda asset: asset["name"] != wanted)


async def no_such_asset(run: Run, wanted: str, namespace: str | None) -> NotFoundError:
    near: list[Json] = []
    for text in dict.fromkeys((wanted[:200], wanted.rpartition(".")[2][:200])):
        if text.strip() and not near:
            near = (await ask(run, _NEAR, text=text))["search"]["nodes"]
    where = f" in the namespace {namespace!r}" if namespace else ""
    fix = f"Near names: {', '.join(map(label, near))}." if near else "Call `search` with a part of the name."
    return NotFoundError(f"Nothing that you may see is called {wanted!r}{where}. {fix}")


async def _column(run: Run, asset: Json, wanted: str) -> Json:
    node = (await ask(run, _COLUMN, id=asset["id"], name=wanted))["node"] or {}
    if found := node.get("part") or node.get("property"):
        return found
    node = (await ask(run, _COLUMNS, id=asset["id"]))["node"] or {}
    known = [column["name"] for column in node.get("columns") or node.get("properties") or ()]
    fix = suggest(wanted, known) if known else "None of its columns are known, so leave out `column`."
    raise NotFoundError(
        f"Headwater knows no column {wanted!r} of {label(asset)}, so it can tell nothing about it. {fix}"
    )
