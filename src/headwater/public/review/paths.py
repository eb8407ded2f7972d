"""Telling from two paths whether they hold SQL or dbt projects, and reading them."""

from pathlib import Path

from headwater.analysis.dialects import check_dialect
from headwater.formats.text import check_encoding, read_text
from headwater.model.catalog.names import MAX_NAMESPACE_BYTES, check_name
from headwater.model.errors import HeadwaterError
from headwater.public.review.sides import GitRef, Inputs, Sides
from headwater.public.review.sql_sides import sql_sides

_COMPILE = "Run `dbt compile` on each version, and review the two target/manifest.json."


def read_sides(inputs: Inputs) -> Sides:
    """Read two SQL folders, two SQL files, a folder or file and its commit, or two dbt projects."""
    check_dialect(inputs.dialect)
    check_name(inputs.namespace, "namespace", MAX_NAMESPACE_BYTES)
    if inputs.encoding:
        check_encoding(inputs.encoding)
    try:
        return _read(inputs)
    except OSError as error:
        raise HeadwaterError(
            f"Cannot read {error.filename}: {error.strerror}. Check the path and its permissions."
        ) from None


def _read(inputs: Inputs) -> Sides:
    base, head = inputs.base, inputs.head
    if isinstance(base, GitRef):
        if _manifest_of(head, inputs.encoding):
            raise HeadwaterError(f"{head} is a dbt project, whose SQL no commit holds compiled. {_COMPILE}")
    elif manifests := _manifests(base, head, inputs.encoding):
        # Imported here, since a review of plain SQL would wait longer for it than for its own work.
        from headwater.public.review.dbt_sides import dbt_sides

        return dbt_sides(inputs, *manifests)
    if inputs.base_catalog or inputs.head_catalog:
        raise HeadwaterError("A catalog.json goes with dbt manifests, and this is plain SQL. Leave it out.")
    return sql_sides(inputs)


def _manifests(base: Path, head: Path, encoding: str | None) -> tuple[Path, Path] | None:
    """Return the manifests of two dbt projects, or None for plain SQL. Refuse all else."""
    for path in (base, head):
        # A mistyped base must not pass for an empty one, against which any change is safe.
        if not path.exists():
            raise HeadwaterError(
                f"There is no file or folder {path}. Check the path. For a side without SQL, name an empty folder."
            )
    before, after = _manifest_of(base, encoding), _manifest_of(head, encoding)
    for path, manifest in ((base, before), (head, after)):
        if manifest and not manifest.exists():
            raise HeadwaterError(f"{path} is a dbt project without a manifest. {_COMPILE}")
    if before and after:
        return before, after
    if before or after:
        project, other = (base, head) if before else (head, base)
        raise HeadwaterError(
            f"{project} is a dbt project and {other} is not. Compare two manifests, or two folders of SQL."
        )
    if base.is_dir() != head.is_dir():
        raise HeadwaterError(f"Only one of {base} and {head} is a folder. Compare two folders, or two files.")
    return None


def _manifest_of(path: Path, encoding: str | None) -> Path | None:
    """Return where the manifest is or should be, if the path stands for a dbt project."""
    if not path.is_dir():
        return path if path.suffix.lower() == ".json" else None
    if (path / "dbt_project.yml").exists():
        return path / "target" / "manifest.json"
    # Other tools write files of this name too.
    found = (file for file in (path / "target" / "manifest.json", path / "manifest.json") if file.is_file())
    return next((file for file in found if "dbt_schema_version" in read_text(file, encoding)), None)
