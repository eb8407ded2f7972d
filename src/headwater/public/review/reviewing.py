"""Reviewing a change from Python, without a database."""

from headwater.analysis.review.comparing import compare
from headwater.formats.review.markdown import markdown
from headwater.model.lineage.sql import Catalog
from headwater.model.review.results import Review
from headwater.public.review.paths import read_sides
from headwater.public.review.sides import AnyPath, GitRef, Sides, checked_inputs
from headwater.settings import Settings, load_settings


def review_change(
    base: AnyPath | GitRef,
    head: AnyPath,
    *,
    dialect: str | None = None,
    namespace: str | None = None,
    encoding: str | None = None,
    base_catalog: AnyPath | None = None,
    head_catalog: AnyPath | None = None,
) -> Review:
    """Find what a change breaks or alters. It needs no database, never runs the SQL, and stores nothing.

    `base` and `head` are two SQL folders, two SQL files or two dbt manifests. A `GitRef` as the base compares a
    folder or file with a commit. The catalogs are dbt's catalog.json. `Store.review_change` goes on through a store.
    """
    inputs = checked_inputs(base, head, dialect, namespace, encoding, base_catalog, head_catalog)
    return review_alone(read_sides(inputs), load_settings())


def review_markdown(review: Review) -> str:
    """Write a review as a comment for a pull request, with the verdict first and short at any size."""
    return markdown(review)


def review_alone(sides: Sides, settings: Settings) -> Review:
    return sides.finish(
        compare(sides.base, sides.head, Catalog(sides.namespace), settings.sql_seconds).review
    )
