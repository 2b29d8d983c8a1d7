"""Run a model in a child process, which yields to turns and returns its memory when it ends."""

import contextlib
import os
import subprocess
import sys
import threading
from collections.abc import Callable
from typing import IO, Any, TypeVar

import msgspec

from heldtrue.inference.models import ModelUnavailable, start_child

Asked = TypeVar("Asked")
Answer = TypeVar("Answer")

_NICENESS = 10
_LENGTH_BYTES = 4


class Child:
    """It starts at the first `ask` and ends at `close`; either may follow the other."""

    def __init__(self, module: str, model: str) -> None:
        self._module, self._model = module, model
        self._lock = threading.Lock()
        self.process: subprocess.Popen[bytes] | None = None

    def ask(self, request: object, kind: type[Answer]) -> Answer:
        with self._lock:
            child = self.process = self.process or start_child(self._module, self._model)
            assert child.stdin and child.stdout
            try:
                _send(child.stdin, request)
                reply: Answer | str = _receive(child.stdout, kind | str)
            except (OSError, ValueError, EOFError):  # ValueError: `close` shut the pipes meanwhile.
                reply = f"{self._model}: its process ended before it answered"
        if isinstance(reply, str):
            self.close()
            raise ModelUnavailable(reply)
        return reply

    def close(self) -> None:
        """Returns at once, also while another thread waits in `ask`."""
        child, self.process = self.process, None
        if child:
            with contextlib.suppress(BrokenPipeError), child:
                child.kill()


def answer_parent(kind: type[Asked], answer: Callable[[Asked], object]) -> None:
    """The child's side: reply to each request, or give the reason for having no reply."""
    os.nice(_NICENESS)
    with contextlib.suppress(BrokenPipeError, EOFError):
        while True:
            try:
                reply = answer(_receive(sys.stdin.buffer, kind))
            except ModelUnavailable as error:
                reply = str(error)
            _send(sys.stdout.buffer, reply)


def _send(pipe: IO[bytes], message: object) -> None:
    packed = msgspec.msgpack.encode(message)
    pipe.write(len(packed).to_bytes(_LENGTH_BYTES) + packed)
    pipe.flush()


def _receive(pipe: IO[bytes], kind: Any) -> Any:
    length = int.from_bytes(pipe.read(_LENGTH_BYTES))
    if not 0 < len(packed := pipe.read(length)) == length:
        raise EOFError
    return msgspec.msgpack.decode(packed, type=kind)
