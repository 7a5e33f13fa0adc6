"""The deskhand process of one desktop, and the calls that are under way in it."""

import asyncio
import importlib.metadata
import itertools
import json
import os
import shutil
import subprocess
import sys
import threading
import weakref
from collections.abc import Mapping, Sequence
from concurrent.futures import Future, wait
from pathlib import Path
from typing import Any

from . import errors
from ._error import DeskhandError
from ._values import Secret

PROTOCOL_VERSION = 1
PROGRAM = "deskhand.exe" if sys.platform == "win32" else "deskhand"
GREETING = 0
# On Windows, Ctrl-C does not interrupt a wait for a lock.
POLL_SECONDS = 0.1
ENDING_SECONDS = 30

Reply = dict[str, Any]


def find_program() -> str:
    """DESKHAND_BINARY, or the program that came in the wheel, or the one on the PATH."""
    if named := os.environ.get("DESKHAND_BINARY"):
        return named
    # `pip install --target` puts it beside the package.
    places = [Path(__file__).parents[1] / "bin" / PROGRAM]
    for installed in importlib.metadata.distributions(name="deskhand"):
        places += [Path(str(file.locate())) for file in installed.files or () if file.name == PROGRAM]
    found = next((str(place.resolve()) for place in places if place.is_file()), None) or shutil.which(PROGRAM)
    if found is None:
        raise FileNotFoundError("The deskhand program is missing. Install the wheel again, or set DESKHAND_BINARY.")
    return found


def _failure(message: str, hint: str) -> Reply:
    return {"success": False, "errorType": "internal_error", "errorMessage": message, "hint": hint}


def _end(process: "subprocess.Popen[bytes]", owner: int) -> None:
    """The end of its input makes deskhand cancel its calls, release the keys and end its desktop."""
    if os.getpid() != owner or process.stdin is None:
        return
    try:
        process.stdin.close()
    except OSError:
        pass  # It has ended already.
    try:
        process.wait(ENDING_SECONDS)
    except subprocess.TimeoutExpired:
        process.kill()
        process.wait()


class _Calls:
    """Apart from `Server`, so that the reading thread does not keep that alive."""

    def __init__(self) -> None:
        self.lock = threading.Lock()
        self.waiting: dict[int, Future[Reply]] = {}
        self.ending: Reply | None = None

    def add(self, number: int) -> "Future[Reply]":
        future: Future[Reply] = Future()
        future.set_running_or_notify_cancel()
        with self.lock:
            if self.ending is None:
                self.waiting[number] = future
            else:
                future.set_result(self.ending)
        return future

    def read(self, process: "subprocess.Popen[bytes]") -> None:
        assert process.stdout is not None
        with process.stdout:
            for line in process.stdout:
                # A process that is killed may leave half a line.
                reply: Reply = json.loads(line) if line.endswith(b"\n") else {"id": None}
                with self.lock:
                    future = self.waiting.pop(reply.get("id", GREETING), None)
                if future is not None:
                    future.set_result(reply)
        ending = _failure(f"deskhand has ended, with status {process.wait()}.", "Make a new Desktop.")
        with self.lock:
            self.ending, left, self.waiting = ending, self.waiting, {}
        for future in left.values():
            future.set_result(ending)


class Server:
    """Any number of threads and tasks may call it at once."""

    def __init__(self, arguments: Sequence[str]) -> None:
        # In a group of its own, so that Ctrl-C cancels a call and does not end the desktop.
        apart: dict[str, Any] = {"start_new_session": True}
        if sys.platform == "win32":
            apart = {"creationflags": subprocess.CREATE_NEW_PROCESS_GROUP | subprocess.CREATE_NO_WINDOW}
        command = [find_program(), "serve", *arguments]
        self.process = subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, **apart)
        self._calls, self._numbers, self._writing = _Calls(), itertools.count(GREETING + 1), threading.Lock()
        self._secrets: set[str] = set()
        self._greeting = self._calls.add(GREETING)
        self._end = weakref.finalize(self, _end, self.process, os.getpid())
        threading.Thread(target=self._calls.read, args=[self.process], name="deskhand", daemon=True).start()

    def _write(self, line: bytes) -> None:
        assert self.process.stdin is not None
        try:
            with self._writing:
                self.process.stdin.write(line + b"\n")
                self.process.stdin.flush()
        except (OSError, ValueError):
            pass  # The reading thread fails each call of a process that has ended.

    def _encode(self, request: Mapping[str, Any]) -> tuple[bytes, set[str]]:
        """Also gives the secrets in it that deskhand does not know yet."""
        secrets: set[str] = set()

        def plain(value: object) -> object:
            if not isinstance(value, Secret):
                return os.fspath(value)  # type: ignore[call-overload]
            secrets.update(value._hidden)
            return value._text

        return json.dumps(request, default=plain, ensure_ascii=False).encode(), secrets - self._secrets

    def _send(self, number: int, line: bytes) -> "Future[Reply]":
        future = self._calls.add(number)
        self._write(line)
        return future

    def _cancel(self, number: int) -> None:
        self._write(b'{"id": %d, "method": "cancel"}' % number)

    def _checked(self, reply: Reply) -> Reply:
        __tracebackhide__ = True
        if reply.get("protocolVersion", PROTOCOL_VERSION) != PROTOCOL_VERSION:
            message = f"The deskhand program is version {reply['version']}, which this client cannot talk to."
            raise errors.InternalError(_failure(message, "Install the wheel again, and unset DESKHAND_BINARY."))
        if not reply["success"]:
            raise DeskhandError.of(reply)
        return reply

    def greeting(self) -> Reply:
        __tracebackhide__ = True
        while not self._greeting.done():
            wait([self._greeting], POLL_SECONDS)
        return self._checked(self._greeting.result())

    def call(self, request: Mapping[str, Any]) -> Reply:
        __tracebackhide__ = True
        self.greeting()
        number = next(self._numbers)
        line, secrets = self._encode({"id": number, **request})
        for secret in secrets:
            self.call({"method": "keep_secret", "params": {"text": secret}})
            self._secrets.add(secret)
        future = self._send(number, line)
        try:
            while not wait([future], POLL_SECONDS).done:
                pass
        except BaseException:
            # The exception goes on only once the action has stopped, and no key is down.
            self._cancel(number)
            wait([future], ENDING_SECONDS)
            raise
        return self._checked(future.result())

    def close(self) -> None:
        self._end()

    async def greeting_async(self) -> Reply:
        __tracebackhide__ = True
        return self._checked(
            self._greeting.result() if self._greeting.done() else await asyncio.wrap_future(self._greeting)
        )

    async def call_async(self, request: Mapping[str, Any]) -> Reply:
        __tracebackhide__ = True
        await self.greeting_async()
        number = next(self._numbers)
        line, secrets = self._encode({"id": number, **request})
        for secret in secrets:
            await self.call_async({"method": "keep_secret", "params": {"text": secret}})
            self._secrets.add(secret)
        future = asyncio.wrap_future(self._send(number, line))
        try:
            return self._checked(await asyncio.shield(future))
        except asyncio.CancelledError:
            self._cancel(number)
            await asyncio.wait([future], timeout=ENDING_SECONDS)
            raise

    async def close_async(self) -> None:
        await asyncio.to_thread(self._end)
