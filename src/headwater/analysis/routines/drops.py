"""Decides which of the routines that share a name a DROP means."""

from collections.abc import Iterable

from headwater.analysis import effects as do
from headwater.analysis.binding.binder import Binder
from headwater.analysis.binding.values import Place
from headwater.analysis.routines.signatures import listed_overload
from headwater.analysis.tokens import Cursor
from headwater.model.catalog.names import AssetKind, AssetName


def drop_overloads(routine: Place, kind: str, listed: Cursor | None, if_exists: bool, binder: Binder) -> None:
    """Record a DROP of this kind and list of parameters. The pipeline stays while any routine has its name."""
    signatures = binder.ask(binder.names.signatures, routine)
    meant = list(signatures)
    if if_exists and kind != "ROUTINE" and binder.rules.among("postgres", "snowflake", "mysql"):
        meant = [s for s in meant if kind == ("FUNCTION" if s.is_function else "PROCEDURE")]
    if listed is not None and binder.rules.among("postgres", "snowflake"):
        exact = [s for s in meant if s.overload == listed_overload(listed.part(0), binder)]
        # The only routine that a DROP can succeed on is meant, however its types are spelled.
        meant = exact or (meant if len(meant) == 1 and not if_exists else [])
    binder.effects += (do.DropOverload(routine, signature.overload) for signature in meant)
    if len(meant) == len(signatures):
        binder.effects.append(do.Drop(routine))


def changed_overloads(
    outcomes: Iterable[do.Outcome], namespace: str
) -> tuple[tuple[AssetName, str, bool], ...]:
    """Return each overload that a script defines or drops, and whether it stands in the end."""
    stands: dict[tuple[str, str], bool] = {}
    for effect in (effect for outcome in outcomes for effect in outcome.effects):
        if isinstance(effect, do.Enter) and effect.signature:
            stands[effect.routine.name, effect.signature.overload] = True
        elif isinstance(effect, do.DropOverload):
            stands[effect.routine.name, effect.overload] = False
    return tuple(
        (AssetName(AssetKind.PIPELINE, namespace, name), types, left)
        for (name, types), left in stands.items()
    )
