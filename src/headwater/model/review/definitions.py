"""The two sides of a review, each a list of definitions."""

from collections.abc import Mapping
from dataclasses import dataclass, field

from headwater.model.catalog.names import AssetName
from headwater.model.lineage.reports import Derivation, SchemaField
from headwater.model.lineage.sql import Script
from headwater.model.review.results import ChangeKind


@dataclass(frozen=True, slots=True)
class Definition:
    """One file, dbt node or stored asset, as one side of a review has it. It takes one of three forms:

    - A `script` alone is any SQL. If that is one bare query, it defines the dataset that its file is named after.
    - A `script` with a `target` ends in the query that builds the target.
    - A `target` alone is an asset without SQL, which the other fields describe.

    Several definitions may have one target. Equal definitions on both sides are not part of the change.
    """

    key: str
    """Unique on its side, and the same on both: a path within the folder, or a dbt node's unique id."""
    script: Script | None = None
    """Its `origin` is the file that findings name."""
    target: AssetName | None = None
    columns: tuple[SchemaField, ...] | None = None
    """The target's columns, where no query says what they are."""
    added_columns: tuple[SchemaField, ...] = ()
    """Columns that the target has beyond those of its query, as a snapshot does."""
    derivations: tuple[Derivation, ...] = ()
    """Lineage into the target that no SQL here shows. The target breaks if a column that they name is gone."""
    rows_stamp: str = ""
    """Stands for all else that decides the target's rows, such as a seed's checksum. If it differs, so may they."""
    column_stamps: Mapping[str, str] = field(default_factory=dict)
    """Stands for the values of each of `columns`, by default its name. A renamed column keeps its stamp."""
    key_columns: tuple[str, ...] = ()
    """Columns of the target by which its rows are merged. It breaks if one goes, and they decide its rows."""
    contract: tuple[SchemaField, ...] | None = None
    """The columns that the target must have, in any order."""
    refusals: Mapping[ChangeKind, str] = field(default_factory=dict)
    """Why the target breaks if it gains (ADD), loses (DROP) or retypes (RETYPE) a column, where it does."""
    pins_types: bool = False
    """Whether the target breaks if a column that `derivations` refer to is retyped, as a view in PostgreSQL does."""
    doubt: str | None = None
    """Why it cannot be told what this does. The target is then UNKNOWN if the sides or its inputs differ."""
    is_check: bool = False
    """Whether it only tests other datasets, so that it is listed only if it breaks or may break."""
    is_inlined: bool = False
    """Whether no store has the target, so that its lineage is given with that of its readers."""
    file: str | None = None
    """The file that findings name where there is no script. Beside a script, the path by which a migration is told."""
