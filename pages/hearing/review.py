"""One examination: the audiogram, its CAFPAs, where they lead, and the audiologist's verdict."""

from functools import partial
from urllib.parse import quote

import pandas as pd
import streamlit as st

from tandem.engine.common import TandemError
from tandem.engine.hearing import (
    CAFPAS,
    CERTAINTY_NOTES,
    DISPLAY_ROWS,
    FINDINGS,
    MAX_NAME_LENGTH,
    SETS,
    TREATMENTS,
    TREES,
    HearingRecords,
    Opinion,
    Review,
    audiogram_points,
    distributions,
    hearing_sheet,
    label_text,
    set_title,
)
from tandem.engine.text import joined
from tandem.pages import charts, markup
from tandem.pages.binding import bound
from tandem.pages.hearing import drawings
from tandem.pages.hearing.workspace import QUEUE, HearingSession, HearingWorkspace
from tandem.pages.markup import plain


def render(workspace: HearingWorkspace, records: HearingRecords, session: HearingSession) -> None:
    review = session.review
    if review.problems:
        markup.error(f"Correct the tests first. {' '.join(review.problems)}")
        return
    opinion = review.opinion(records, workspace.settings)
    with st.container(gap="xsmall"):
        _earlier_labels(records, review)
        if alerts := opinion.alerts:
            st.warning(plain(joined(alerts, ". ") + "."), icon=":material/warning:")
        if opinion.suggested.isna().all():
            st.info(
                str(records.lacking_data or "No hearing test is known. Enter the CAFPAs directly.")
            )
    markup.draw(
        "hearing",
        audiogram=f"data:image/svg+xml,{quote(_audiogram(opinion))}",
        rows=DISPLAY_ROWS,
        names=CAFPAS,
        cafpas=opinion.cafpas.iloc[0].dropna().to_dict(),
        ranges=opinion.ranges,
        changed=review.changed_cafpas,
        source=opinion.profile.sources[0].model.replace("_", " "),
        trees=TREES,
        sets=SETS,
        verdicts=opinion.verdicts,
        note=CERTAINTY_NOTES[workspace.settings.method],
        lacking_data=records.classifiers.lacking_data.values(),
    )
    verdict, drivers, between = st.tabs(
        ["Your verdict", "What drove each CAFPA", "Between the categories"]
    )
    with verdict, st.container(gap="xsmall"):
        _cafpas(session, opinion)
        _verdict(workspace, records, session, opinion)
    with drivers:
        _drivers(review.drivers(records, opinion))
    with between:
        _between(records, opinion)


def _audiogram(opinion: Opinion) -> str:
    return drawings.audiogram(audiogram_points(opinion.examination))


def _cafpas(session: HearingSession, opinion: Opinion) -> None:
    review = session.review
    known = opinion.cafpas.iloc[0].dropna()
    with st.grid(len(CAFPAS), min_column_width=100):
        for key in CAFPAS:
            text = f"{known[key]:.2f}" if key in known else ""
            st.text_input(
                key,
                help=CAFPAS[key],
                placeholder="0 to 1",
                autocomplete="off",
                **bound(
                    session.key(key),
                    review.typed.get(key, text),
                    partial(review.set_cafpa, key),
                ),
            )
    with st.container():
        for key, text in review.typed.items():
            markup.error(f"{key} is {text}; enter 0 to 1.")


def _verdict(
    workspace: HearingWorkspace, records: HearingRecords, session: HearingSession, opinion: Opinion
) -> None:
    review = session.review
    findings, treatments = review.verdict(opinion)
    _ticks(session, "findings", FINDINGS, findings)
    with st.container(horizontal=True, vertical_alignment="bottom"):
        _ticks(session, "treatments", TREATMENTS, treatments)
        binding = bound("hearing:expert", workspace.expert, workspace.sign_as)
        st.text_input("Your name or initials", max_chars=MAX_NAME_LENGTH, width=150, **binding)
        is_saving = st.button("Save the label", type="primary")
        settings, simulated = workspace.settings, workspace.simulated
        markup.print_button(
            lambda: hearing_sheet(records, review, settings, _audiogram(opinion), simulated),
            "hearing.pdf",
        )
    if review.changed_cafpas:
        st.button(
            "Back to the model’s CAFPAs", on_click=review.changed_cafpas.clear, type="tertiary"
        )
    if is_saving:
        try:
            review.save_label(
                workspace.store, records, workspace.settings, workspace.expert, opinion
            )
        except TandemError as error:
            markup.error(error)
        else:
            workspace.close()
            workspace.view, workspace.is_order_kept = QUEUE, True
            st.session_state["notice"] = "The label is saved. It counts in the next prediction."
            st.rerun()


def _ticks(session: HearingSession, name: str, labels: dict[str, str], chosen: list[str]) -> None:
    st.pills(
        f"{name.capitalize()}, for the worse ear",
        list(labels),
        selection_mode="multi",
        format_func=labels.__getitem__,
        wrap=True,
        **bound(session.key(name), chosen, partial(setattr, session.review, name), None),
    )


def _earlier_labels(records: HearingRecords, review: Review) -> None:
    for place, label in review.labels(pd.concat([records.labels, records.outdated])).iterrows():
        with st.container(horizontal=True, vertical_alignment="center"):
            when = " before the tests changed, so no longer counted" * label["is_outdated"]
            st.text(f"Labelled by {label['expert']}{when}: {label_text(label)}")
            if not review.is_based_on(label):
                st.button(
                    "Start from this",
                    f"label:{place}",
                    on_click=review.take_up,
                    args=[label],
                    type="tertiary",
                )


def _drivers(shifts: pd.DataFrame | None) -> None:
    if shifts is None:
        st.text("These CAFPAs were not predicted here.")
        return
    st.altair_chart(
        charts.heat_map(shifts, "Shift", diverging=True), alt="How far each test moves each CAFPA"
    )
    st.caption("How far each CAFPA lies from where an average result on that test would leave it.")


def _between(records: HearingRecords, opinion: Opinion) -> None:
    if not (names := list(records.classifiers.densities)):
        st.text("There are too few labels to draw the categories.")
        return
    name = st.selectbox("Comparison", names, format_func=set_title, width=420)
    curves = distributions(records.classifiers, name, opinion.cafpas.iloc[0])
    st.altair_chart(drawings.between(curves), width="content", alt="The two categories’ CAFPAs")
    st.caption(
        "Experts’ CAFPAs in each category, scaled to their peaks. The upright line is this patient."
    )
