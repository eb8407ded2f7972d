"""The commands under `webhooks`, which show what webhooks were sent, and send to them by hand."""

from datetime import datetime
from typing import Annotated

import typer

from headwater.calls.webhooks import count_deliveries, list_deliveries
from headwater.cli.running import out, run_anywhere
from headwater.cli.tokens import print_table
from headwater.model.errors import HeadwaterError
from headwater.model.webhooks.deliveries import Delivery, DeliveryStatus
from headwater.model.webhooks.signatures import new_secret
from headwater.model.wording import printable

app = typer.Typer(help="Webhooks and their deliveries. A workspace file defines them.", no_args_is_help=True)

Name = Annotated[str, typer.Argument(help="The webhook's name.")]


@app.command("list")
def list_webhooks() -> None:
    """List the webhooks, with how many events wait for a server and how many deliveries have each status."""
    rows = [
        [
            printable(spec.name),
            printable(spec.url or f"${spec.url_env}"),
            ", ".join(spec.events),
            *map(str, counts),
        ]
        for spec, counts in run_anywhere(count_deliveries)
    ]
    if rows:
        print_table(("Name", "URL", "Events", "Waiting", *map(str.title, DeliveryStatus)), rows)
    else:
        out.print("There are no webhooks. Define one under `webhooks:` in a workspace file.")


@app.command()
def deliveries(
    name: Name,
    status: Annotated[
        DeliveryStatus | None, typer.Option(case_sensitive=False, help="Only those with this status.")
    ] = None,
    first: Annotated[int, typer.Option(help="The most deliveries to list.")] = 20,
) -> None:
    """List a webhook's deliveries, newest first."""
    found, total = run_anywhere(lambda backend: list_deliveries(backend, name, status, first))
    if found:
        headings = ("Id", "Type", "Made", "Status", "Attempts", "Next attempt", "Last error")
        print_table(headings, map(_row, found))
    if total > len(found):
        out.print(f"{total - len(found):,} more: raise --first to see them.")
    elif not found:
        out.print("There are no such deliveries.")


def _row(delivery: Delivery) -> list[str]:
    return [
        *(delivery.message_id, delivery.type, _time(delivery.created_at), delivery.status.lower()),
        *(str(delivery.attempts), _time(delivery.next_attempt_at), delivery.last_error or ""),
    ]


def _time(at: datetime | None) -> str:
    return f"{at:%Y-%m-%d %H:%M:%S} UTC" if at else ""


@app.command()
def test(name: Name) -> None:
    """Send a test message from here, or from HEADWATER_URL if that is set. Exits with 1 if it does not arrive."""
    from headwater.writing.webhooks.sending import send_test

    delivery = run_anywhere(lambda backend: send_test(backend, name))
    if delivery.status is not DeliveryStatus.DELIVERED:
        raise HeadwaterError(f"The test message was not delivered. {delivery.last_error}")
    out.print(f"Delivered {delivery.message_id}.")


@app.command()
def resend(
    message_id: Annotated[str, typer.Argument(metavar="ID", help="An id from `webhooks deliveries`.")],
) -> None:
    """Queue a delivery that has ended, with the same id and body."""
    from headwater.writing.webhooks.sending import send_again

    run_anywhere(lambda backend: send_again(backend, message_id))
    out.print(f"Queued {message_id}. A running server sends it.")


@app.command()
def secret() -> None:
    """Print a new signing secret. It is stored nowhere."""
    out.print(new_secret())
