"""Explaining a link."""

from collections.abc import Sequence
from typing import NamedTuple

from headwater.model.objects.ontology import Link, Projection
from headwater.model.objects.values import (
    CandidateValue,
    Decision,
    Existence,
    Explanation,
    ProjectedRow,
    edit_source,
    row_source,
)


class LinkingRow(NamedTuple):
    """A row that links two keys."""

    source_key: str
    target_key: str
    row: ProjectedRow


def explain_link(link: Link, projection: Projection | None, rows: Sequence[LinkingRow]) -> Explanation:
    """Explain a link. `rows` are the projected rows that give it, or that an edit of it overrides."""
    link_type, offered, own_row = link.link_type, [], None
    for source_key, target_key, row in rows if projection else ():
        assert projection is not None
        # A row that gives the target to another source differs in its own key.
        same_source = source_key == link.source.key
        column = (link_type.columns if same_source else projection.key_columns)[0]
        source = row_source(projection, row.run_id, row.version_id, row.index)
        if earlier := row.brought_by(column):
            source = row_source(projection, *earlier[:3], earlier=True)
        offered.append(CandidateValue(source, target_key if same_source else source_key, column))
        if same_source and target_key == link.target.key:
            own_row = offered[-1]
    if link.commit_id is None:
        assert own_row and projection, "a link that no edit made has a row"
        existence = Existence(own_row.source, (*projection.key_columns, *link_type.columns))
        decision = Decision(link_type.name, own_row, subject=link)
    else:
        existence = Existence(edit_source(link.commit_id))
        edited = CandidateValue(existence.source, link.target.key)
        decision = Decision(link_type.name, edited, next(iter(offered), None), None, tuple(offered), link)
    return Explanation(existence, {link_type.name: decision})
