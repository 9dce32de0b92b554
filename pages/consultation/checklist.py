"""The safety questions: first those about the options in view, and the others on request."""

from functools import partial

import streamlit as st

from tandem.engine.common import TandemError
from tandem.engine.conditions import YES, Value
from tandem.engine.records import RecordCache, Records, value_problems
from tandem.engine.therapy import Words
from tandem.pages import markup, receipts
from tandem.pages.consultation.session import ConsultationSession, Step
from tandem.pages.markup import plain
from tandem.pages.patient_form import value_input


def offer(
    cache: RecordCache[Records],
    session: ConsultationSession,
    first: list[str],
    every: list[str],
    words: Words,
) -> None:
    """`first` are the open questions about the options in view, and `every` those about any."""
    _, keys = words.gettext, first or every
    label = _("Safety questions ({count})", count=len(keys))
    is_urgent = not session.asked.issuperset(first)
    if keys and st.button(
        label, type="primary" if is_urgent else "secondary", icon=":material/checklist:"
    ):
        others = [key for key in every if key not in keys]
        st.dialog(_("Safety questions"), width="large")(_ask)(cache, session, keys, others, words)


@receipts.at_end
def _ask(
    cache: RecordCache[Records],
    session: ConsultationSession,
    keys: list[str],
    others: list[str],
    words: Words,
) -> None:
    _, visit = words.gettext, session.visit
    attributes = visit.condition.attributes
    answers: dict[str, Value | None] = session.inputs.setdefault("answers", {})

    def inputs(names: list[str]) -> None:
        with st.grid(4, min_column_width=225):
            for key in names:
                item, write = attributes[key], partial(answers.__setitem__, key)
                label = words.of(item.label) + f" ({words.of(item.unit)})" * bool(item.unit)
                widget = session.key(f"answer:{key}")
                value_input(
                    item,
                    widget,
                    answers.get(key),
                    write,
                    label,
                    _("Not known"),
                    name_of=words.state,
                )

    if others and st.toggle(_("Also ask the {count} about other options", count=len(others))):
        keys = [key for key in attributes if key in (*keys, *others)]
    values = [key for key in keys if not attributes[key].absent]
    inputs(values)
    yes_or_no = [key for key in keys if key not in values]
    ticked = _ticks(session, yes_or_no, words)
    graded = [key for key in ticked if attributes[key].type != "flag"]
    inputs(graded)
    unsure = _not_known(session, [key for key in yes_or_no if key not in ticked], words)
    label = _("None of these") if yes_or_no else _("Done")
    if st.button(
        _("These, and none of the others") if ticked or unsure else label,
        session.key("checked"),
        type="primary",
    ):
        given: dict[str, Value | None] = {
            key: YES if key in ticked else attributes[key].absent
            for key in yes_or_no
            if key not in unsure
        }
        given |= {key: answers.get(key) for key in (*values, *graded)}
        if problems := value_problems(visit.condition, given):
            markup.error(" ".join(problems.values()))
        else:
            session.asked.update(keys)
            _submit(cache, session, given)


def _ticks(session: ConsultationSession, keys: list[str], words: Words) -> list[str]:
    attributes, ticked = session.visit.condition.attributes, []
    if keys:
        st.markdown("**" + words.gettext("Tap what applies today.") + "**")
    for group in dict.fromkeys(attributes[key].group for key in keys):
        ticked += st.pills(
            plain(words.of(group)),
            [key for key in keys if attributes[key].group == group],
            selection_mode="multi",
            format_func=lambda key: plain(words.of(attributes[key].label)),
            wrap=True,
            key=session.key(f"checklist:{group}"),
            persist_state="session",
        )
    return ticked


def _not_known(session: ConsultationSession, keys: list[str], words: Words) -> list[str]:
    """So that a test that is still out need not be called negative."""
    _, attributes = words.gettext, session.visit.condition.attributes
    if not keys:
        return []
    return st.multiselect(
        _("Not known yet"),
        keys,
        [key for key in keys if key in session.asked],
        lambda key: words.of(attributes[key].label),
        placeholder=_("Leave open"),
        select_all=False,
    )


def _submit(
    cache: RecordCache[Records], session: ConsultationSession, given: dict[str, Value | None]
) -> None:
    visit = session.visit
    visit.values.update(given)
    del session.inputs["answers"]
    try:
        if not visit.is_new:
            visit.save(cache.store)
    except TandemError as error:
        st.session_state["problem"] = str(error)
        session.step = Step.RECORD
    st.rerun()
