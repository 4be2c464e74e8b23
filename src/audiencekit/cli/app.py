"""The commands, and what is common to running any of them."""

import gc
import os
import sys
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import is_dataclass
from pathlib import Path
from typing import Annotated

from cyclopts import App, CycloptsError, Parameter

from audiencekit.cli.check import JOBS, check, check_command
from audiencekit.cli.config import read_config
from audiencekit.cli.demo import run_demo
from audiencekit.cli.issues import codebook, issues, readings, survey_size
from audiencekit.cli.numbers import convert_option
from audiencekit.cli.options import split_files, split_sheet
from audiencekit.cli.plan import plan
from audiencekit.cli.reach import reach
from audiencekit.cli.study import study
from audiencekit.errors import InputError
from audiencekit.version import __version__

app = App(
    name="audiencekit",
    help="Incremental reach and issue-specific magazine audiences, from a small trusted survey and a large cheap one.",
    help_format="plaintext",
    version=__version__,
    default_parameter=Parameter(converter=convert_option, negative_iterable=(), negative_none=(), negative_bool=()),
    result_action="return_value",
    exit_on_error=False,
    print_error=False,
)
app.command(reach)
app.command(issues)
app.command(check)
app.command(codebook)
app.command(readings)
app.command(survey_size)
app.command(plan)
app.command(study)


@app.command
def demo(folder: Annotated[Path, Parameter(help="Where to write the files.")] = Path("audiencekit-demo")) -> None:
    """Write synthetic files to use as templates, analyse them and save the reports."""
    run_demo(folder, run)


# The meta app shows --config in the help. To parse by it would build each command's many options a second time.
# No word can hold a NUL, so "--" is passed on to the command.
launcher = App(default_parameter=app.default_parameter, help_flags=(), version_flags=(), end_of_options_delimiter="\0")


@launcher.default
@app.meta.default
def run(
    *words: Annotated[str, Parameter(show=False, allow_leading_hyphen=True)],
    config: Annotated[Path | None, Parameter(help="A TOML file of options. The command line overrides it.")] = None,
) -> None:
    working = bool(words) and {*app.help_flags, *app.version_flags}.isdisjoint(words)
    checking = working and len(words) > 1 and words[0] == "check"
    if checking and (words := words[1:])[0] not in JOBS:
        check()
    app.config = () if config is None or not working else read_config(config, words[0], list(app))
    command, bound, _ = app.parse_args(words)
    arguments = dict(bound.arguments)
    if output := arguments.pop("output", None):
        from audiencekit.report.files import check_destination

        # Before the work starts, so that a long run does not end in a refusal.
        check_destination(output, _paths([config, *arguments.values()]), [".json"] if command is reach else [])
    if checking and command in (reach, issues):
        check_command(command, bound.arguments)
    else:
        command(*bound.args, **bound.kwargs)


def _paths(value: object) -> Iterator[Path]:
    if isinstance(value, Path):
        from audiencekit.tables.files import matches

        for file in split_files(split_sheet(value)[0]):
            yield from matches(file.expanduser())
    elif isinstance(value, list | tuple) or is_dataclass(value):
        for part in value if isinstance(value, list | tuple) else vars(value).values():
            yield from _paths(part)


def run_process() -> None:
    # Most objects belong to libraries and last to the end, so searching them for garbage is a fifth of a short run.
    gc.set_threshold(250_000)
    # Our matrices are too small to gain from these threads, which spin while NumPy and SciPy load.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    main()
    gc.freeze()


def main(words: Sequence[str] | None = None) -> None:
    try:
        launcher(words, result_action="return_value", exit_on_error=False, print_error=False, verbose=False)
    except (InputError, CycloptsError) as error:
        if isinstance(error, CycloptsError):
            error.verbose = False
        print(f"audiencekit: {error}", file=sys.stderr)
        sys.exit(2)
    except KeyboardInterrupt:
        print("audiencekit: stopped.", file=sys.stderr)
        sys.exit(130)
    except BrokenPipeError:
        # The reader, such as `head`, has left. Python would complain again when it flushes on exit.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        sys.exit(1)
    except OSError as error:
        # Files explain their own failures, so this is nearly always standard output on a full disk.
        print(f"audiencekit: {error.filename or 'the output'} failed ({error.strerror or error}).", file=sys.stderr)
        with suppress(OSError):
            os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        sys.exit(2)
