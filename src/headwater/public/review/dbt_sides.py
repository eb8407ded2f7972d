"""Two dbt manifests as the sides of a review."""

import os
from dataclasses import replace
from pathlib import Path
from typing import TypeVar

from headwater.importers.dbt.files import read_artifacts
from headwater.importers.dbt.review.sides import DbtSides
from headwater.model.review.results import Change, Consequence, Review
from headwater.notices import notify
from headwater.public.review.sides import Inputs, Sides
from headwater.sources.sql_files import path_text

Finding = TypeVar("Finding", Change, Consequence)


def dbt_sides(inputs: Inputs, base_manifest: Path, head_manifest: Path) -> Sides:
    if inputs.dialect:
        notify("The dialect is not used: a dbt manifest names its own.")
    sides = DbtSides(
        read_artifacts(base_manifest, inputs.base_catalog, inputs.encoding),
        read_artifacts(head_manifest, inputs.head_catalog, inputs.encoding),
        inputs.namespace,
    )
    project = Path(os.path.normpath(head_manifest.parent / os.pardir))

    def finish(review: Review) -> Review:
        review = sides.finish(review)
        return replace(
            review,
            changes=tuple(_within(project, change) for change in review.changes),
            consequences=tuple(_within(project, consequence) for consequence in review.consequences),
        )

    return Sides(sides.base, sides.head, inputs.namespace, finish, is_dbt=True, tags=sides.tags())


def _within(project: Path, finding: Finding) -> Finding:
    """dbt names a file from its project's folder. Name it from the current one, if the project is at hand."""
    if finding.file and os.access(path := project / finding.file, os.F_OK):
        return replace(finding, file=path_text(path))
    return finding
