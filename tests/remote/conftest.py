"""Fixtures of the tests of commands through a server."""

from tests.remote.terminal import terminal  # noqa: F401
