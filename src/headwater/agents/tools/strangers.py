"""Finding the names in reviewed SQL that the store does not have.

The API calls a change to a table that it has never heard of safe. From an agent, that is most often a wrong name.
"""

from headwater.agents.answers import Answer
from headwater.agents.asking import Run
from headwater.agents.quoting import label, name, names
from headwater.agents.tools.proposals import ALONE, Proposal
from headwater.model.catalog.names import DEFAULT_NAMESPACE, ends_in
from headwater.model.syncs.tables import Json
from headwater.model.wording import plural

_LOOKUP = """dataset{0}: dataset(name: $name{0}, namespace: $namespace) {{ id }}
  routine{0}: asset(kind: PIPELINE, name: $name{0}, namespace: $namespace) {{ id }}
  meant{0}: findDataset(name: $name{0}) {{ kind namespace name }}
  routines{0}: assets(kinds: [PIPELINE], search: $name{0}, first: 50) {{ nodes {{ kind namespace name }} }}"""
_MOST_LOOKED_UP = 100
_MOST_EXPLAINED = 3


def edited_names(review: Json) -> list[str]:
    return list(dict.fromkeys(change["dataset"] for change in review["changes"]))


async def find_strangers(run: Run, proposal: Proposal, review: Json) -> dict[str, Json]:
    """Return the edited names that the store lacks, each with the dataset or routine that may be meant.

    That is None if there is none, and empty if it could not be told, as when there are several.
    """
    edited = edited_names(review)[:_MOST_LOOKED_UP]
    if not edited:
        return {}
    places = range(len(edited))
    declared = "".join(f", $name{place}: String!" for place in places)
    document = f"query($namespace: String{declared}) {{ {' '.join(map(_LOOKUP.format, places))} }}"
    variables = {f"name{place}": edited[place] for place in places}
    # An ambiguous name is an error of its own field, which leaves the others standing.
    response = await run(document, {"namespace": proposal.namespace or DEFAULT_NAMESPACE, **variables})
    if not (data := response.get("data")):
        return {stranger: {} for stranger in edited}
    failed = {error["path"][0] for error in response.get("errors", ()) if error.get("path")}
    return {
        edited[place]: {}
        if f"meant{place}" in failed
        else data[f"meant{place}"] or _routine_meant(edited[place], data[f"routines{place}"]["nodes"])
        for place in places
        if not (data[f"dataset{place}"] or data[f"routine{place}"])
    }


def _routine_meant(written: str, found: list[Json]) -> Json:
    alike = [routine for routine in found if ends_in(routine["name"], written)]
    return {} if alike[1:] else next(iter(alike), None)


def add_doubts(answer: Answer, proposal: Proposal, review: Json, strangers: dict[str, Json]) -> bool:
    """Say where the SQL may not be about what the agent thinks, and return whether there is such a place."""
    edited = edited_names(review)
    added = {own["dataset"] for own in review["changes"] if (own["kind"], own["column"]) == ("ADD", None)}
    doubted = [
        stranger for stranger, meant in strangers.items() if meant is not None or stranger not in added
    ]
    doubts = [f"what reads {name(own)}. {_fix(strangers[own])}" for own in doubted[:_MOST_EXPLAINED]]
    if others := doubted[_MOST_EXPLAINED:]:
        doubts.append(f"what reads {names(others, 3)}, which Headwater does not have either.")
    if more := len(edited[_MOST_LOOKED_UP:]):
        doubts.append(f"whether Headwater has {plural(more, 'more edited dataset')}. Send fewer at once.")
    if proposal.origin == ALONE and not edited and not review["consequences"]:
        doubts.append("what this SQL changes. No edit to a table or a view was found in it.")
    if edited and proposal.dataset and proposal.dataset["name"] not in edited:
        doubts.append(f"what happens to {label(proposal.dataset)}. This SQL edits {names(edited, 3)}.")
    for doubt in doubts:
        answer.not_understood(doubt)
    if new := [own for own in strangers if own not in doubted]:
        answer.note(
            f"taken as new, so that nothing reads it yet: {names(new)}. If it exists, check its name."
        )
    return bool(doubts)


def _fix(meant: Json) -> str:
    if meant:
        return f"You may mean {label(meant)}: write that whole name, and pass its `namespace`."
    if meant is None:
        return "Nothing that you may see has that name. Find the right one with `search`."
    return "That name fits nothing exactly. Write the whole name, and pass its `namespace`."
