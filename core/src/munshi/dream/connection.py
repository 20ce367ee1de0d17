"""The HTTP client through which a provider or an embedder reaches its server."""

from collections.abc import Mapping
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    import httpx2

_JSON = "application/json"


def http_client(url: str, headers: Mapping[str, str], timeout: float) -> "httpx2.Client":
    """Make a client that posts JSON to the server at `url` with `headers` and no others.

    Hand it to a vendor's SDK, which would otherwise add keys, ids and headers from the environment.
    It follows no redirect. It uses the user's proxy only for HTTPS to another machine, where the
    proxy carries a tunnel that it cannot read.
    """
    import httpx2

    def replace_headers(request: httpx2.Request) -> None:
        chosen = httpx2.Headers({"Accept": _JSON, "Content-Type": _JSON, "User-Agent": "munshi"})
        chosen.update(headers)
        if request.url.userinfo:  # The client has turned the URL's password into this header.
            chosen["Authorization"] = request.headers["Authorization"]
        plain = httpx2.Request(request.method, request.url, headers=chosen, content=request.read())
        request.headers = plain.headers

    server = httpx2.URL(url)
    secure = server.scheme == "https"
    return httpx2.Client(
        timeout=timeout,
        verify=httpx2.create_ssl_context(trust_env=secure),
        trust_env=secure and not _is_this_machine(server.host),
        event_hooks={"request": [replace_headers]},
    )


def _is_this_machine(host: str) -> bool:
    import ipaddress
    import socket

    name = host.removesuffix(".")
    if name.rpartition(".")[2] == "localhost" or name == socket.gethostname().lower():
        return True
    try:  # This reads every spelling of an address, such as 127.1, and asks no name server.
        found = socket.getaddrinfo(name, None, flags=socket.AI_NUMERICHOST)
    except socket.gaierror:
        return False
    address = ipaddress.ip_address(found[0][4][0])
    address = getattr(address, "ipv4_mapped", None) or address
    return address.is_loopback or address.is_unspecified
