"""The HTTP side of every network protocol: addresses, headers, proxies, TLS and connection errors."""

import errno
import ipaddress
import os
import re
import ssl
import urllib.request
from base64 import b64encode
from collections.abc import AsyncIterator, Collection, Mapping
from contextlib import asynccontextmanager, suppress
from typing import Any

import aiohttp
import orjson
from yarl import URL

from turnproof.agents.http_body import read_body
from turnproof.agents.http_errors import CHECK_URL, failure_of_response
from turnproof.agents.protocol import Cause, Context, Failure
from turnproof.agents.secrets import Secrets
from turnproof.confidential import SECRET_NAME
from turnproof.connection import Connection, public_url
from turnproof.errors import InputError
from turnproof.messages import msg
from turnproof.version import __version__
from turnproof.wire.values import Malformed

TEST_HEADER = "X-Turnproof-Test"
CONNECT_TIMEOUT = 8.0
# Below the five seconds after which uvicorn and Node close an idle connection, perhaps under a request.
_KEEP_ALIVE = 4.0
_TLS_OPTIONS = ("ca_file", "cert_file", "key_file", "key_password_env")
_HEADER_NAME = re.compile(r"[\w!#$%&'*+.^`|~-]+", re.ASCII)


def parse_url(address: str, secrets: Secrets) -> URL:
    try:
        url = URL(address)
        valid = url.scheme in ("http", "https") and url.host and " " not in url.host and url.port
    except ValueError:
        valid = False
    if not valid:
        raise InputError(
            "{address!r} is not a valid http:// or https:// URL.", public_url(address.rpartition("@")[2])
        )
    # Errors quote a host in lower case.
    for spelling in {address, str(url)}:
        secrets.learn({"endpoint": spelling})
    return url


def with_path(url: URL, path: str) -> URL:
    """`url` with `path` at the end of its own, without repeating the part of it that is there already."""
    own = url.raw_path.rstrip("/")
    if own.endswith(path):
        return url
    cuts = [index for index, character in enumerate(path) if character == "/"]
    overlap = max(cut for cut in cuts if own.endswith(path[:cut]))
    return url.with_path(own + path[overlap:], encoded=True, keep_query=True)


class Transport:
    """`options` are the names that the protocol reads from the connection, beside those read here."""

    def __init__(
        self,
        connection: Connection,
        context: Context,
        *,
        options: Collection[str] = (),
        default_url: str = "",
    ) -> None:
        known = {*_TLS_OPTIONS, "proxy", *options}
        if unknown := connection.options.keys() - known:
            raise InputError(
                "Unknown option {unknown!r}. This protocol's options are: {names}.",
                min(unknown),
                ", ".join(sorted(known)),
            )
        self._secrets = context.secrets
        self._key_name = connection.api_key_env
        url = parse_url(context.address or default_url, context.secrets)
        self.url = url.with_user(None)
        self._headers = {TEST_HEADER: "1", "User-Agent": f"turnproof/{__version__}"}
        self._own_headers = {name.lower() for name in connection.headers}
        if url.user or url.password:
            credentials = f"{url.user or ''}:{url.password or ''}".encode()
            self.set_header("Authorization", f"Basic {b64encode(credentials).decode()}")
        for name, value in connection.headers.items():
            self._put_header(name, context.secrets.expand(value))
        self._proxy = str(connection.options.get("proxy") or "")
        self._proxies: dict[tuple[str, str], URL | None] = {}
        self._tls = _tls(connection.options, context.secrets)
        if "connector" not in context.shared:
            # It reuses a connection only for the same host, proxy and TLS settings.
            context.shared["connector"] = aiohttp.TCPConnector(limit=0, keepalive_timeout=_KEEP_ALIVE)
            context.resources.push_async_callback(context.shared["connector"].close)
        self._session = aiohttp.ClientSession(
            connector=context.shared["connector"],
            connector_owner=False,
            # Cookies would carry one dialog's session into the next.
            cookie_jar=aiohttp.DummyCookieJar(),
            timeout=aiohttp.ClientTimeout(connect=min(CONNECT_TIMEOUT, context.limits.timeout * 0.9)),
        )
        context.resources.push_async_callback(self._session.close)

    def key(self, vendor_variable: str = "", vendor_host: str = "") -> str | None:
        """The key named for this endpoint. A vendor's usual variable serves only that vendor's own host."""
        if self._key_name:
            return self._secrets.require(self._key_name)
        at_vendor = self.url.scheme == "https" and re.fullmatch(vendor_host, self.url.host or "")
        if at_vendor and not any(map(SECRET_NAME.search, self._own_headers)):
            return self._secrets.require(vendor_variable)
        return None

    def use_bearer(self, key: str | None) -> None:
        if key:
            self.set_header("Authorization", f"Bearer {key}")

    def set_header(self, name: str, value: str) -> None:
        """For every request from now on, unless the user gave that header a value."""
        if name.lower() not in self._own_headers:
            self._put_header(name, value)

    def _put_header(self, name: str, value: str) -> None:
        if not _HEADER_NAME.fullmatch(name) or not value.isprintable():
            raise InputError(
                "The header {name!r} has a line break or another character that HTTP forbids.", name
            )
        if SECRET_NAME.search(name):
            self._secrets.add(value)
        self._headers = {k: v for k, v in self._headers.items() if k.lower() != name.lower()} | {name: value}

    @asynccontextmanager
    async def send(
        self,
        url: URL,
        body: Any = None,
        *,
        method: str = "POST",
        form: Mapping[str, str] | None = None,
        headers: Mapping[str, str] | None = None,
    ) -> AsyncIterator[aiohttp.ClientResponse]:
        """A successful response. All else is a Failure, as is an answer whose shape the block trips on."""
        sent = {} if body is None else {"Content-Type": "application/json"}
        data = form if body is None else orjson.dumps(body, default=dict)
        proxy = self._proxy_for(url)
        try:
            async with self._session.request(
                method,
                url,
                data=data,
                headers={**sent, **self._headers, **(headers or {})},
                proxy=proxy,
                ssl=self._tls,
                allow_redirects=False,
            ) as response:
                if response.status >= 300:
                    failure = failure_of_response(
                        response.status, response.headers, await read_body(response)
                    )
                    if proxy:
                        failure.args = (msg("{failure} (asked{through})", failure, _through(proxy)),)
                    raise failure
                yield response
        except (aiohttp.ClientError, aiohttp.http.HttpProcessingError, ConnectionError) as error:
            raise _connection_failure(error, proxy) from error
        except (LookupError, TypeError, AttributeError, ValueError, Malformed) as error:
            problem = msg(
                "the answer does not have the expected form ({kind}: {error})", type(error).__name__, error
            )
            raise Failure(problem, Cause.GARBLED, advice=CHECK_URL) from error

    def _proxy_for(self, url: URL) -> URL | None:
        place = url.scheme, url.raw_authority
        if place not in self._proxies:
            address = self._proxy or _system_proxy(url)
            self._proxies[place] = parse_url(address, self._secrets) if address else None
        return self._proxies[place]


def _system_proxy(url: URL) -> str | None:
    """aiohttp's own `trust_env` looks this up for every request, and sends ~/.netrc passwords too."""
    proxies = urllib.request.getproxies()
    address = proxies.get(url.scheme) or proxies.get("all")
    if not address or urllib.request.proxy_bypass(url.raw_authority) or _in_range(url, proxies.get("no", "")):
        return None
    if address.lower().startswith("socks"):
        raise InputError(
            "The environment names a SOCKS proxy, and only HTTP proxies work. "
            "Add {host} to NO_PROXY, or give an HTTP proxy.",
            url.host,
        )
    return address if "://" in address else f"http://{address}"


def _in_range(url: URL, no_proxy: str) -> bool:
    """curl and requests take CIDR ranges in NO_PROXY; urllib does not."""
    for entry in no_proxy.split(","):
        with suppress(ValueError):
            if ipaddress.ip_address(url.host or "") in ipaddress.ip_network(entry.strip(), strict=False):
                return True
    return False


def _tls(options: Mapping[str, Any], secrets: Secrets) -> ssl.SSLContext | bool:
    ca_file, cert_file, key_file, variable = (str(options.get(name) or "") for name in _TLS_OPTIONS)
    if not (ca_file or cert_file or key_file):
        return True
    context = ssl.create_default_context()
    try:
        if ca_file:
            context.load_verify_locations(ca_file)
    except OSError as error:
        raise InputError(
            "ca_file: {ca_file} is not a readable file of PEM certificates: {error}", ca_file, error
        ) from error
    try:
        if cert_file or key_file:
            # With no password at all, OpenSSL would ask for one at the terminal.
            context.load_cert_chain(cert_file, key_file or None, variable and secrets.require(variable))
    except OSError as error:
        raise InputError(
            "The client certificate cannot be loaded: {error}. cert_file and key_file name its PEM files, "
            "and key_password_env the variable that holds the key's password.",
            error,
        ) from error
    return context


def _through(proxy: URL | None) -> str:
    return msg(" through the proxy {host}:{port}", proxy.host, proxy.port) if proxy else ""


def _connection_failure(error: Exception, proxy: URL | None) -> Failure:
    through, cause = _through(proxy), Cause.UNREACHABLE
    if isinstance(error, aiohttp.ClientConnectorCertificateError):
        problem = msg("the TLS certificate is not trusted: {error}", error.certificate_error)
        advice = msg("For a private CA, name its PEM file in the option ca_file or in SSL_CERT_FILE.")
        cause = Cause.MISDIRECTED
    elif isinstance(error, aiohttp.ClientSSLError):
        problem = msg("TLS failed: {error}", error.os_error)
        advice = msg("Check whether the URL should start with http://.")
    elif isinstance(error, aiohttp.ClientHttpProxyError):
        problem = msg("cannot connect{through}: HTTP {status}", through, error.status)
        advice = msg("Check the proxy's address, user and password, or list the host in NO_PROXY.")
    elif isinstance(error, aiohttp.ClientConnectorError) and error.errno == errno.EACCES:
        problem = msg("cannot connect{through}: {error}", through, error.strerror)
        advice, cause = msg("Check the URL."), Cause.FATAL
    elif isinstance(error, aiohttp.ClientConnectorError | aiohttp.ConnectionTimeoutError):
        problem = msg("cannot connect{through}: {error}", through, _reason(error))
        advice = msg("Check that the service is running and that the URL is right.")
    else:
        # The text of a response error holds the URL with its query.
        detail = error.message if isinstance(error, aiohttp.ClientResponseError) else error
        return Failure(msg("the connection broke{through}: {detail}", through, detail))
    return Failure(problem, cause, advice=advice)


def _reason(error: OSError) -> str:
    if isinstance(error, aiohttp.ClientConnectorDNSError):
        return msg("the host {host} is not known", error.host)
    if error.errno == errno.ECONNREFUSED:
        return msg("Connection refused")
    return os.strerror(error.errno) if error.errno else msg("no response")
