"""Your options: one concern at a time, side by side."""

import streamlit as st

from tandem.engine.records import Mark, RecordCache, Records
from tandem.engine.therapy import (
    MOST_IN_VIEW,
    Comparison,
    ConcernCard,
    PatientOptions,
    concern_cards,
    entry,
    verdict_lines,
)
from tandem.pages import markup, receipts, refresh
from tandem.pages.binding import bound, bound_in_popover
from tandem.pages.consultation import checklist
from tandem.pages.consultation.session import ConsultationSession
from tandem.pages.markup import plain


@st.fragment
@receipts.at_end
def render(
    cache: RecordCache[Records], session: ConsultationSession, patient_options: PatientOptions
) -> None:
    refresh.if_stale()
    words, comparison = session.words, patient_options.compare(session.weights)
    keys = session.shortlist(comparison)
    cards = {card.key: card for card in concern_cards(patient_options, comparison, keys, words)}
    if not cards:
        st.info(plain(verdict_lines(patient_options, comparison, words)[0]))
        return
    # With other priorities, the patient's first concern is another.
    name = f"concern:{next(iter(cards))}"
    if session.inputs.get(name) not in cards:
        session.inputs[name] = next(iter(cards))
    card = cards[
        st.container(key="concerns").pills(
            words.gettext("What to look at"),
            list(cards),
            format_func=lambda key: plain(cards[key].title),
            required=True,
            label_visibility="collapsed",
            wrap=True,
            **session.input(name, None, "default"),
        )
    ]
    with st.container(horizontal=True, gap="xsmall", key="card-tools"):
        view = _view(session, card)
        _choose_options(session, comparison, keys)
        if first := patient_options.open_inputs(keys):
            checklist.offer(cache, session, first, patient_options.open_inputs(), words)
    entries = [entry(comparison, comparison.choice(key), words) for key in keys]
    markup.draw("concern", words=words, card=card, entries=entries, view=view)


def _view(session: ConsultationSession, card: ConcernCard) -> str:
    """The patient's last choice where this card has it, and else its first picture."""
    _, cells = session.words.gettext, card.cells
    offered = {
        "icons": (_("People"), any(cell.share is not None for cell in cells)),
        "bars": (_("Bars"), any(cell.bar for cell in cells)),
        "curves": (_("Over time"), card.axis is not None),
        "words": (_("Words"), True),
    }
    views = [view for view, (name, has_it) in offered.items() if has_it]
    view = str(session.inputs["view"]) if session.inputs.get("view") in views else views[0]
    if views[1:]:
        st.segmented_control(
            _("How to show it"),
            views,
            format_func=lambda view: offered[view][0],
            required=True,
            label_visibility="collapsed",
            **bound(
                session.key(f"view:{views}"),
                view,
                lambda new: session.inputs.update(view=new),
                "default",
            ),
        )
    return view


def _choose_options(session: ConsultationSession, comparison: Comparison, keys: list[str]) -> None:
    words = session.words
    _ = words.gettext
    free = [choice.key for choice in comparison.choices if choice.mark is not Mark.EXCLUDED]
    if len(free) < 3:
        return
    with st.popover(_("Change the options")):
        st.multiselect(
            _("Up to four options"),
            free,
            format_func=words.option,
            max_selections=MOST_IN_VIEW,
            select_all=False,
            **bound_in_popover(
                session.key(f"in view:{session.language}"),
                keys,
                lambda new: setattr(session, "in_view", new),
                "default",
            ),
        )
        if session.in_view:
            st.button(
                _("Follow the order again"), on_click=setattr, args=[session, "in_view", None]
            )
