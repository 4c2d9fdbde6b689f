"""Carries a connection to the loopback port, adding the token to each call."""

import asyncio
import contextlib

_PREFACE_BYTES, _FRAME_HEAD_BYTES = 24, 9
_HEADERS, _CONTINUATION, _END_HEADERS = 1, 9, 4
_NEVER_INDEXED = b"\x10"  # so that the client's own table of headers stays in step


async def relay(
    reader: asyncio.StreamReader, writer: asyncio.StreamWriter, port: int, header: tuple[str, str]
) -> None:
    """The header's name and value have under 127 bytes each."""
    field = _NEVER_INDEXED + b"".join(bytes([len(text)]) + text.encode() for text in header)
    with contextlib.closing(writer), contextlib.suppress(OSError):
        replies, requests = await asyncio.open_connection("127.0.0.1", port)
        halves = [
            asyncio.create_task(_sign(reader, requests, field)),
            asyncio.create_task(_copy(replies, writer)),
        ]
        try:
            await asyncio.wait(halves, return_when=asyncio.FIRST_COMPLETED)
        finally:
            requests.close()
            for half in halves:
                half.cancel()
            await asyncio.gather(*halves, return_exceptions=True)


async def _sign(reader: asyncio.StreamReader, writer: asyncio.StreamWriter, field: bytes) -> None:
    """Each block of HTTP/2 headers gets one more frame, which holds the field."""
    writer.write(await reader.readexactly(_PREFACE_BYTES))
    while True:
        head = bytearray(await reader.readexactly(_FRAME_HEAD_BYTES))
        payload = await reader.readexactly(int.from_bytes(head[:3]))
        if head[3] in (_HEADERS, _CONTINUATION) and head[4] & _END_HEADERS:
            head[4] ^= _END_HEADERS
            payload += (
                len(field).to_bytes(3) + bytes([_CONTINUATION, _END_HEADERS]) + head[5:] + field
            )
        writer.write(head + payload)
        await writer.drain()


async def _copy(reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
    while data := await reader.read(1 << 16):
        writer.write(data)
        await writer.drain()
