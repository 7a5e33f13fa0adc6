"""What a desktop, an application and a locator share."""

from collections.abc import Mapping
from typing import Any

from .. import errors
from .._server import Reply, Server
from .._values import milliseconds


class Handle:
    def __init__(self, server: Server, options: Mapping[str, Any]) -> None:
        self._server = server
        self._options = options
        """The target, and the other members that each of its requests has."""

    async def _call(self, method: str, params: Mapping[str, Any], timeout: int | None, is_whole: bool = False) -> Reply:
        __tracebackhide__ = True
        if method in ("fill", "type") and params["text"] is None:
            raise TypeError(f'{method} takes text, and not None. To empty a field, fill it with "".')
        request = {"method": method, "params": {key: value for key, value in params.items() if value is not None}}
        limit = {} if timeout is None else {"timeoutMs": milliseconds(timeout)}
        reply = await self._server.call_async({**self._options, **request, **limit})
        if is_whole and reply.get("partial"):
            message = " ".join(["Only a part could be read.", *reply["warnings"]])
            hint = "Pass allow_partial=True to get that part."
            raise errors.NotAppliedError({"errorType": "not_applied", "errorMessage": message, "hint": hint})
        return reply
