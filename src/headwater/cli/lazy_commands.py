"""Groups of commands that load a command only when it is asked for. Loading all takes longer than most run."""

from collections.abc import Callable, Collection
from typing import Any

import typer
from typer.core import TyperGroup
from typer.main import get_group


class LazyGroup(TyperGroup):
    """A group whose subclass names its commands, and loads each."""

    def names(self) -> Collection[str]:
        raise NotImplementedError

    def load(self, name: str) -> Any:
        raise NotImplementedError

    def list_commands(self, ctx: Any) -> list[str]:
        return list(dict.fromkeys([*self.names(), *self.commands]))

    def get_command(self, ctx: Any, cmd_name: str) -> Any:
        # For a name that is mistyped all are loaded, so that Typer can suggest the nearest.
        known = self.names()
        for name in [cmd_name] if cmd_name in known else known:
            if name not in self.commands:
                self.commands[name] = self.load(name)
        return self.commands.get(cmd_name)


def as_command(name: str, definition: typer.Typer | Callable[..., None], **settings: Any) -> Any:
    """Turn a function into a command, or a Typer app into a group of commands."""
    holder = typer.Typer(add_completion=False, rich_markup_mode=None)
    if isinstance(definition, typer.Typer):
        holder.add_typer(definition, name=name, **settings)
    else:
        holder.command(name, **settings)(definition)
    return get_group(holder).commands[name]
