"""The `prognos` command: the dashboard, or one subcommand per analysis."""

import argparse
import gc
import io
import signal
import sys
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager, nullcontext
from pathlib import Path

from prognos_core.analyses.catalogue import COMMANDS
from prognos_core.data.errors import PrognosError
from prognos_core.version import __version__

_LOOPBACK = "127.0.0.1"


def _add_compute_flags(parser: argparse.ArgumentParser) -> None:
    def count(text: str) -> int:
        if int(text) < 1 and int(text) != -1:
            raise ValueError
        return max(int(text), 0)

    parser.add_argument(
        "--jobs",
        type=count,
        metavar="N",
        help="processes to use (default: one per core)",
        default=argparse.SUPPRESS,
    )
    parser.add_argument(
        "--scheduler",
        metavar="ADDRESS",
        help="send the cohort to this Dask scheduler for long runs",
        default=argparse.SUPPRESS,
    )


def _parser(words: Sequence[str]) -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        prog="prognos",
        description="From gene expression and clinical data to an honestly validated prognosis. "
        "Without a command, opens the dashboard.",
        allow_abbrev=False,
    )
    parser.set_defaults(jobs=None, scheduler=None)
    parser.add_argument("--version", action="version", version=__version__)
    parser.add_argument("--port", type=int, help="the dashboard's port (default: 8501 or the next free one)")
    parser.add_argument("--address", default=_LOOPBACK, help="where it listens; beyond loopback needs sign-in")
    parser.add_argument("--sign-in", type=Path, metavar="FILE", help="a secrets.toml with OpenID Connect settings")
    parser.add_argument("--no-browser", action="store_true", help="do not open a browser")
    saving = parser.add_mutually_exclusive_group()
    saving.add_argument("--data-dir", type=Path, metavar="DIR", help="where work is saved (default: your data folder)")
    saving.add_argument("--no-save", action="store_true", help="keep work in memory only")
    _add_compute_flags(parser)
    commands = parser.add_subparsers(dest="command", metavar="COMMAND")
    for name, (_, line) in COMMANDS.items():
        command = commands.add_parser(name, help=line, description=line, allow_abbrev=False)
        # Listing a command's flags imports its analysis, so only the one asked for is built.
        if name in words:
            from prognos_core.cli.run import add_analysis_flags

            add_analysis_flags(command, name)
            _add_compute_flags(command)
    return parser


@contextmanager
def _tidy_exit() -> Iterator[None]:
    """A closed terminal or a plain kill unwinds the run as Ctrl-C does. What nohup ignores stays ignored."""
    with ExitStack() as stack:
        for number in signal.Signals:
            if number.name in ("SIGHUP", "SIGTERM") and signal.getsignal(number) == signal.SIG_DFL:
                signal.signal(number, lambda caught, _: sys.exit(128 + caught))
                stack.callback(signal.signal, number, signal.SIG_DFL)
        yield


@contextmanager
def _for_life() -> Iterator[None]:
    """Modules last as long as the program, so the garbage collector need not search them, now or at exit."""
    gc.disable()
    try:
        yield
    finally:
        gc.freeze()
        gc.enable()


def main(words: Sequence[str] | None = None) -> int:
    importing = _for_life() if words is None else nullcontext()
    words = sys.argv[1:] if words is None else words
    for stream in (sys.stdout, sys.stderr):
        # Windows gives files and pipes a code page that lacks signs such as ≥.
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(encoding=None if stream.isatty() else "utf-8", errors="backslashreplace")
    try:
        with importing:
            if any(word.startswith("--cohort") for word in words):
                from prognos_core.cli.run import for_several

                words = for_several(words)
            arguments = _parser(words).parse_args(words)
        if arguments.command is None:
            from prognos_core.cli.dashboard import open_dashboard

            open_dashboard(arguments)
        elif arguments.sign_in or arguments.port is not None or arguments.address != _LOOPBACK:
            raise PrognosError(f"--sign-in, --address and --port are for the dashboard, not for '{arguments.command}'.")
        elif arguments.data_dir or arguments.no_save:
            raise PrognosError(f"--data-dir and --no-save are for the dashboard, not for '{arguments.command}'.")
        else:
            from prognos_core.cli.run import run_analysis

            with _tidy_exit():
                run_analysis(arguments)
    except PrognosError as error:
        from prognos_core.reports.wording import command_words

        command = next((word for word in words if word in COMMANDS), "")
        print(f"prognos: {command_words(error, command)}", file=sys.stderr)
        return 2
    except MemoryError:
        print("prognos: The machine ran out of memory. Use fewer genes or patients, or --jobs 1.", file=sys.stderr)
        return 2
    except KeyboardInterrupt:
        return 130
    return 0
