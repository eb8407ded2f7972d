"""The commands under `token`, and the commands `share` and `unmark`."""

from collections.abc import Iterable
from datetime import UTC, datetime
from typing import Annotated

import typer
from rich.table import Table
from rich.text import Text

from headwater.calls.access import list_accounts, list_all_tokens
from headwater.cli.running import err, out, run_anywhere
from headwater.importers.options import Namespace
from headwater.model.access.tokens import PREFIX, Token, parse_expiry
from headwater.model.access.viewers import PrincipalType
from headwater.model.catalog.names import AssetKind
from headwater.model.errors import HeadwaterError
from headwater.model.wording import plural
from headwater.writing.writer import Backend

app = typer.Typer(help="Make, list and revoke tokens.", no_args_is_help=True)

Expires = Annotated[str | None, typer.Option(metavar="WHEN", help="A length such as 12h or 90d, or a date.")]
Description = Annotated[str | None, typer.Option(metavar="TEXT", help="What it is for.")]


@app.command()
def create(
    principal: Annotated[
        str, typer.Argument(help="Whose token it is. Groups list their members by this name.")
    ],
    admin: Annotated[bool, typer.Option("--admin", help="It may see and do everything.")] = False,
    principal_type: Annotated[
        PrincipalType | None, typer.Option("--type", case_sensitive=False, help="The principal's type.")
    ] = None,
    group: Annotated[list[str] | None, typer.Option(metavar="NAME", help="A group to add it to.")] = None,
    expires: Expires = None,
    description: Description = None,
) -> None:
    """Print a new token. From the first one on, every request to the server needs a token."""
    from headwater.writing.access.tokens import create_token

    expires_at = parse_expiry(expires) if expires else None

    async def make(backend: Backend) -> None:
        new = await create_token(
            backend,
            principal,
            admin=admin,
            principal_type=principal_type,
            in_groups=group or (),
            expires_at=expires_at,
            description=description,
        )
        out.print(new.secret)
        accounts = [] if admin else await list_accounts(backend)
        if any(info.principal.name == principal and not info.groups for info in accounts):
            err.print(f"{principal!r} is in no group, so it sees nothing yet. Use `headwater group add`.")

    run_anywhere(make)


@app.command("list")
def list_tokens() -> None:
    """List tokens and shared links. Their secrets are not stored."""
    headings = ("ID", "PRINCIPAL", "KIND", "STATE", "CREATED", "EXPIRES", "DESCRIPTION")
    print_table(headings, map(_row, run_anywhere(list_all_tokens)))


def _row(token: Token) -> tuple[str, ...]:
    holder = token.principal.name if token.principal else f"(by {token.created_by})"
    kind = "admin" if token.admin else token.principal.type.lower() if token.principal else "shared link"
    state = "active" if token.active else "revoked" if token.revoked_at else "expired"
    times = _time(token.created_at), _time(token.expires_at)
    return str(token.id), holder, kind, state, *times, token.description or ""


def _time(moment: datetime | None) -> str:
    return f"{moment.astimezone(UTC):%Y-%m-%dT%H:%MZ}" if moment else "never"


def print_table(headings: Iterable[str], rows: Iterable[Iterable[str]]) -> None:
    table = Table(*headings, box=None, pad_edge=False)
    for row in rows:
        table.add_row(*map(Text, row))
    if not out.is_terminal:
        out.width = 10_000
    out.print(table, soft_wrap=False)


@app.command()
def revoke(
    which: Annotated[
        str,
        typer.Argument(
            metavar="ID|TOKEN|PRINCIPAL", help="An id from `token list`, a token, or all of a principal's."
        ),
    ],
) -> None:
    """Revoke tokens or a shared link. It takes effect on the next request."""
    from headwater.writing.access.tokens import revoke_tokens

    token_id = int(which) if which.isdecimal() and len(which) < 19 else None
    secret = which if which.startswith(PREFIX) else None
    principal = which if token_id is None else None
    revoked = run_anywhere(
        lambda backend: revoke_tokens(backend, token_id=token_id, secret=secret, principal=principal)
    )
    out.print(f"Revoked {plural(len(revoked), 'token')}: {', '.join(str(token.id) for token in revoked)}")


def share(
    type_name: Annotated[str, typer.Argument(metavar="TYPE", help="The object type, such as Customer.")],
    key: Annotated[str, typer.Argument(help="The object's primary key.")],
    expires: Expires = "7d",
    description: Description = None,
) -> None:
    """Print a shared link: a token that sees one object, without marked values or lineage."""
    from headwater.writing.access.tokens import share_object

    expires_at = parse_expiry(expires) if expires else None
    link = run_anywhere(lambda backend: share_object(backend, type_name, key, expires_at, description))
    out.print(link.secret)
    err.print(f"It opens at {link.path} on your server until {_time(link.token.expires_at)}.")


def unmark(
    marking: Annotated[str, typer.Argument(help="The marking to stop, such as pii.")],
    dataset: Annotated[str, typer.Argument(help="The dataset's name.")],
    column: Annotated[str | None, typer.Argument(help="Without it, all its columns.")] = None,
    namespace: Namespace = None,
    object_type: Annotated[bool, typer.Option("--object-type", help="The name is an object type's.")] = False,
    undo: Annotated[bool, typer.Option("--undo", help="Let the marking arrive again.")] = False,
) -> None:
    """Stop a marking at a column or a dataset, so that its values need no clearance for it."""
    from headwater.writing.access import unmarking

    if object_type and namespace:
        raise HeadwaterError("An object type has no namespace. Leave out --namespace.")
    kind = AssetKind.OBJECT_TYPE if object_type else AssetKind.DATASET
    run_anywhere(
        lambda backend: unmarking.unmark(
            backend, marking, dataset, column, kind=kind, namespace=namespace, undo=undo
        )
    )
    place = dataset if column is None else f"{dataset}.{column}"
    out.print(f"{marking!r} {'reaches' if undo else 'stops at'} {place}{' again' if undo else ''}.")
