"""`tandem risk …`"""

from datetime import date
from pathlib import Path
from typing import Annotated, Literal

import typer

from tandem.cli.options import DateOrder, Decimal, Format, Jobs
from tandem.cli.output import note, print_table, progress
from tandem.data.risk import paper
from tandem.engine.common.errors import InputError
from tandem.engine.common.files import read_bytes
from tandem.engine.common.parallel import Workers
from tandem.engine.conditions.loading import parse_condition
from tandem.engine.io.importing import condition_source
from tandem.engine.io.tables.cells import Conventions
from tandem.engine.records.snapshot import Clinic
from tandem.engine.risk.card import MAX_BYTES, parse_card
from tandem.engine.risk.fitting import Cohort, fit_card
from tandem.engine.risk.pool import Pool
from tandem.engine.risk.reading import read_patients
from tandem.engine.store.audit import Event

app = typer.Typer(no_args_is_help=True, rich_markup_mode=None, help="Risk from model cards.")
Attributes = Annotated[
    list[str] | None, typer.Option(help="Repeatable. Default: those that most patients have.")
]


@app.command()
def fit(
    context: typer.Context,
    name: Annotated[str, typer.Argument(help="A condition in the store.")],
    aspect: Annotated[str, typer.Option(help="A yes-or-no aspect.")],
    out: Annotated[Path, typer.Option(metavar="CARD", help="The JSON file to write.")],
    site: Annotated[str | None, typer.Option(help="Only this site's patients.")] = None,
    attribute: Attributes = None,
    origin: Annotated[str | None, typer.Option(help="Where the card says that it is from.")] = None,
) -> None:
    """Write a model card. It holds no patient's row."""
    cohort = _cohort(context, name, aspect)
    source = origin or f"{cohort.condition.title}, {site or 'all sites'}"
    card, notes = fit_card(
        cohort.at(site) if site else cohort, site or name, source, attribute or ()
    )
    _check_replaceable(out)
    context.obj.note(Event("wrote a model card", name))
    try:
        out.write_text(card.as_json(), encoding="utf-8")
    except OSError as error:
        raise InputError(f"Cannot write {out}: {error.strerror}.") from None
    note(*notes)
    print(f"Wrote {out}: {card.patients:,} patients, {card.events:,} with the outcome.")


@app.command()
def predict(
    context: typer.Context,
    file: Annotated[Path, typer.Argument(help="Each patient's latest row is the question.")],
    cards: Annotated[list[Path], typer.Argument(metavar="CARD...")],
    strategy: Literal["pooled", "adapt"] = "pooled",
    each: Annotated[bool, typer.Option("--each", help="Print every card's estimate.")] = False,
    condition: Annotated[
        str | None, typer.Option(help="A .toml file or a known name, for FILE's headers and codes.")
    ] = None,
    form: Format = "table",
    decimal: Decimal = None,
    date_order: DateOrder = None,
) -> None:
    """Give each patient in FILE one risk from a pool of cards. It needs no store."""
    pool = Pool([parse_card(read_bytes(path, MAX_BYTES), path.name) for path in cards])
    layout = parse_condition(condition_source(context.obj, condition)) if condition else None
    rows, notes = read_patients(file, pool, Conventions(decimal, date_order), layout)
    note(
        *(
            f"{own.name} has standard errors only, so its interval is approximate."
            for own in pool.cards
            if not own.covariance
        )
    )
    note(*["These cards are simulated. They describe no real patients."] * pool.cards[0].simulated)
    note(*notes, f"The chance of: {pool.outcome.title}.")
    print_table((pool.answers_of_each if each else pool.answers)(rows, strategy), form)


@app.command()
def evaluate(
    context: typer.Context,
    name: Annotated[str | None, typer.Argument(help="Default: the paper's simulation.")] = None,
    aspect: Annotated[str | None, typer.Option(help="A yes-or-no aspect of NAME.")] = None,
    attribute: Attributes = None,
    repeats: Annotated[int, typer.Option(min=2, max=1000)] = 50,
    show: Literal["summary", "tests", "chosen"] = "summary",
    jobs: Jobs = None,
    form: Format = "table",
) -> None:
    """Compare the strategies, with a card per site."""
    from tandem.engine.risk.evaluation import evaluate_strategies  # slow to import

    if (name is None) != (aspect is None):
        raise InputError("Give NAME and --aspect together, or neither for the paper's simulation.")
    cohort = _cohort(context, name, aspect) if name and aspect else None
    with progress("Evaluating") as advance:
        draw = (lambda _: cohort) if cohort else paper.draw
        found = evaluate_strategies(draw, attribute or (), Workers(jobs, progress=advance), repeats)
    note(found.basis)
    print_table(getattr(found, show), form)


def _cohort(context: typer.Context, name: str, aspect: str) -> Cohort:
    records = Clinic(context.obj, name).records(date.today())
    return Cohort.of(records.condition, aspect, records.visits, records.today)


def _check_replaceable(path: Path) -> None:
    """A slip of the keyboard must not overwrite the store or a table."""
    try:
        if path.is_file() and path.stat().st_size:
            parse_card(read_bytes(path, MAX_BYTES), path.name)
    except InputError:
        raise InputError(f"{path} exists and is not a model card. Choose another name.") from None
