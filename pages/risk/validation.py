"""The pool tested on the clinic's own patients, and recalibrated to them."""

import altair as alt
import pandas as pd
import streamlit as st

from tandem.engine.common import TandemError
from tandem.engine.records import Records
from tandem.engine.risk import Cohort, Pool, PoolValidation, set_recalibration
from tandem.engine.store import Store
from tandem.pages import charts, markup, score_charts
from tandem.pages.markup import plain
from tandem.pages.risk.workspace import RiskWorkspace

HEADINGS = {
    "measure": "Measure",
    "pool": "The pool",
    "low": "95%: from",
    "high": "to",
    "recalibrated": "Recalibrated",
}


def render(workspace: RiskWorkspace, pool: Pool) -> None:
    try:
        _status(workspace, pool)
        with st.spinner("Testing the cards on the records…"):
            if found := _choose(workspace, pool):
                _results(workspace, pool, found)
    except TandemError as error:
        st.info(plain(error))


def _status(workspace: RiskWorkspace, pool: Pool) -> None:
    if any(card.recalibration for card in pool.cards):
        with st.container(horizontal=True, vertical_alignment="center"):
            st.text(pool.notes()[-1])
            if st.button("Undo the recalibration"):
                set_recalibration(workspace.store, pool, None)
                st.rerun()


def _choose(workspace: RiskWorkspace, pool: Pool) -> PoolValidation | None:
    if not (sources := dict(workspace.outcome_sources()[::-1])):
        st.text(f"This needs stored records with the outcome “{pool.outcome.title}”.")
        return None
    with st.container(horizontal=True):
        titles = workspace.sources()
        name = st.selectbox("Condition", list(sources)[::-1], 0, titles.__getitem__, width=300)
        records = workspace.records_of(name)
        sites = list(Cohort.stored(workspace.store, records, sources[name]).sites)
        site = st.selectbox("Site", sites, None, placeholder="All sites", width=220)
    return records.derived(_validation, workspace.store, sources[name], site, pool)


def _validation(
    records: Records, store: Store, aspect: str, site: str | None, pool: Pool
) -> PoolValidation:
    cohort = Cohort.stored(store, records, aspect)
    return PoolValidation(pool, cohort.at(site) if site else cohort)


def _results(workspace: RiskWorkspace, pool: Pool, found: PoolValidation) -> None:
    left, right = st.columns(2, gap="large")
    with left:
        st.text(" ".join(found.notes))
        markup.table(found.summary.rename(columns=HEADINGS))
        st.caption(
            "A pool that fits has 1 for observed ÷ expected and for the slope. The last column is "
            "on patients that the recalibration had not seen."
        )
        if obstacle := found.obstacle:
            st.text(obstacle)
        elif st.button("Recalibrate to these patients", type="primary"):
            set_recalibration(workspace.store, pool, found.recalibration())
            st.rerun()
    with right:
        with st.container(horizontal=True):
            for name, groups in found.calibration.groupby("model", sort=False):
                chart = score_charts.calibration(groups, str(name).capitalize(), 245)
                st.altair_chart(chart, width="content", alt=f"Calibration: {name}")
        st.altair_chart(_decision_curves(found.net_benefit), alt="Net benefit by threshold")
        st.caption("At the risk from which you would act, the highest line serves patients best.")


def _decision_curves(table: pd.DataFrame) -> alt.Chart:
    lines = table.melt("threshold", var_name="line")
    top, legend = lines["value"].max(), alt.Legend(symbolType="stroke")
    return (
        alt.Chart(lines, height=220)
        .mark_line(clip=True)
        .encode(
            alt.X("threshold:Q", title="Act from a risk of").axis(format="%"),
            alt.Y("value:Q", title="Net benefit").scale(domain=[-top / 4, top]),
            alt.Color("line:N", title=None, sort=None, legend=legend).scale(range=charts.SERIES),
            alt.StrokeDash("line:N", title=None, sort=None, legend=legend),
        )
    )
