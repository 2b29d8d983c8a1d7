"""`heldtrue serve`, in a fork of a process that has already imported it: restarts are quick."""

import json
import os
import resource
import threading
import time

import time_machine

from heldtrue.cli.main import main
from heldtrue.inference.embedder import Embedder


def serve(arguments, environment, log, clock, limits):
    os.environ.clear()
    os.environ.update(environment)
    os.dup2(os.open(log, os.O_WRONLY | os.O_APPEND | os.O_CREAT), 2)
    for limit, most in limits.items():
        resource.setrlimit(limit, (most, most))
    _note_what_is_embedded(log.with_name("embedded"))
    threading.Thread(target=_set_clock_when_told, args=(clock,), daemon=True).start()
    raise SystemExit(main(arguments))


def _note_what_is_embedded(file):
    """If the test has made the file. It can also hold the embedding up, with another."""

    def noting(embed):
        def noted(self, texts):
            if file.exists() and threading.current_thread().name != "Loading models":
                with file.open("a") as lines:
                    lines.write("".join(f"{json.dumps(text)}\n" for text in texts))
                while file.with_name("hold").exists():
                    time.sleep(0.02)
            return embed(self, texts)

        return noted

    Embedder.embed, Embedder.embed_apart = noting(Embedder.embed), noting(Embedder.embed_apart)


def _set_clock_when_told(clock):
    """Only the time of day moves, as when it is set or a laptop wakes. Monotonic time does not."""
    while True:
        try:
            seconds = clock.recv()
        except EOFError:
            return
        time_machine.travel(time.time() + seconds).start()
        clock.send("done")
