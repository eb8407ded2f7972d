"""Keeping hidden assets and texts out of a review.

Stored SQL is bound against all that is stored, as a walk goes through hidden assets. The viewer's own SQL must never
be, since whether it binds would tell of hidden columns.
"""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace

from headwater.analysis.scripts.analyzer import analyze_scripts
from headwater.model.access.viewers import Viewer
from headwater.model.catalog.names import AssetName, dataset_name, word_list
from headwater.model.lineage.sql import Catalog
from headwater.model.review.definitions import Definition
from headwater.model.review.results import Consequence, Outcome, Review
from headwater.model.review.stored import VEILED, Spot, Surroundings, Use, UseKind

_REASONS = {
    Outcome.BREAKS: "Its definition would fail.",
    Outcome.BLOCKED: "Something that it reads would fail.",
    Outcome.UNKNOWN: "It could not be told what the change does to it.",
    Outcome.ROWS: "Its rows may change.",
    Outcome.VALUES: "The values of some columns may change.",
    Outcome.SCHEMA: "It gains, loses or renames columns.",
}
_WITHHELD = "The details involve something that you may not see."


def keeps_to_grants(
    sides: Sequence[Sequence[Definition]], viewer: Viewer, seen: Catalog, everything: Catalog, seconds: float
) -> bool:
    """Whether a project names only what the viewer sees, and means the same beside all that is hidden.

    Any name that is neither stored and visible nor the project's own fails, whether or not a hidden asset has it.
    """
    for side in sides:
        scripts = [own.script for own in side if own.script]
        analyses = analyze_scripts(scripts, seen, statement_seconds=seconds, workers=1)
        if analyses != analyze_scripts(scripts, everything, statement_seconds=seconds, workers=1):
            return False
        reports = [analysis.report for analysis in analyses]
        made = {own.target for own in side if own.target}
        made.update(facts.name for report in reports for facts in report.assets)
        named = {name for own in side for derivation in own.derivations for name in derivation.inputs}
        named.update(name for report in reports for name in report.drops)
        named.update(derivation.target for report in reports for derivation in report.derivations)
        named.update(
            dataset_name(name, seen.namespace)
            for analysis in analyses
            for statement in analysis.statements
            for name in (*statement.inputs, *statement.referenced_datasets)
        )
        if not all(map(viewer.sees, made)) or any(name.name not in seen.datasets for name in named - made):
            return False
    return True


def sealed(around: Surroundings, seen: Catalog) -> Surroundings:
    """Return surroundings in which no SQL can name a hidden asset. What the viewer may not read stays as lineage."""
    names = {name: replace(name, namespace=VEILED + name.namespace) for name in around.hidden}

    def moved(spot: Spot) -> Spot:
        return names.get(spot[0], spot[0]), spot[1]

    def is_bindable(use: Use) -> bool:
        return use.is_readable and not use.derivation.origin.startswith(VEILED)

    return Surroundings(
        seen,
        frozenset(names.get(name, name) for name in around.walked),
        tuple(replace(use.renamed(names), is_bindable=is_bindable(use)) for use in around.uses),
        {origin: stored for origin, stored in around.scripts.items() if stored.is_readable},
        {names.get(name, name): columns for name, columns in around.columns.items()},
        frozenset(names.values()),
        {moved(spot): state for spot, state in around.markings.items()},
        {moved(spot): name for spot, name in around.spellings.items()},
        tuple((moved(source), moved(target), carries) for source, target, carries in around.projected),
        around.values_only,
    )


def unsealed(name: AssetName) -> AssetName:
    return replace(name, namespace=name.namespace.removeprefix(VEILED))


def shown(review: Review, around: Surroundings, uses: Sequence[Use]) -> Review:
    """Return a review with hidden assets counted in `restricted`, and without the details that could tell of them."""

    def is_hidden(name: AssetName | None) -> bool:
        return name is not None and (name in around.hidden or name.name.startswith(VEILED))

    unread = [use for use in uses if not use.is_readable]
    closed = {name for use in unread for name in (use.target, use.derivation.pipeline) if name}
    closed.update(
        use.target for use in uses if use.kind is UseKind.DOUBT and any(map(is_hidden, use.sources()))
    )
    # A reason may cite any step on the way, so those behind a closed one say no more than their outcome.
    behind: dict[AssetName | None, list[AssetName]] = defaultdict(list)
    for found in review.consequences:
        behind[found.via].append(found.subject)
    vague = [
        name
        for name in (*behind, *(f.subject for f in review.consequences))
        if name in closed or is_hidden(name)
    ]
    for name in vague:
        vague += behind.pop(name, ())
    unexplained = set(vague)
    hidden_words = {f" {' '.join(word_list(name.name))} " for name in _affected(review) if is_hidden(name)}
    changed = {text.casefold() for change in review.changes for text in (change.column, change.after) if text}

    def visible(found: Consequence) -> Consequence:
        via, is_closed = None if is_hidden(found.via) else found.via, found.subject in closed
        found = replace(found, via=via, file=found.file and found.file.removeprefix(VEILED))
        said = f" {' '.join(word_list(found.reason))} " if hidden_words else ""
        if found.subject not in unexplained and not any(name in said for name in hidden_words):
            return replace(found, reason=found.reason.replace(VEILED, ""))
        if found.outcome in (Outcome.BREAKS, Outcome.BLOCKED, Outcome.UNKNOWN):
            fields = (
                field for name in (found.subject, via) if name for field in around.columns.get(name) or ()
            )
            known = changed | {field.name.casefold() for field in fields}
            found = replace(found, columns=tuple(name for name in found.columns if name.casefold() in known))
        found = replace(found, reason=f"{_REASONS[found.outcome]} {_WITHHELD}")
        return replace(found, file=None, span=None) if is_closed else found

    return replace(
        review,
        consequences=tuple(visible(found) for found in review.consequences if not is_hidden(found.subject)),
        new_markings=tuple(new for new in review.new_markings if not is_hidden(new.subject)),
        restricted=sum(map(is_hidden, _affected(review))),
    )


def _affected(review: Review) -> set[AssetName]:
    return {found.subject for found in review.consequences} | {new.subject for new in review.new_markings}
