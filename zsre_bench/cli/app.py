"""The commands. Each imports what it needs when it runs, so that `--help` answers at once."""

import io
import logging
import sys
from typing import Annotated

import typer

from zsre_bench.cli import (
    compare,
    contribute,
    extract,
    listing,
    own_data,
    report,
    rerun,
    run,
    speed,
)
from zsre_bench.cli.console import WarningHandler, complain, out
from zsre_bench.cli.options import ListCommand
from zsre_bench.engine.allocator import tune_process
from zsre_bench.errors import UserError

app = typer.Typer(add_completion=False, no_args_is_help=True, pretty_exceptions_enable=False)
app.command(cls=ListCommand)(run.run)
app.command(cls=ListCommand)(run.tune)
app.command(cls=ListCommand)(rerun.time)
app.command("list", cls=ListCommand)(listing.list_everything)
app.command(cls=ListCommand)(speed.speed)
app.command(cls=ListCommand, rich_help_panel="Read the results")(report.leaderboard)
app.command(rich_help_panel="Read the results")(compare.compare)
app.command(rich_help_panel="Read the results")(report.inspect)
for command in (
    contribute.new,
    contribute.check,
    contribute.export,
    contribute.score,
    rerun.verify,
):
    app.command(rich_help_panel="Add a method")(command)
app.command(rich_help_panel="Your own data")(extract.extract)
app.command(rich_help_panel="Your own data")(own_data.data)
app.command(cls=ListCommand, rich_help_panel="Your own data")(own_data.train)
app.command(rich_help_panel="Your own data")(own_data.predict)


def _print_versions(wanted: bool) -> None:
    if wanted:
        from zsre_bench.cells.provenance import library_versions

        versions = library_versions()
        for name in dict.fromkeys(["zsre-bench", *versions]):
            out.print(name, versions[name])
        raise typer.Exit


@app.callback()
def _before_a_command(
    version: Annotated[
        bool,
        typer.Option(
            "--version",
            callback=_print_versions,
            help="Show its version and its libraries'.",
        ),
    ] = False,
) -> None:
    """Benchmark zero-shot relation extraction methods under one protocol."""


def main() -> None:
    if isinstance(sys.stdout, io.TextIOWrapper):  # a "±" must not end a run in an ASCII locale
        sys.stdout.reconfigure(errors="backslashreplace")
    tune_process()
    logging.getLogger("zsre_bench").addHandler(WarningHandler())
    try:
        app(prog_name="zsre-bench")
    except (UserError, OSError) as error:
        complain(f"Error: {error}")
        sys.exit(2)
