"""Lineage as a Mermaid flowchart."""

import re

from headwater.model.catalog.names import DEFAULT_NAMESPACE, AssetKind
from headwater.model.lineage.interchange import Extract

_SHAPES = {
    AssetKind.CREDENTIAL: ("([", "])"),
    AssetKind.DATASET: ("[", "]"),
    AssetKind.PIPELINE: ("[[", "]]"),
    AssetKind.DASHBOARD: ("[/", "/]"),
    AssetKind.ML_MODEL: ("{{", "}}"),
    AssetKind.OBJECT_TYPE: ("(", ")"),
}
# Labels are read as Markdown and HTML, so only a separator between two letters or digits is safe as it is.
# Mermaid also takes any line that holds "direction LR" for a statement.
_SYNTAX = re.compile(r"(?<=direction)\s|(?!(?<=[^\W_])[ ._-][^\W_])[\W_]")


def _label(text: str) -> str:
    return '"' + _SYNTAX.sub(lambda found: f"#{ord(found[0])};", text) + '"'


def to_mermaid(extract: Extract) -> str:
    keys = {asset.id: f"n{index}" for index, asset in enumerate(extract.assets)}
    several = len({asset.namespace for asset in extract.assets}) > 1
    lines = []
    for asset in extract.assets:
        opening, closing = _SHAPES[asset.kind]
        where = f" ({asset.namespace})" if several and asset.namespace != DEFAULT_NAMESPACE else ""
        lines.append(f"{keys[asset.id]}{opening}{_label(asset.name + where)}{closing}")
    for step in extract.steps:
        pipelines = dict.fromkeys(
            derivation.pipeline.name for derivation in step.derivations if derivation.pipeline
        )
        if step.hidden_steps:
            arrow = f"-.->|{_label(f'{step.hidden_steps} hidden')}|"
        else:
            arrow = f"-->|{_label(', '.join(pipelines))}|" if pipelines else "-->"
        lines.append(f"{keys[step.source.id]} {arrow} {keys[step.target.id]}")
    return "\n    ".join(["flowchart LR", *lines, "style n0 stroke-width:3px"]) + "\n"
