"""Navigation and set-up. Start it with `streamlit run app.py` or `tandem serve`."""

import streamlit as st

from tandem.engine.errors import TandemError
from tandem.pages import follow_up, markup, server
from tandem.pages.consultation import page as consultation


def main() -> None:
    markup.set_up_page()
    home = st.Page(consultation.render, title="Consultation", url_path="consultation", default=True)
    due = st.Page(lambda: follow_up.render(home), title="Follow-up", url_path="follow-up")
    try:
        st.navigation([home, due], position="top").run()
    except TandemError as error:
        markup.error(error)


app = st.App(main, middleware=server.MIDDLEWARE)
