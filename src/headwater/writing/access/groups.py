"""Small changes to principals and groups. Whole groups are defined like any other definition."""

from collections.abc import AsyncIterator, Callable, Sequence
from contextlib import asynccontextmanager
from dataclasses import replace

from headwater.model.access.viewers import PrincipalType, Right
from headwater.model.catalog.names import DEFAULT_NAMESPACE, check_name
from headwater.model.errors import HeadwaterError, NotFoundError, suggest
from headwater.model.workspace.definitions import GrantSpec, GroupSpec, PrincipalSpec
from headwater.remote.calls import served
from headwater.store.access import tokens
from headwater.store.db import locks
from headwater.store.db.database import Transaction
from headwater.store.workspace import definitions
from headwater.store.workspace.definitions import Definition
from headwater.writing.writer import Writer, retried


@asynccontextmanager
async def _changing(writer: Writer, names: Sequence[str]) -> AsyncIterator[Transaction]:
    writer.viewer.require_admin("change principals and groups")
    for name in names:
        check_name(name, "name")
    async with writer.database.transaction() as tx:
        await locks.lock_definitions(tx, change=True)
        yield tx


async def _defined(tx: Transaction, section: str) -> dict[str, Definition]:
    return {definition.name: definition for definition in await definitions.load(tx, [section])}


async def _group(tx: Transaction, name: str) -> Definition:
    known = await _defined(tx, "groups")
    if name not in known:
        raise NotFoundError(f"There is no group {name!r}. {suggest(name, known)}")
    return known[name]


def _refuse_if_from_file(definition: Definition) -> None:
    if definition.workspace is not None:
        raise HeadwaterError(
            f"{definition.name!r} is defined in the workspace {definition.workspace}, whose next `apply` would "
            "undo this. Change it there."
        )


async def _save(tx: Transaction, definition: Definition, spec: GroupSpec | PrincipalSpec) -> None:
    _refuse_if_from_file(definition)
    await definitions.save(tx, replace(definition, body=spec.model_dump(mode="json", exclude_defaults=True)))


async def save_type(tx: Transaction, name: str, principal_type: PrincipalType) -> None:
    """Define a principal with this type, unless it is defined so already."""
    spec = PrincipalSpec(name=name, type=principal_type)
    stored = (await _defined(tx, "principals")).get(name)
    if stored is None or PrincipalSpec.model_validate(stored.body) != spec:
        await _save(tx, stored or Definition("principals", DEFAULT_NAMESPACE, name, None, None), spec)


async def join(tx: Transaction, group: str, names: Sequence[str]) -> None:
    """Add principals to a group, in the caller's transaction."""
    await tokens.add_members(tx, (await _group(tx, group)).name, names)


@served(writes=True)
@retried
async def define_principal(writer: Writer, name: str, principal_type: PrincipalType) -> None:
    async with _changing(writer, [name]) as tx:
        await save_type(tx, name, principal_type)


@served(writes=True)
@retried
async def add_members(writer: Writer, group: str, names: Sequence[str]) -> None:
    async with _changing(writer, names) as tx:
        await join(tx, group, names)


@served(writes=True)
@retried
async def remove_members(writer: Writer, group: str, names: Sequence[str]) -> None:
    async with _changing(writer, names) as tx:
        definition = await _group(tx, group)
        spec = GroupSpec.model_validate(definition.body)
        members = await tokens.remove_members(tx, group, names) | set(spec.members)
        if stranger := next((name for name in names if name not in members), None):
            raise NotFoundError(f"{stranger!r} is not a member of {group!r}. Check the name.")
        if (kept := tuple(name for name in spec.members if name not in names)) != spec.members:
            await _save(tx, definition, spec.model_copy(update={"members": kept}))


@served(writes=True)
@retried
async def create_group(writer: Writer, name: str) -> None:
    async with _changing(writer, [name]) as tx:
        if name in await _defined(tx, "groups"):
            raise HeadwaterError(f"There is already a group {name!r}. Choose another name.")
        await _save(tx, Definition("groups", DEFAULT_NAMESPACE, name, None, None), GroupSpec(name=name))


@served(writes=True)
@retried
async def delete_group(writer: Writer, name: str) -> None:
    async with _changing(writer, []) as tx:
        definition = await _group(tx, name)
        _refuse_if_from_file(definition)
        await definitions.delete(tx, definition)


@served(writes=True)
async def set_grants(
    writer: Writer, group: str, right: Right, subject: str, patterns: Sequence[str], *, held: bool
) -> None:
    """Give a group a right on the patterns, or take it away where `held` is false.

    `subject` is a key of a grant in a workspace file, such as `datasets`.
    """
    if subject not in GrantSpec.model_fields:
        raise HeadwaterError(f"Nothing is granted on {subject!r}. {suggest(subject, GrantSpec.model_fields)}")

    def change(spec: GroupSpec) -> GroupSpec:
        grant: GrantSpec = getattr(spec, right)
        after = _added_or_removed(getattr(grant, subject), patterns, held)
        return spec.model_copy(update={right.value: grant.model_copy(update={subject: after})})

    await _change_group(writer, group, patterns, change)


@served(writes=True)
async def set_clearances(writer: Writer, group: str, markings: Sequence[str], *, held: bool) -> None:
    """Give a group clearances for the markings, or take them away where `held` is false."""

    def change(spec: GroupSpec) -> GroupSpec:
        return spec.model_copy(update={"clearances": _added_or_removed(spec.clearances, markings, held)})

    await _change_group(writer, group, markings, change)


@retried
async def _change_group(
    writer: Writer, group: str, names: Sequence[str], change: Callable[[GroupSpec], GroupSpec]
) -> None:
    async with _changing(writer, names) as tx:
        definition = await _group(tx, group)
        await _save(tx, definition, change(GroupSpec.model_validate(definition.body)))


def _added_or_removed(before: tuple[str, ...], names: Sequence[str], held: bool) -> tuple[str, ...]:
    if held:
        return tuple(dict.fromkeys((*before, *names)))
    # Taking away what is not there must not look as if access had gone.
    if absent := next((name for name in names if name not in before), None):
        raise NotFoundError(f"The group does not hold {absent!r}. {suggest(absent, before)}")
    return tuple(name for name in before if name not in names)
