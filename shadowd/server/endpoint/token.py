"""Refuses every call, of any service, that lacks the token."""

import secrets
from typing import Any

import grpc


async def _refuse(requests: object, context: Any) -> None:
    await context.abort(grpc.StatusCode.UNAUTHENTICATED, "This call lacks shadowd's token.")


class TokenCheck(grpc.aio.ServerInterceptor):
    def __init__(self) -> None:
        self.token = secrets.token_hex(32)
        self.header = "authorization", f"Bearer {self.token}"

    async def intercept_service(self, continuation: Any, handler_call_details: Any) -> Any:
        name, wanted = self.header
        for key, value in handler_call_details.invocation_metadata or ():
            if key == name and secrets.compare_digest(ascii(value), ascii(wanted)):
                return await continuation(handler_call_details)
        return grpc.stream_stream_rpc_method_handler(_refuse)
