"""The `heldtrue` command. A command's module is imported only when it runs, so help is quick."""

import os
import sys
from importlib import import_module

from heldtrue.cli.arguments import build_parser
from heldtrue.errors import Refused


def main(argv: list[str] | None = None) -> int:
    # Before NumPy loads. Its pool would spin after every small product, and double a turn's cost.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    options = build_parser().parse_args((sys.argv[1:] if argv is None else argv) or ["--help"])
    module, _, function = options.run.partition(":")
    try:
        return getattr(import_module(f"heldtrue.cli.{module}"), function)(options) or 0
    except Refused as refusal:
        advice = " `heldtrue serve` starts it." if refusal.code == "down" else ""
        print(f"heldtrue: {refusal}{advice}", file=sys.stderr)
        return 1
    except KeyboardInterrupt:
        return 130
