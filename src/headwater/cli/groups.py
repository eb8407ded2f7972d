"""The commands under `group` and `principal`, which manage who may see and do what."""

from collections.abc import Awaitable, Callable
from typing import Annotated

import typer

from headwater.calls.access import list_accounts, list_memberships
from headwater.cli.running import out, run_anywhere
from headwater.cli.tokens import print_table
from headwater.model.access.viewers import PrincipalType, Right
from headwater.writing.writer import Backend

app = typer.Typer(help="Groups: their members, grants and clearances.", no_args_is_help=True)
principals = typer.Typer(help="People, services and AIs.", no_args_is_help=True)

Group = Annotated[str, typer.Argument(help="The group's name.")]
Members = Annotated[list[str], typer.Argument(metavar="PRINCIPAL", help="The principals' names.")]
Remove = Annotated[bool, typer.Option("--remove", help="Take it away instead.")]


def _show(change: Callable[[Backend], Awaitable[None]] | None = None, only: str | None = None) -> None:
    """Make the change, if there is one, then print the group named `only`, or every group."""

    async def work(backend: Backend) -> None:
        if change:
            await change(backend)
        for group, members in await list_memberships(backend):
            if only in (None, group.name):
                lists = {"members": members, "clearances": list(group.clearances)}
                lists |= {
                    f"{right} {what}": globs for right in Right for what, globs in getattr(group, right)
                }
                out.print(group.name, style="bold")
                for label, values in lists.items():
                    if values:
                        out.print(f"  {label}: {', '.join(values)}")

    run_anywhere(work)


@app.command("list")
def list_groups() -> None:
    """List the groups, with their members, grants and clearances."""
    _show()


@app.command()
def create(group: Group) -> None:
    """Make an empty group."""
    from headwater.writing.access import groups

    _show(lambda backend: groups.create_group(backend, group), group)


@app.command()
def delete(group: Group) -> None:
    """Delete a group that no workspace file defines."""
    from headwater.writing.access import groups

    run_anywhere(lambda backend: groups.delete_group(backend, group))
    out.print(f"Deleted the group {group!r}.")


@app.command()
def add(group: Group, members: Members) -> None:
    """Add members. Applying the group's workspace again keeps them."""
    from headwater.writing.access import groups

    _show(lambda backend: groups.add_members(backend, group, members), group)


@app.command()
def remove(group: Group, members: Members) -> None:
    """Take members out of a group."""
    from headwater.writing.access import groups

    _show(lambda backend: groups.remove_members(backend, group, members), group)


@app.command()
def grant(
    group: Group,
    right: Annotated[Right, typer.Argument(help="What its members may do.", case_sensitive=False)],
    subject: Annotated[str, typer.Argument(help="datasets, object_types, runs, or another key of a grant.")],
    patterns: Annotated[list[str], typer.Argument(metavar="PATTERN", help="Globs over names. Quote them.")],
    remove: Remove = False,
) -> None:
    """Grant a right, as in: grant analytics view datasets 'crm.*'."""
    from headwater.writing.access import groups

    key = subject.replace("-", "_")
    _show(lambda backend: groups.set_grants(backend, group, right, key, patterns, held=not remove), group)


@app.command()
def clearance(
    group: Group,
    markings: Annotated[list[str], typer.Argument(metavar="MARKING", help="Such as pii.")],
    remove: Remove = False,
) -> None:
    """Let a group's members read values with these markings."""
    from headwater.writing.access import groups

    _show(lambda backend: groups.set_clearances(backend, group, markings, held=not remove), group)


@principals.command("list")
def list_principals() -> None:
    """List the principals, with their types and groups."""
    rows = (
        (
            info.principal.name,
            info.principal.type.lower(),
            "yes" if info.admin else "no",
            ", ".join(info.groups),
        )
        for info in run_anywhere(list_accounts)
    )
    print_table(("NAME", "TYPE", "ADMIN", "GROUPS"), rows)


@principals.command("set")
def set_type(
    name: Annotated[str, typer.Argument(help="The principal's name.")],
    principal_type: Annotated[PrincipalType, typer.Argument(metavar="user|service|ai", case_sensitive=False)],
) -> None:
    """Set a principal's type, which its commits record."""
    from headwater.writing.access import groups

    run_anywhere(lambda backend: groups.define_principal(backend, name, principal_type))
    out.print(f"{name!r} has the type {principal_type.lower()}.")
