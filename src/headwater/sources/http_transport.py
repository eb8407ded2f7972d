"""Sending HTTP requests through the proxy, and with the certificates, that environment variables name."""

import os
import ssl
from contextlib import suppress
from functools import cache
from ipaddress import ip_address, ip_network
from urllib.request import getproxies

import httpx

from headwater.model.errors import UnavailableError


class EnvironmentTransport(httpx.AsyncBaseTransport):
    """Chooses a proxy for each request, so that a variable only matters to the requests that it covers.

    httpx itself fails on any entry that it cannot use, and knows no address ranges in NO_PROXY.
    """

    def __init__(self) -> None:
        self._tls = _tls(os.environ.get("SSL_CERT_FILE") or None, os.environ.get("SSL_CERT_DIR") or None)
        self._proxies = getproxies()
        self._transports: dict[str | None, httpx.AsyncHTTPTransport] = {}

    def proxy_variable(self, url: httpx.URL) -> str | None:
        """Return the name of the variable whose proxy carries a request to `url`, or None if none does."""
        if any(_exempts(entry, url) for entry in self._proxies.get("no", "").replace(",", " ").split()):
            return None
        return next((f"{key.upper()}_PROXY" for key in (url.scheme, "all") if key in self._proxies), None)

    async def handle_async_request(self, request: httpx.Request) -> httpx.Response:
        variable = self.proxy_variable(request.url)
        if variable not in self._transports:
            self._transports[variable] = self._through(variable)
        return await self._transports[variable].handle_async_request(request)

    async def aclose(self) -> None:
        for transport in self._transports.values():
            await transport.aclose()

    def _through(self, variable: str | None) -> httpx.AsyncHTTPTransport:
        if variable is None:
            return httpx.AsyncHTTPTransport(verify=self._tls)
        address = self._proxies[variable.removesuffix("_PROXY").lower()].strip()
        # No message quotes the address, which may hold a password.
        try:
            url = httpx.URL(address if "://" in address else f"http://{address}")
            if not url.host or (url.port or 0) > 65535:
                raise ValueError
            proxy = httpx.Proxy(url, ssl_context=self._tls if url.scheme == "https" else None)
            return httpx.AsyncHTTPTransport(verify=self._tls, proxy=proxy)
        except (ValueError, httpx.InvalidURL):
            raise UnavailableError(
                f"{variable} is not the address of an http, https or socks5 proxy. Write it as "
                "http://host:port, or list the host that needs no proxy in NO_PROXY."
            ) from None
        except ImportError:
            raise UnavailableError(
                f"{variable} names a SOCKS proxy. Run `pip install 'httpx[socks]'`, or list the host that "
                "needs no proxy in NO_PROXY."
            ) from None


def _exempts(entry: str, url: httpx.URL) -> bool:
    """Whether an entry of NO_PROXY covers `url`. It is `*`, an address, a range, or a domain and maybe a port."""
    if entry == "*":
        return True
    with suppress(ValueError):
        return ip_address(url.host) in ip_network(entry.strip("[]"), strict=False)
    scheme, _, name = entry.lower().rstrip("/").rpartition("://")
    name = name.lstrip("*.")
    host = f"[{url.host}]" if ":" in url.host else url.host
    port = url.port or (443 if url.scheme == "https" else 80)
    spellings = f".{host}", f".{host}:{port}"
    return scheme in ("", "all", url.scheme) and any(text.endswith(f".{name}") for text in spellings)


@cache
def _tls(file: str | None, folder: str | None) -> ssl.SSLContext:
    """Trust the authorities in the file and the folder, and the public ones unless both are given.

    OpenSSL too keeps its default folder when only a file is named, and its default file for only a folder.
    """
    try:
        if file and folder:
            return ssl.create_default_context(cafile=file, capath=folder)
        context = httpx.create_ssl_context(trust_env=False)
        if file or folder:
            context.load_verify_locations(file, folder)
    except OSError as error:
        fault = "holds no certificate in PEM form" if isinstance(error, ssl.SSLError) else "cannot be read"
        raise UnavailableError(f"The file that SSL_CERT_FILE names {fault}. Correct or unset it.") from None
    return context
