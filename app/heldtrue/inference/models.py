"""Find a model's converted copy in the per-user cache, converting it first if need be."""

import hashlib
import os
import re
import shutil
import subprocess
import sys
import threading
from pathlib import Path
from typing import Literal

import filelock
import platformdirs

DEFAULT_EMBEDDER = "sentence-transformers/all-MiniLM-L6-v2"
DEFAULT_NLI = "cross-encoder/nli-deberta-v3-xsmall"

Task = Literal["embedder", "nli"]

# Raise one when a conversion's output changes, so that older copies are passed over.
FORMATS: dict[Task, int] = {"embedder": 3, "nli": 4}
CONVERSION_LIMIT_SECONDS = 3600
POLL_SECONDS = 0.1


class ModelUnavailable(Exception):
    """The model cannot be fetched, converted or run. The message names the cause."""


def cache_folder() -> Path:
    chosen = os.environ.get("HELDTRUE_MODEL_CACHE")
    return Path(chosen) if chosen else platformdirs.user_cache_path("heldtrue") / "models"


def converted(task: Task, name: str, stop: threading.Event | None = None) -> Path:
    """The folder that holds `name` as int8 ONNX. Setting `stop` abandons a conversion."""
    try:
        folder = cache_folder() / _cache_key(task, name)
        if not folder.is_dir():
            _convert_once(task, name, folder, stop or threading.Event())
    except OSError as error:
        raise ModelUnavailable(f"{name}: {error}") from error
    return folder


def start_child(module: str, *arguments: str, errors: int | None = None) -> subprocess.Popen[bytes]:
    """Run one of this package's modules. It ends when its standard input closes."""
    return subprocess.Popen(
        # -P: the working folder may be a vault, and nothing in a vault is ever imported.
        [sys.executable, "-P", "-m", f"{__package__}.{module}", *arguments],
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        stderr=errors,
        # Ctrl-C is for the parent to handle. In a session of its own, Linux would ignore `nice`.
        process_group=0,
    )


def _cache_key(task: Task, name: str) -> str:
    identity = [name]
    if (source := Path(name)).is_dir():
        # A model trained again in the same folder is another model.
        files = sorted(path for path in source.resolve().glob("*") if path.is_file())
        identity = [f"{path} {path.stat().st_size} {path.stat().st_mtime_ns}" for path in files]
    digest = hashlib.sha256("\n".join(identity).encode()).hexdigest()[:12]
    label = re.sub(r"[^\w.-]", "_", source.name)[:60]
    return f"{task}-{label}-{digest}-v{FORMATS[task]}"


def _convert_once(task: Task, name: str, folder: Path, stop: threading.Event) -> None:
    folder.parent.mkdir(parents=True, exist_ok=True)
    try:
        lock = filelock.FileLock(f"{folder}.lock").acquire(cancel_check=stop.is_set)
    except filelock.Timeout:
        raise ModelUnavailable(f"{name}: stopped before it was ready") from None
    with lock:
        if folder.is_dir():
            return
        partial = Path(f"{folder}.partial")
        shutil.rmtree(partial, ignore_errors=True)
        partial.mkdir()
        try:
            _run_converter(task, name, partial, stop)
            partial.rename(folder)
        finally:
            shutil.rmtree(partial, ignore_errors=True)


def _run_converter(task: Task, name: str, folder: Path, stop: threading.Event) -> None:
    with start_child("convert", task, name, str(folder), errors=subprocess.DEVNULL) as child:
        for _ in range(int(CONVERSION_LIMIT_SECONDS / POLL_SECONDS)):
            if child.poll() is not None or stop.wait(POLL_SECONDS):
                break
        if child.poll() is None:
            child.kill()
            raise ModelUnavailable(f"{name}: stopped before it was ready")
    if child.returncode:
        failure = folder / "failure.txt"
        ended = f"the conversion ended with status {child.returncode}"
        raise ModelUnavailable(
            f"{name}: {failure.read_text('utf-8') if failure.exists() else ended}"
        )
