"""Writes a store of the current format, with simulated patients, for later releases to open.

Run it once after adding a migration, and never over a released format's file.
"""

import gzip
import tempfile
from datetime import date
from pathlib import Path
from uuid import uuid4

from tandem.data.psoriasis import demo
from tandem.data.psoriasis.simulate import simulate
from tandem.data.psoriasis.trials import simulated_trials
from tandem.engine.conditions.loading import parse_condition
from tandem.engine.io.importing import import_table
from tandem.engine.io.tables.cells import Conventions
from tandem.engine.io.tables.consultations import Consultations
from tandem.engine.io.tables.trials import parse_trials, trials_table
from tandem.engine.io.trials import import_trials
from tandem.engine.records.snapshot import condition_cache
from tandem.engine.records.visit import Visit
from tandem.engine.store.database import FileStore
from tandem.engine.store.migrations import MIGRATIONS
from tandem.engine.therapy.consultation.decisions import record_decision
from tandem.engine.therapy.consultation.patient_options import PatientOptions
from tandem.engine.therapy.ranking.recommender import recommender_of
from tandem.engine.therapy.ranking.weights import starting_weights

with tempfile.TemporaryDirectory() as folder:
    today, store = date.today(), FileStore(Path(folder) / "store.duckdb", account=lambda: "test")
    import_table(store, demo.SOURCE, Consultations(simulate(60, 1, today).visits, []))
    condition = parse_condition(demo.SOURCE)
    trials = trials_table(simulated_trials(condition)[:8])
    import_trials(store, condition, parse_trials(trials, condition, Conventions()))
    clinic = condition_cache(store, "psoriasis")
    records = clinic.records(today)
    visit = Visit(records.condition, "Zebedee-Quixote", today, records.visits[:0])
    visit.values |= {"age": 40.0, "pasi": 12.0}
    visit.save(store)
    visit.values["pasi"] = 14.0
    patient_options = PatientOptions(
        recommender_of(records), visit.with_history(records.visits[:0])
    )
    shown = patient_options.compare(starting_weights(records.condition))
    record_decision(
        clinic.store,
        records,
        visit,
        shown,
        form_id=uuid4(),
        option="top",
        note="A private note",
        reason="Answers to follow",
    )
    with Path(__file__).with_name(f"format-{max(MIGRATIONS)}.duckdb.gz").open("xb") as target:
        target.write(gzip.compress(store.path.read_bytes()))
