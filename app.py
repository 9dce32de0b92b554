"""Navigation and set-up. Start it with `streamlit run app.py` or `tandem serve`."""

from collections.abc import Callable
from importlib import import_module

import streamlit as st

from tandem.engine.errors import TandemError
from tandem.pages import access, follow_up, markup, server
from tandem.pages.consultation import page as consultation
from tandem.pages.data import page as data
from tandem.pages.evaluation import page as evaluation


def _late(tool: str) -> Callable[[], None]:
    """A tool's libraries are imported when its page is first opened, not when the app starts."""
    return lambda: import_module(f"tandem.pages.{tool}.page").render()


def main() -> None:
    markup.set_up_page()
    if not access.admit():
        return
    home = st.Page(consultation.render, title="Consultation", url_path="consultation", default=True)
    pages = [home, st.Page(lambda: follow_up.render(home), title="Follow-up", url_path="follow-up")]
    pages.append(st.Page(_late("cases"), title="Similar cases", url_path="cases"))
    pages.append(st.Page(_late("risk"), title="Risk", url_path="risk"))
    pages.append(st.Page(_late("hearing"), title="Hearing", url_path="hearing"))
    pages.append(st.Page(evaluation.render, title="Evaluation", url_path="evaluation"))
    if not access.is_demo_only():
        pages.append(st.Page(lambda: data.render(home), title="Data", url_path="data"))
    if access.needs_login():
        pages.append(st.Page(st.logout, title="Sign out", url_path="sign-out"))
    try:
        st.navigation(pages, position="top").run()
    except TandemError as error:
        markup.error(error)


server.keep_values_out_of_logs()
app = st.App(main, middleware=server.MIDDLEWARE)
