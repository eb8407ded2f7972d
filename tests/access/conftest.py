from tests.clients.conftest import connect, serve  # noqa: F401
