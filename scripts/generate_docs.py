"""Writes docs/reference/settings.md from `Settings`, and docs/reference/commands.md from the Typer app.

Usage: .venv/bin/python scripts/generate_docs.py    tests/docs fails while either page is out of date.
"""

import inspect
from collections.abc import Iterable, Iterator
from enum import Enum
from pathlib import Path
from typing import Any, get_args

import typer
from pydantic.fields import FieldInfo
from typer.main import get_command

from headwater.cli.main import app
from headwater.settings import Settings

REFERENCE = Path(__file__).resolve().parent.parent / "docs" / "reference"
NOTICE = "<!-- Written by scripts/generate_docs.py. Change {source}, and run it again. -->"

# In words, so that the page is the same wherever it is generated.
DEFAULTS_BY_MACHINE = {"home": "The platform's data folder", "write_process": "`true`, except on Windows"}

OTHER_VARIABLES = {
    "`HEADWATER_URL`, `HEADWATER_TOKEN`": "A server to [work through](through-a-server.md), and its token.",
    "The one that a credential's `secret_env` names": "The secret of a [source](sources.md).",
    "Those that a webhook's `url_env` and `secret_env` name": "Its [URL and signing secret](webhooks.md).",
    "`PGHOST`, `PGPORT`, `PGPASSWORD`": "What the URL given to [`import postgres`](postgres.md) leaves out.",
    "`TMPDIR`": "Where a sync puts the rows of a table or an API while it [reads them](sources.md).",
    "`PROMETHEUS_MULTIPROC_DIR`": "Where workers add up their metrics. `serve` sets it if it has several.",
    "`HEADWATER_SKIP_WEB_BUILD`": "If set while [installing](../how-to/install.md), leaves out the web pages.",
}


def table(heads: Iterable[str], rows: Iterable[Iterable[str]]) -> str:
    def line(cells: Iterable[str]) -> str:
        return "| " + " | ".join(" ".join(cell.split()).replace("|", r"\|") for cell in cells) + " |"

    heads = list(heads)
    return "\n".join([line(heads), "|---" * len(heads) + "|", *map(line, rows)])


def page(*blocks: str) -> str:
    return "\n\n".join(filter(None, blocks)) + "\n"


def setting_default(name: str, field: FieldInfo) -> str:
    if name in DEFAULTS_BY_MACHINE:
        return DEFAULTS_BY_MACHINE[name]
    if field.default_factory:
        raise SystemExit(f"The default of {name} is computed. Describe it in DEFAULTS_BY_MACHINE.")
    if field.default is None or field.default == ():
        return "Unset"
    shown = f"`{str(field.default).lower() if isinstance(field.default, bool) else field.default}`"
    return f"{shown} ({field.default / 2**20:g} MiB)" if name.endswith("_bytes") else shown


def setting_meaning(name: str, field: FieldInfo) -> str:
    if not field.description:
        raise SystemExit(f"Give Settings.{name} a description.")
    bounds = {
        key: getattr(rule, key) for rule in field.metadata for key in ("ge", "le") if hasattr(rule, key)
    }
    return field.description + (" From {ge} to {le}.".format(**bounds) if len(bounds) == 2 else "")


def settings_page() -> str:
    rows = (
        (f"`HEADWATER_{name.upper()}`", setting_default(name, field), setting_meaning(name, field))
        for name, field in Settings.model_fields.items()
    )
    return page(
        "# Settings",
        NOTICE.format(source="src/headwater/settings.py"),
        "Each setting is an environment variable, and an empty one counts as unset. In [Python](python.md)\n"
        "it is also a field of `Settings`, in lower case and without `HEADWATER_`. [Limits](limits.md) says\n"
        "what happens to a request that exceeds a limit.",
        table(("Variable", "Default", "Meaning"), rows),
        "## Other variables",
        "These are not fields of `Settings`. Those that only the tests read are under\n"
        "[working on Headwater](../how-to/develop.md#variables).",
        table(("Variable", "Meaning"), OTHER_VARIABLES.items()),
    )


def commands(command: Any, name: str, parent: typer.Context | None = None) -> Iterator[tuple[str, Any]]:
    """Yield a command and all those below it, each with its full name."""
    yield name, command
    if is_group(command):
        # Through the methods and not `.commands`, since a group may load its commands only when asked.
        context = typer.Context(command, parent=parent)
        for child_name in command.list_commands(context):
            child = command.get_command(context, child_name)
            if not child.hidden:
                yield from commands(child, f"{name} {child_name}", context)


def is_group(command: Any) -> bool:
    return hasattr(command, "list_commands")


def choices(parameter: Any) -> list[str]:
    """The values that a parameter is limited to, if any."""
    if hasattr(parameter, "type"):  # Typer's older releases describe a parameter with Click's types.
        return list(getattr(parameter.type, "choices", ()))
    annotation = parameter.type_descriptor.annotation
    kinds = (kind for kind in (annotation, *get_args(annotation)) if inspect.isclass(kind))
    return [member.value for kind in kinds if issubclass(kind, Enum) for member in kind]


def is_argument(parameter: Any) -> bool:
    return parameter.param_type_name == "argument"


def spelling(parameter: Any) -> str:
    """A parameter as it is typed: `DATASET`, `[COLUMN]`, `--depth N` or `--dry-run`."""
    if is_argument(parameter):
        name = parameter.metavar or parameter.name.upper() + "..." * (parameter.nargs == -1)
        return name if parameter.required or name.startswith("[") else f"[{name}]"
    flags = ", ".join([*parameter.opts, *parameter.secondary_opts])
    value = parameter.metavar or ("CHOICE" if choices(parameter) else parameter.name.upper())
    return flags if parameter.is_flag else f"{flags} {value}"


def parameter_meaning(parameter: Any) -> str:
    sentences = [parameter.help or ""]
    if (allowed := choices(parameter)) and "|" not in (parameter.metavar or ""):
        sentences.append(f"One of {', '.join(f'`{value}`' for value in allowed)}.")
    if parameter.required and not is_argument(parameter):
        sentences.append("Required.")
    default = parameter.default.value if isinstance(parameter.default, Enum) else parameter.default
    if isinstance(default, str | int | float) and default is not False:
        sentences.append(f"Default: `{default}`.")
    return " ".join(sentences)


def help_of(command: Any) -> str:
    return inspect.cleandoc(command.help or "")


def parameter_table(command: Any) -> str:
    shown = (parameter for parameter in command.params if not parameter.hidden)
    rows = [(f"`{spelling(parameter)}`", parameter_meaning(parameter)) for parameter in shown]
    return table(("Argument or option", "Meaning"), rows) if rows else ""


def command_section(name: str, command: Any) -> str:
    arguments = [spelling(parameter) for parameter in command.params if is_argument(parameter)]
    usage = " ".join([name, *arguments, *["[OPTIONS]"] * (len(arguments) < len(command.params))])
    return page(f"## {name}", f"    {usage}", help_of(command), parameter_table(command)).rstrip()


def commands_page() -> str:
    (_, root), *below = commands(get_command(app), "headwater")
    runnable = {name: command for name, command in below if not is_group(command)}
    overview = (
        (f"[`{name}`](#{name.replace(' ', '-')})", help_of(command).partition("\n\n")[0])
        for name, command in runnable.items()
    )
    return page(
        "# Commands",
        NOTICE.format(source="the help texts in src/headwater"),
        "Every command takes `--help`, and reads the [settings](settings.md).",
        table(("Command", "What it does"), overview),
        "`headwater` itself takes:",
        parameter_table(root),
        *(command_section(name, command) for name, command in runnable.items()),
    )


PAGES = {REFERENCE / "settings.md": settings_page, REFERENCE / "commands.md": commands_page}


def main() -> None:
    for path, generate in PAGES.items():
        path.write_text(generate(), encoding="utf-8", newline="\n")


if __name__ == "__main__":
    main()
