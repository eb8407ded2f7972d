"""The demo behind an identity provider, for the tests of signing in and of the playground."""

import threading
from contextlib import ExitStack

import pytest

from tests.explorer.site import Site
from tests.harness import Command
from tests.server.test_jwts import Provider

_SITE = pytest.StashKey()


class GuardedSite(Site):
    """Needs a token from the start. It takes the provider's JWTs as well as its own tokens."""

    def __init__(self, url, provider):
        self.url = url
        self.provider = provider
        self.tokens = {"admin": provider.sign(groups=["operators"])}
        self.tokens = {"admin": self.token("admin", admin=True), "support-app": self.token("support-app")}

    def revocable(self, principal):
        """An administrator's token, and a function that revokes it."""
        made = self.ask(
            "mutation($p: String!) { createToken(principal: $p, admin: true) { secret token { id } } }",
            p=principal,
        )
        revoke = "mutation($id: ID!) { revokeToken(id: $id) { id } }"
        return made["secret"], lambda: self.ask(revoke, id=made["token"]["id"])


@pytest.fixture(scope="session")
def site(request, tmp_path_factory):
    """pytest runs a fixture once for each module that imports it, so the first one's server is stashed."""
    stash = request.config.stash
    with ExitStack() as stack:
        if _SITE not in stash:
            provider = stack.enter_context(Provider())
            threading.Thread(target=provider.serve_forever, args=(0.05,), daemon=True).start()
            stack.callback(provider.shutdown)
            command = Command("", tmp_path_factory.mktemp("guarded"))
            del command.env["HEADWATER_DATABASE_URL"]
            serving = command.serving(
                command="demo",
                HEADWATER_WRITE_PROCESS="false",
                no_proxy="127.0.0.1",
                HEADWATER_JWT_ISSUER=provider.issuer,
                HEADWATER_JWT_AUDIENCE="lineage",
                HEADWATER_JWT_ADMIN_GROUP="operators",
            )
            stash[_SITE] = GuardedSite(stack.enter_context(serving), provider)
        yield stash[_SITE]
