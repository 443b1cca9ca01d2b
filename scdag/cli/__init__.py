"""The `scdag` command. Each subcommand's module declares its arguments and runs them."""

import argparse
import io
import os
import sys
import warnings
from collections.abc import Sequence

from ..files import InputError
from . import evaluate, lexnorm, names, predict, train


def main(arguments: Sequence[str] | None = None) -> int:
    parser = argparse.ArgumentParser(prog="scdag", description="Named entity recognition with a gazetteer.")
    commands = parser.add_subparsers(required=True, metavar="COMMAND")
    for module in (train, predict, evaluate, names, lexnorm):
        name = module.__name__.rpartition(".")[2]
        command = commands.add_parser(name, help=module.__doc__, description=module.__doc__)
        module.declare(command)
        command.set_defaults(run=module.run)
    options = parser.parse_args(arguments)
    # Before torch loads. Its waiting threads would spin so long that a busy machine loses half its speed.
    os.environ.setdefault("GOMP_SPINCOUNT", "3000")
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(encoding="utf-8")  # like the input, whatever the locale
    try:
        with warnings.catch_warnings():
            warnings.showwarning = lambda message, *_, **__: print(f"scdag: {message}", file=sys.stderr)
            options.run(options)
    except BrokenPipeError:  # the reader, such as `head`, has seen enough
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
    except (InputError, OSError) as error:
        print(f"scdag: {error}", file=sys.stderr)
        return 2
    except KeyboardInterrupt:
        return 130
    return 0
