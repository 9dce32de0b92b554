"""Navigation and set-up. Start it with `streamlit run app.py` or `tandem serve`."""

from functools import partial

import streamlit as st

from tandem.engine.common import TandemError
from tandem.pages import access, delivery, loading, markup, receipts, refresh, server, unsaved

# By address: the title, and the module under tandem.pages.
PAGES = {
    "start": ("Start", "start"),
    "consultation": ("Consultation", "consultation.page"),
    "follow-up": ("Follow-up", "follow_up"),
    "evidence": ("Evidence", "evidence.page"),
    "evaluation": ("Evaluation", "evaluation.page"),
    "cases": ("Similar cases", "cases.page"),
    "risk": ("Risk", "risk.page"),
    "hearing": ("Hearing", "hearing.page"),
    "goals": ("Goals", "goals.page"),
    "data": ("Data", "data.page"),
}


def main() -> None:
    markup.set_up_page()
    if not access.admit():
        return
    with st.container():
        refresh.start()
        unsaved.report_lost_session()
    pages = st.session_state["pages"] = {
        address: st.Page(
            partial(_render, module), title=title, url_path=address, default=address == "start"
        )
        for address, (title, module) in PAGES.items()
        if address != "data" or not access.is_demo_only()
    }
    leaving = [st.Page(st.logout, title="Sign out", url_path="sign-out")] * access.needs_login()
    try:
        st.navigation([*pages.values(), *leaving], position="top").run()
    except TandemError as error:
        markup.error(error)
    unsaved.mark_address()
    receipts.draw()


def _render(module: str) -> None:
    loading.page(module).render()


server.keep_values_out_of_logs()
server.keep_uploads_in_memory()
delivery.keep_ends_of_runs()
delivery.keep_polls_on_their_page()
app = st.App(main, lifespan=loading.ahead, middleware=server.MIDDLEWARE)
