"""The HTTP proxy through which a command reaches the hosts that its policy names."""

import asyncio
import contextlib
import ipaddress
import re
import socket
from collections.abc import AsyncIterator, Awaitable, Callable, Sequence
from dataclasses import dataclass

from shadowd.addresses import HostRule

Stream = tuple[asyncio.StreamReader, asyncio.StreamWriter]

_REQUEST = re.compile(
    rb"(?:CONNECT (?P<tunnel>\S+)|(?P<method>[A-Z]+) http://(?P<host>[^/?\s]+)(?P<path>\S*))"
    rb" (?P<version>HTTP/1\.\d)\r\n"
)
_OF_THIS_HOP = re.compile(rb"(?im)^(proxy-[\w-]+|connection|keep-alive|host):.*\n")
# Those of clouds that are not link-local.
_METADATA = ("100.100.100.200", "168.63.129.16", "192.0.0.192", "fd00:ec2::254", "fd20:ce::254")
_TO_CONNECT = 30.0


async def addresses_of(name: str) -> list[str]:
    found = await asyncio.get_running_loop().getaddrinfo(name, None, type=socket.SOCK_STREAM)
    return list(dict.fromkeys(str(entry[4][0]) for entry in found))


def is_allowed(rules: Sequence[HostRule], address: str, port: int) -> bool:
    """For what an allowed name leads to. This machine and its cloud must themselves be named."""
    found = ipaddress.ip_address(address)
    found = getattr(found, "ipv4_mapped", None) or found
    is_own = found.is_loopback or found.is_unspecified
    if not (is_own or found.is_link_local or found.is_multicast or str(found) in _METADATA):
        return True
    names = [str(found), *(["localhost"] if found.is_loopback else [])]
    return any(rule.covers(HostRule(name, port)) for rule in rules for name in names)


@contextlib.asynccontextmanager
async def closing(stream: Stream) -> AsyncIterator[None]:
    """What is still unsent is waited for, unless the task is cancelled."""
    try:
        yield
        stream[1].close()
        await stream[1].wait_closed()
    except BaseException:
        stream[1].transport.abort()
        raise


async def relay(one: Stream, other: Stream) -> None:
    """Until both have ended, or either breaks. It closes the other."""

    async def copy(reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
        while data := await reader.read(1 << 18):
            writer.write(data)
            await writer.drain()
        writer.write_eof()

    async with closing(other):
        try:
            async with asyncio.TaskGroup() as both:
                both.create_task(copy(one[0], other[1]))
                both.create_task(copy(other[0], one[1]))
        except* OSError:
            pass


@dataclass(frozen=True, slots=True)
class Proxy:
    rules: Sequence[HostRule]
    tell: Callable[[str], None]
    resolve: Callable[[str], Awaitable[list[str]]] = addresses_of

    async def serve(self, client: Stream) -> None:
        try:
            head = await client[0].readuntil(b"\r\n\r\n")
            if not (asked := _REQUEST.match(head)):
                raise ValueError
            host = HostRule.parse((asked["tunnel"] or asked["host"]).decode())
        except (ValueError, EOFError, asyncio.LimitOverrunError):
            return _answer(client, "400 Bad Request", "This proxy takes CONNECT and http:// URLs.")
        try:
            server = await self._dial(HostRule(host.name, host.port or 80))
        except _Barred as refusal:
            self.tell(str(refusal))
            return _answer(client, "403 Forbidden", str(refusal))
        except (OSError, UnicodeError) as error:
            why = str(error) or "no answer"
            self.tell(text := f"{host} is allowed, but could not be reached ({why}).")
            return _answer(client, "502 Bad Gateway", text)
        if asked["tunnel"]:
            client[1].write(b"HTTP/1.1 200 Connection established\r\n\r\n")
        else:  # a later request on this connection could be meant for another host
            path = b"/" + asked["path"].removeprefix(b"/")
            first = b"%b %b %b\r\n" % (asked["method"], path, asked["version"])
            own = b"Host: %b\r\nConnection: close\r\n" % asked["host"]
            server[1].write(first + own + _OF_THIS_HOP.sub(b"", head[asked.end() :]))
        return await relay(client, server)

    async def _dial(self, host: HostRule) -> Stream:
        """It resolves once, and dials an address that it has checked."""
        if not any(rule.covers(host) for rule in self.rules):
            flag = host._replace(port=0) if host.port in (80, 443) else host
            raise _Barred(f"The sandbox refused the host {host}. --allow-host {flag} allows it.")
        found = await self.resolve(host.name)
        allowed = [address for address in found if is_allowed(self.rules, address, host.port)]
        if not allowed:
            inner = HostRule(found[0], host.port)
            why = f"which leads to {inner.name}. --allow-host {inner} allows that too"
            raise _Barred(f"The sandbox refused the host {host}, {why}.")
        for address in allowed[:-1]:
            with contextlib.suppress(OSError):
                return await _connect(address, host.port, _TO_CONNECT / len(allowed))
        return await _connect(allowed[-1], host.port, _TO_CONNECT)


class _Barred(Exception):
    pass


async def _connect(address: str, port: int, seconds: float) -> Stream:
    async with asyncio.timeout(seconds):
        return await asyncio.open_connection(address, port)


def _answer(client: Stream, status: str, text: str) -> None:
    body = f"{text}\n".encode()
    head = f"HTTP/1.1 {status}\r\nContent-Length: {len(body)}\r\nConnection: close\r\n\r\n"
    client[1].write(head.encode() + body)
