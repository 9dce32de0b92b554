"""The form for a condition's own texts in the patient's language."""

import pandas as pd
import streamlit as st

from tandem.engine.conditions import patient_texts
from tandem.engine.text import languages
from tandem.pages.editor.form import EditForm


def translations(source: str) -> None:
    codes = list(languages())
    code = st.selectbox(
        "Language", codes, len(codes) - 1, lambda code: languages()[code].name, width=220
    )
    form = EditForm.opened(source, "translations", code)
    known = form.stored() or {}
    texts = sorted(patient_texts(form.condition), key=known.__contains__)
    st.caption("A text without a translation is shown as it is. Those come first here.")
    table = st.data_editor(
        pd.DataFrame({"Text": texts, "Translation": [known.get(text, "") for text in texts]}),
        disabled=["Text"],
        hide_index=True,
        key=form.key_of("texts"),
    )
    for text, translation in table.fillna("").to_numpy():
        if translation.strip() != known.get(text, ""):
            form.set(text, translation.strip())
    form.buttons()
