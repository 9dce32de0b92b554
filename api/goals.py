"""Which skills should each child work on next?"""

from collections.abc import Sequence
from datetime import date
from typing import Literal

import pandas as pd
from pydantic import PositiveInt

from tandem.api.base import DateOrder, Decimal, Rows, StoreBase, checked
from tandem.engine import goals, io
from tandem.engine.common import listing
from tandem.engine.conditions import PATIENT

Level = Literal["target", "domain"]


class GoalMethods(StoreBase):
    @checked
    def goals_import(
        self,
        assessments: Rows,
        programme: Rows | None = None,
        *,
        curriculum: Rows | None = None,
        missing: Sequence[str] = (),
        decimal: Decimal = None,
        date_order: DateOrder = None,
    ) -> str:
        """Stores children's assessments and targets: all of them, or nothing."""
        reader = goals.Reader(io.Conventions(decimal, date_order), date.today(), tuple(missing))
        assessed, targets, notes = reader.children(
            assessments, programme, self._tool_records(goals.goals_cache).scores
        )
        order = (
            None
            if curriculum is None
            else reader.curriculum(
                io.read_table(curriculum, io.header_meanings(goals.CURRICULUM_FORM))
            )
        )
        report = goals.import_goals(self._store, assessed, targets, order)
        self._note(*notes, *report.notes)
        return f"goals: {report.summary}"

    @checked
    def goals_suggest(
        self,
        assessments: Rows,
        programme: Rows | None = None,
        *,
        method: Literal["next", "similar", "als", "popular"] = "next",
        top: PositiveInt = 5,
        level: Level = "target",
        file_only: bool = False,
        missing: Sequence[str] = (),
        decimal: Decimal = None,
        date_order: DateOrder = None,
    ) -> pd.DataFrame:
        """The next targets for each child. Nothing of the tables is stored."""
        records = self._tool_records(goals.goals_cache)
        reader = goals.Reader(io.Conventions(decimal, date_order), date.today(), tuple(missing))
        assessed, targets, notes = reader.children(assessments, programme, records.scores)
        for heading, names in (
            (
                "Not in the file, so unknown",
                [name for name in records.scores if name not in assessed],
            ),
            (
                "Ignored, as no stored child has them",
                [name for name in goals.scores_of(assessed) if name not in records.scores],
            ),
        ):
            notes += [f"{heading}: {', '.join(names)}"] * bool(names)
        if not file_only:
            assessed, found = io.with_stored_rows(assessed, records.assessments, date.today())
            targets = records.with_stored_targets(
                assessed[PATIENT], None if programme is None else targets
            )
            notes += found
        recommender = goals.goal_recommender(records)
        table = recommender.suggest(assessed, targets, method, top, level)
        waiting = recommender.held_back(assessed, targets, top) if method == "next" else {}
        outgrown = recommender.outgrown(assessed, targets) if method == "next" else {}
        for heading, lines in {
            "Ignored, as no stored record has these targets:": recommender.unknown_targets(targets),
            "Check these children's scores:": [
                f"{child}. {warning}"
                for child, warning in recommender.unusual(assessed, targets).items()
            ],
            "Goals wait for these prerequisites. Record as mastered what a child can do already:": [
                f"{child}: {'; '.join(need for _, need in needs)}"
                for child, needs in waiting.items()
            ],
            "Earlier goals that are skipped, as most children with such scores had had them:": [
                f"{child}: {len(skipped)}" for child, skipped in outgrown.items()
            ],
        }.items():
            notes += [listing(heading, lines)] * bool(lines)
        if (without := assessed[PATIENT].nunique() - table[PATIENT].nunique()) > 0:
            why = " als needs a child's programme, and others that overlap it." * (method == "als")
            notes.append(f"Children with nothing to suggest: {without:,}.{why}")
        self._note(*notes)
        return table

    @checked
    def goals_evaluate(
        self,
        *,
        protocol: Literal["forward", "masking"] = "forward",
        level: Level = "target",
        show: Literal["summary", "roc", "mastery"] = "summary",
        jobs: PositiveInt | None = None,
    ) -> pd.DataFrame:
        """Compares the methods on children that they have not seen."""
        recommender = goals.goal_recommender(self._tool_records(goals.goals_cache))
        if show == "mastery":
            return goals.evaluate_mastery(recommender.caseload)
        found = goals.evaluate_goals(
            recommender.caseload, protocol, level, self._workers(jobs), recommender.curriculum
        )
        return getattr(found, show)
