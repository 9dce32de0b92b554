"""`tandem [--db PATH] COMMAND`"""

import io
import os
import sys
from pathlib import Path
from typing import Annotated

import typer

import tandem
from tandem.cli import cases, evidence, goals, hearing, records, risk, therapy
from tandem.cli.output import note
from tandem.engine.common import TandemError

app = typer.Typer(
    add_completion=False,
    no_args_is_help=True,
    pretty_exceptions_enable=False,  # its tracebacks could print patients' values
    rich_markup_mode=None,
)


@app.callback()
def choose_store(
    context: typer.Context,
    db: Annotated[
        Path | None, typer.Option(help="The store. Default: TANDEM_DB, else your data directory.")
    ] = None,
) -> None:
    """Choose a treatment together, from what happened to patients like this one."""
    context.obj = tandem.open(db, on_note=note)


@app.command()
def serve(
    context: typer.Context,
    port: Annotated[int, typer.Option(min=1, max=65535)] = 8501,
    demo_only: Annotated[bool, typer.Option("--demo-only", help="Never open the store.")] = False,
) -> None:
    """Start the app."""
    from streamlit.web import cli  # slow to import, and no other command needs it

    os.environ["TANDEM_DB"] = str(context.obj.path)
    if demo_only:
        os.environ["TANDEM_DEMO_ONLY"] = "1"
    cli.main(["run", str(Path(__file__).parents[1] / "app.py"), f"--server.port={port}"])


app.add_typer(evidence.app, name="evidence")
app.add_typer(risk.app, name="risk")
app.add_typer(hearing.app, name="hearing")
app.add_typer(goals.app, name="goals")
app.command("import")(records.import_table)
for command in (
    therapy.recommend,
    therapy.evaluate,
    cases.cases,
    records.undo,
    records.export,
    records.backup,
    records.restore,
    records.erase,
    records.readmit,
    records.audit,
):
    app.command()(command)


def main() -> None:
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(encoding="utf-8", newline="")  # the same output in every locale
    try:
        app(prog_name="tandem")
    except TandemError as error:
        note(f"Error: {error}")
        sys.exit(2)
