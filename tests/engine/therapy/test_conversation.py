"""The patient's view: its words, its languages and its questions."""

import io
import re
import shutil
from gettext import NullTranslations
from string import Formatter
from uuid import uuid4

import numpy as np
import pytest
from babel.messages.extract import extract_from_dir
from babel.messages.pofile import read_po

from tandem.data.psoriasis import demo
from tandem.engine.common.errors import InputError
from tandem.engine.conditions.editing import edited
from tandem.engine.conditions.loading import built_in_names, built_in_source, parse_condition
from tandem.engine.conditions.patient_texts import patient_texts
from tandem.engine.records.visit import Visit
from tandem.engine.text import language
from tandem.engine.text.icons import icon_array
from tandem.engine.text.language import Language, language_of, languages
from tandem.engine.therapy.consultation.decisions import decisions_of, record_decision
from tandem.engine.therapy.consultation.handout import current_handout
from tandem.engine.therapy.consultation.patient_options import PatientOptions
from tandem.engine.therapy.conversation.cards import concern_cards
from tandem.engine.therapy.conversation.ranking import shortlist, verdict_lines
from tandem.engine.therapy.conversation.summary import concluded
from tandem.engine.therapy.conversation.words import Words
from tandem.engine.therapy.ranking.recommender import recommender_of
from tandem.engine.therapy.ranking.weights import starting_weights, weights_favouring
from tests.support.helpers import ASTHMA, PSORIASIS, ROOT, TODAY, clinic_with, cohort
from tests.support.reading import grade, leader, pdf_text, questioned, strings_in

ENGLISH, GERMAN = language_of("en"), language_of("de")


def options_for(records, patient="", **values):
    visit = Visit.of(records, patient, TODAY)
    visit.values |= values
    return PatientOptions(recommender_of(records), visit.with_history(visit.stored_in(records)))


def shown(patient_options, words, favoured=None, option=None):
    comparison = patient_options.compare(weights_favouring(words.condition, favoured))
    keys = shortlist(comparison, words.condition.reference, None)
    return concluded(patient_options, comparison, keys, words, option or keys[0], TODAY)


@pytest.fixture(scope="module")
def examples(psoriasis_demo):
    records = psoriasis_demo.records(TODAY)
    return {name: options_for(records, name) for name in ("", *demo.NOTES)}


@pytest.fixture(scope="module")
def messages():
    methods = [("**.py", "python"), ("assets/*.html", "jinja2")]
    found = [
        item[2]
        for folder in ("engine", "pages")
        for item in extract_from_dir(ROOT / folder, methods)
    ]
    assert len(found) > 200
    return set(found)


def placeholders(texts):
    texts = [texts] if isinstance(texts, str) else texts
    return [{name for _, name, *_ in Formatter().parse(text) if name} for text in texts]


@pytest.mark.parametrize("code", languages().keys() - {"en"})
def test_every_message_and_every_built_in_text_is_translated(messages, code):
    catalogue = read_po(io.BytesIO((language.LOCALES / f"{code}.po").read_bytes()))
    done = {
        m.id: m.string for m in catalogue if m.id and m.string and all(m.string) and not m.fuzzy
    }
    assert done.keys() == messages
    assert [text for text in done if placeholders(text)[-1] != placeholders(done[text])[-1]] == []
    for name in built_in_names():
        condition = parse_condition(built_in_source(name))
        assert condition.translations[code].keys() == set(patient_texts(condition))


class Blank(NullTranslations):
    """Leaves only what a message is given."""

    def gettext(self, message):
        return " ".join(f"{{{name}}}" for name in placeholders(message)[0]) or "*"

    def ngettext(self, one, several, count):
        return self.gettext(several)


def test_no_word_reaches_the_patient_without_passing_a_catalogue(examples):
    silent = {"translations": {"ja": dict.fromkeys(patient_texts(PSORIASIS), "*")}}
    words = Words(PSORIASIS.model_copy(update=silent), Language("ja", Blank()))
    for patient_options in examples.values():
        texts = strings_in(shown(patient_options, words, "treatment_stop"))
        assert [text for text in texts if re.search("[A-Za-z]", text)] == []


def test_the_english_is_at_grade_8_or_easier(messages, examples):
    sentences = [re.sub(r"{\w+}", "it", m if isinstance(m, str) else m[1]) for m in messages]
    assert [text for text in sentences if len(text.split()) > 7 and grade([text]) > 8] == []
    for patient_options in examples.values():
        conversation = shown(patient_options, Words(PSORIASIS, ENGLISH))
        assert grade(strings_in(conversation)) <= 8
    assert (
        grade(["Heterogeneous observational evidence precludes individualised prognostication."])
        > 8
    )


def test_a_language_needs_only_its_catalogue(tmp_path, monkeypatch):
    shutil.copy(language.LOCALES / "de.po", tmp_path / "fr.po")
    monkeypatch.setattr(language, "LOCALES", tmp_path)
    french = languages.__wrapped__()["fr"]
    assert (french.name, french.number(1.5), french.gettext("Back")) == (
        "Français",
        "1,5",
        "Zurück",
    )


def test_numbers_dates_and_plurals():
    assert (GERMAN.number(1234.5), GERMAN.day(TODAY.replace(2024, 3, 1))) == (
        "1.234,5",
        "1. März 2024",
    )
    assert [GERMAN.ngettext("{n} study", "{n} studies", n) for n in (1, 2)] == [
        "1 Studie",
        "2 Studien",
    ]
    assert (GERMAN.in_100(0.002), ENGLISH.number(-0.04, 1)) == ("unter 1 von 100", "0.0")


def test_a_card_gives_the_difference_of_the_figures_that_it_shows():
    source = edited(ASTHMA, {("aspects", "attack", "opposite"): "have no attack"})
    patient_options = options_for(clinic_with(cohort(900), source).records(TODAY))
    words = Words(patient_options.condition, ENGLISH)
    comparison = patient_options.compare(starting_weights(words.condition))
    attack, gain = concern_cards(patient_options, comparison, ["a", "b", "c"], words)
    worst, better, _ = (int(cell.figure.split()[0]) for cell in attack.cells)
    assert 44 < worst < 56 < 84 < better
    assert attack.cells[1].difference.startswith(
        f"About {better - worst} more in 100 have no attack after 12 months than with Drug A."
    )
    assert (attack.cells[1].share, attack.cells[1].other_share) == (better / 100, worst / 100)
    assert re.fullmatch(
        r"Drug A: “Gain” is about (19|20|21) points higher .* Drug C\.", gain.headline
    )
    alike, _ = concern_cards(patient_options, comparison, ["b", "c"], words)
    assert alike.headline == "We cannot tell which of these does better here."
    assert [cell.other_share for cell in alike.cells] == [None, None]


def test_the_boxes_hold_the_difference():
    widths = re.findall(r'<rect[^>]* width="([\d.]+)"', icon_array(0.35, False, 0.62))
    assert sum(round(float(width) / 12) for width in widths) == 27


def test_a_choice_that_no_weights_would_change_is_said_to_be_so():
    def lines(rows):
        patient_options = options_for(clinic_with(rows).records(TODAY))
        comparison = patient_options.compare(starting_weights(patient_options.condition))
        return verdict_lines(patient_options, comparison, Words(patient_options.condition, ENGLISH))

    rows = cohort(600)
    assert lines(rows)[-1] == "If “Gain” mattered less, Drug C would come first."
    assert (
        "no matter what" in lines(rows.assign(gain=100 - rows["gain"]).query("option != 'b'"))[-1]
    )


def test_with_one_aspect_there_is_no_fit():
    records = clinic_with(cohort(300), edited(ASTHMA, {("aspects", "attack"): None})).records(TODAY)
    conversation = shown(options_for(records), Words(records.condition, ENGLISH))
    assert conversation.verdict == ["Drug A clearly does better."]
    assert (conversation.priorities, {entry.fit for entry in conversation.entries}) == ([], {None})


def test_five_questions_find_the_option_that_fits(examples):
    random, found = np.random.default_rng(5), []
    for patient_options in examples.values():
        for _ in range(12):
            weights = dict(zip(PSORIASIS.criteria, random.dirichlet(np.ones(7)), strict=True))
            first, asked = questioned(patient_options, weights)
            assert asked <= 5
            found.append(first == leader(patient_options, weights))
    assert np.mean(found) >= 0.9


def test_the_options_in_view_need_fewer_safety_questions(examples):
    new = examples[""]
    keys = shortlist(new.compare(starting_weights(PSORIASIS)), None, None)
    assert set(new.open_inputs(keys[:1])) <= set(new.open_inputs(keys)) < set(new.open_inputs())
    assert len(new.open_inputs(keys)) < 0.6 * len(new.open_inputs())


RULE = {
    "category": "comorbidity",
    "reason": "Smoke",
    "when": {"smoker": "yes"},
    "relative": {"local": ["a"]},
}


def test_a_decision_needs_its_safety_answers_and_keeps_its_language_and_words():
    source = edited(
        ASTHMA,
        {("rules", "r"): RULE, ("translations", "de"): {"Drug A": "Mittel A", "Smoke": "Rauch"}},
    )
    clinic = clinic_with(cohort(200), source)

    def decide(reason):
        visit = Visit.of(records := clinic.records(TODAY), "", TODAY)
        visit.patient, patient_options = "Eva", options_for(records)
        conversation = shown(patient_options, Words(records.condition, GERMAN), option="a")
        comparison = patient_options.compare(starting_weights(records.condition))
        form = {"form_id": uuid4(), "option": "a", "note": "", "reason": reason}
        record_decision(clinic.store, records, visit, comparison, **form, conversation=conversation)
        return conversation

    with pytest.raises(InputError, match="safety question"):
        decide("")
    conversation = decide("Weiß nicht")
    visit = Visit.of(clinic.records(TODAY), "Eva", TODAY)
    visit.values["smoker"] = "yes"
    visit.save(clinic.store)
    clinic_with(
        cohort(200, seed=3), edited(source, {("translations", "de", "Drug A"): "Neu"}), clinic.store
    )
    (decision,) = decisions_of(clinic, "Eva")
    assert decision.conversation == conversation
    text = pdf_text(current_handout(clinic, decision))
    assert all(part in text for part in ("MittelA", "Vorsicht:Rauch.", "Sprachmodell"))
