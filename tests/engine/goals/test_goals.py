import re
from functools import cache
from itertools import product

import numpy as np
import pandas as pd
import pytest
from sklearn.metrics import ndcg_score

from tandem.data.goals.simulate import LADDERS, curriculum, simulate
from tandem.engine.common.errors import InputError
from tandem.engine.common.parallel import Workers
from tandem.engine.goals import evaluation
from tandem.engine.goals.evaluation import evaluate_goals, evaluate_mastery
from tandem.engine.goals.mastery import mastery_chances
from tandem.engine.goals.methods import Similar
from tandem.engine.goals.models import METHODS
from tandem.engine.goals.planning import Plan
from tandem.engine.goals.recommender import GoalRecommender
from tandem.engine.goals.records import GoalRecords
from tandem.engine.goals.storing import import_goals
from tandem.engine.goals.summaries import mastery_text
from tandem.engine.goals.tables import PROGRAMME, empty_programme
from tandem.engine.measures.folds import patient_folds
from tandem.engine.measures.ranking import average_precision, ndcg, top_hits
from tandem.engine.store.database import FileStore, MemoryStore
from tests.support.datasets import caseload_of, milestones, simulated
from tests.support.helpers import TODAY, ago

CLINIC = simulate(80, 0, TODAY)
RUNG = {target: rung for ladder in LADDERS.values() for rung, target in enumerate(ladder)}
ASSESSED = "patient,date,age_months,sex,SRS\na,2024-01-05,40,m,70\n"
HEADER = "patient,domain,target,started,mastered\n"


def adviser_on(store):
    with store.reading() as connection:
        return GoalRecommender(GoalRecords.load(connection))


@cache
def recommender(with_curriculum=False):
    store = MemoryStore()
    import_goals(
        store, CLINIC.assessments, CLINIC.programme, curriculum() if with_curriculum else None
    )
    return adviser_on(store)


def programme(*rows):
    """A row is a child, a domain, a target, and the days since its start and its mastery."""
    dated = [(*row[:3], *(None if days is None else ago(days) for days in row[3:])) for row in rows]
    return pd.DataFrame(dated, columns=list(PROGRAMME)).astype(PROGRAMME)


def newcomer(level):
    scores = {"Communication score": 10 * level, "Everyday skills score": 10 * level}
    row = {"patient": "New", "date": ago(60), "age_months": 28 + 5 * level, "sex": "male", **scores}
    return pd.DataFrame([row]).astype({"date": PROGRAMME["started"]})


def load(terminal, assessments, targets, *options):
    files = terminal.file(assessments, "assessments.csv"), terminal.file(targets, "programme.csv")
    return terminal("goals", "import", *files, *options)


@pytest.mark.parametrize("method", METHODS)
def test_no_method_suggests_what_is_had_or_whose_prerequisite_is_open(method):
    children = CLINIC.assessments["patient"].unique()[:15]
    assessed, had = (
        frame[frame["patient"].isin(children)] for frame in (CLINIC.assessments, CLINIC.programme)
    )
    found = recommender(True).suggest(assessed, had, method, top=8)
    assert len(found) > 15
    assert found.merge(had, on=["patient", "domain", "target"]).empty
    done = (
        had.dropna()
        .assign(rung=lambda frame: frame["target"].map(RUNG))
        .groupby(["patient", "domain"])["rung"]
        .max()
    )
    reached = done.reindex(pd.MultiIndex.from_frame(found[["patient", "domain"]]), fill_value=-1)
    assert list(found["target"].map(RUNG)) == list(reached + 1)
    assert (found.groupby("patient")["rank"].rank() == found["rank"]).all()
    assert found["mastery"].between(0, 1).all()
    assert found["reason"].str.contains("worked on this").all()


@pytest.mark.parametrize("method", METHODS)
def test_every_method_ranks_domains_too(method):
    found = recommender().suggest(*recommender().records.of("Demo 003"), method, 3, "domain")
    assert (len(set(found["domain"]) & set(LADDERS)), list(found["rank"])) == (3, [1, 2, 3])


@pytest.mark.parametrize("level", [1, 6])
def test_a_new_child_starts_near_their_level(level):
    found = recommender().suggest(newcomer(level), empty_programme())
    assert len(found) == 5
    assert (found["target"].map(RUNG) - level).abs().max() <= 1


def test_the_default_follows_where_the_child_stands_on_each_ladder():
    rungs = dict(zip(LADDERS, [1, 5, 2, 4, 3] * 2, strict=True))
    had = programme(
        *[("New", domain, LADDERS[domain][rung], 50, 10) for domain, rung in rungs.items()]
    )
    found = recommender().suggest(newcomer(3), had)
    assert list(found["target"].map(RUNG)) == [rungs[domain] + 1 for domain in found["domain"]]


def test_the_list_is_short_sooner_than_padded():
    had = programme(
        *[
            ("New", d, t, 50, 10)
            for d, ladder in LADDERS.items()
            for t in ladder[-1:]
            if d != "Play"
        ],
        ("New", "Play", LADDERS["Play"][6], 50, 10),
    )
    found = recommender().suggest(newcomer(9), had, top=50)
    assert found["target"][0] == LADDERS["Play"][7]
    assert len(found) < 12
    blank = newcomer(0)[["patient", "date"]].assign(sex=None)
    assert recommender().suggest(blank, empty_programme()).empty
    assert recommender().suggest(newcomer(3), empty_programme(), "als").empty


def test_a_reason_counts_other_children_truly():
    children = [f"c{number:02}" for number in range(16)]
    rows = [(child, "Talk", "first", 200, 150) for child in children]
    rows += [
        (child, "Talk", "second", 150, 115 if place < 6 else None)
        for place, child in enumerate(children[:12])
    ]
    rows += [(child, "Talk", f"rare {child}", 150, None) for child in children[12:]]
    assessed = pd.concat(
        newcomer(3).assign(patient=child, date=pd.Timestamp(ago(200))) for child in children
    )
    store = MemoryStore()
    import_goals(store, assessed.reset_index(drop=True), programme(*rows), None)
    found = adviser_on(store).suggest(assessed[:1], programme(rows[0]))
    assert found["target"][0] == "second"
    # The child's own stored row is left out.
    assert found["reason"][0] == (
        "Of the 15 most similar children, 11 worked on this within 3 months of being at this stage."
        " 5 of those mastered it, typically in 5 weeks."
    )


def test_the_papers_similar_children_are_the_three_nearest_by_standardised_cosine():
    caseload = caseload_of(CLINIC.assessments.drop_duplicates("patient"), CLINIC.programme)
    asked = caseload.at_assessments()
    values = (asked.scores - asked.scores.mean(axis=0)) / asked.scores.std(axis=0)
    cosines = values @ values[0] / np.linalg.norm(values, axis=1) / np.linalg.norm(values[0])
    three = np.argsort(-cosines)[1:4]
    expected = cosines[three] @ ~np.isnan(caseload.started[three])
    assert Similar(caseload).scores(asked, "target")[0] == pytest.approx(expected)


def test_an_open_target_counts_as_unfinished_not_failed():
    def chance(*kinds):
        rows = [
            (f"{place}-{n}", "d", "t", *days)
            for place, days in enumerate(kinds)
            for n in range(100)
        ]
        assessed = pd.concat(
            newcomer(1).assign(patient=row[0], date=pd.Timestamp(TODAY)) for row in rows
        )
        return mastery_chances(caseload_of(assessed, programme(*rows))).iloc[0]

    quick, just_begun, stuck, slow = (200, 170), (10, None), (200, None), (200, 20)
    assert chance(quick, just_begun)["mastery"] > 0.98
    assert chance(quick, stuck)["mastery"] == chance(quick, slow)["mastery"] == pytest.approx(0.5)
    assert np.isnan(chance(just_begun)["mastery"])


def test_the_interval_allows_that_children_whose_records_stop_are_stuck():
    rows = [(f"c{n}", "d", "t", 400, 390 - n // 4 if n % 2 else None) for n in range(200)]
    found = mastery_chances(caseload_of(newcomer(1), programme(*rows))).iloc[0]
    assert (found["mastery_low"] < 0.5, found["mastery_high"] > 0.95) == (True, True)
    assert found["mastery"] == pytest.approx(0.75)
    assert mastery_text(found).startswith("Uncertain: 43 to ")


def test_a_small_clinics_list_is_short_and_counts_nobody_under_five():
    few, store = simulate(7, 0, TODAY), MemoryStore()
    import_goals(store, few.assessments, few.programme, None)
    found = adviser_on(store).suggest(CLINIC.assessments[:60], empty_programme())
    assert found["reason"].str.contains("fewer than 5 worked").any()
    assert not found["reason"].str.contains(r"\b[0-4] (?:worked|of|other)").any()


def test_the_evaluation_scores_the_list_that_is_shown(monkeypatch):
    fitted, calls = recommender(True), []
    monkeypatch.setattr(evaluation, "METHODS", {"popular": METHODS["popular"]})
    monkeypatch.setattr(
        evaluation,
        "top_hits",
        lambda scores, *rest: calls.append(scores) or top_hits(scores, *rest),
    )
    evaluate_goals(fitted.caseload, "forward", "target", Workers(jobs=1), fitted.curriculum)
    is_tested = patient_folds(fitted.caseload.children, evaluation.FOLDS) == 0
    tested, store = fitted.caseload.take(is_tested), MemoryStore()
    known = (
        frame[~frame["patient"].isin(tested.children)]
        for frame in (CLINIC.assessments, CLINIC.programme)
    )
    import_goals(store, *known, curriculum())
    moments, others = tested.decisions()[0], adviser_on(store)
    for row in range(0, len(moments), 40):
        day = pd.Timestamp(moments.day[row], unit="D")
        assessed, had = fitted.records.of(tested.children[moments.child[row]])
        had = had[had["started"] < day].assign(
            mastered=had["mastered"].where(had["mastered"] <= day)
        )
        shown = others.suggest(
            assessed[assessed["date"] <= day], had.dropna(subset="started"), "popular"
        )
        best = np.argsort(-calls[0][row], stable=True)[:5]
        assert list(shown["target"]) == list(tested.goals["target"][best[calls[0][row, best] > 0]])


def test_a_plan_says_what_it_cannot_do_and_a_started_goal_is_not_declined():
    store, goal = MemoryStore(), ("Talk", "Hello")
    import_goals(store, newcomer(1), programme(("New", "Talk", "Bye", 50, 10)), None)
    plan = Plan(store, "New")
    plan.wish(*goal, 0)
    for _ in range(2):
        plan.accept(goal, TODAY)
    assert adviser_on(store).records.wishes.empty
    plan.wish(*goal, 0)
    assert adviser_on(store).records.wishes_of("New")[1] == []
    for change in (plan.accept, plan.master):
        with pytest.raises(InputError, match="already mastered on"):
            change(("Talk", "Bye"), TODAY)


def test_the_chance_of_mastery_follows_the_childs_pace():
    def chance(days):
        done = [("New", domain, ladder[2], 200, 200 - days) for domain, ladder in LADDERS.items()]
        found = recommender().suggest(newcomer(3), programme(*done), "popular", 10)
        assert (found["mastery_low"] < found["mastery"]).all()
        return found["mastery"]

    assert (chance(14) - chance(150)).mean() > 0.1


def test_suggest_says_what_it_could_not_use_and_what_holds_goals_back(terminal):
    import_goals(FileStore(terminal.store), CLINIC.assessments, CLINIC.programme, curriculum())

    def suggest(child, rows=""):
        files = terminal.file(child.to_csv(index=False)), terminal.file(HEADER + rows, "had.csv")
        return terminal("goals", "suggest", *files, "--format", "csv")

    ran = suggest(newcomer(5))
    assert (ran.code, "wait for these prerequisites" in ran.err, "Unlike" in ran.err) == (
        0,
        True,
        False,
    )
    assert "may not fit: Age\n" in suggest(newcomer(5).assign(age_months=400)).err
    rows = f"New,Games,{LADDERS['Play'][4]},,{ago(9)}\nNew,Games,Juggles,,{ago(9)}"
    ran = suggest(newcomer(5), rows)
    assert LADDERS["Play"][5] in list(ran.table["target"])
    assert "these targets:\n  Games: Juggles\n" in ran.err


def test_assessments_import_without_a_programme(terminal):
    assert "1 children, and 0 targets" in terminal("goals", "import", terminal.file(ASSESSED)).out


def test_the_ranking_measures():
    scores, right = (
        np.array([[5, 4, 3, 2, 1, 0.5], [3, 2, 0, 0, 0, 0]]),
        np.array([[1, 0, 1, 0, 0, 1], [0, 1, 1, 0, 0, 0]], bool),
    )
    hits = top_hits(scores, right, 5)
    assert list(average_precision(hits, right.sum(axis=1))) == pytest.approx(
        [(1 + 2 / 3) / 3, 0.5 / 2]
    )
    assert ndcg(hits, right.sum(axis=1))[0] == pytest.approx(ndcg_score(right[:1], scores[:1], k=5))


def test_a_decision_sees_nothing_from_after_its_day():
    caseload = simulated(12, 0)
    moments, coming = caseload.decisions()
    for row in range(0, len(moments), 17):
        child, day = caseload.children[moments.child[row]], pd.Timestamp(moments.day[row], unit="D")
        clinic = simulate(12, 0, TODAY)
        known = clinic.programme[clinic.programme["patient"] == child].query("started < @day")
        known = known.assign(mastered=known["mastered"].where(known["mastered"] <= day))
        then = (
            type(caseload)
            .of(
                clinic.assessments.query("patient == @child and date <= @day"),
                known,
                caseload.goals,
                caseload.score_names[2:],
            )
            .now()
        )
        assert (then.had[0] == moments.had[row]).all()
        assert (then.mastered[0] == moments.mastered[row]).all()
        assert then.scores[0, 1:] == pytest.approx(moments.scores[row, 1:])
        assert not (coming[row] & then.had[0]).any()


def precisions(caseload, protocol="forward"):
    return evaluate_goals(caseload, protocol, "target", Workers(jobs=1)).summary.set_index("method")


def test_with_200_children_the_default_is_five_times_as_precise_as_popular():
    found = precisions(simulated(200, 0))["precision_at_5"]
    assert found.idxmax() == "next"
    assert found["next"] >= 5 * found["popular"]


def test_with_the_papers_29_children_it_still_answers_sensibly():
    found = precisions(simulated(29, 0))["precision_at_5"]
    assert (found.idxmax(), found["next"] > 0.35) == ("next", True)
    masked = precisions(simulated(29, 0), "masking")
    assert masked.notna().all(axis=None)


def test_on_the_milestones_the_default_leads(trial_data):
    caseload = milestones()
    found = precisions(caseload.take(np.arange(len(caseload)) < 120))
    assert set(found[["precision_at_5", "map_at_5", "ndcg_at_5"]].idxmax()) == {"next"}


@pytest.fixture(scope="module")
def babies(trial_data):
    """The first 120 children's programme file as it is, and a recommender on them."""
    frames = [
        pd.read_csv(trial_data / "milestones" / f"{part}.csv", parse_dates=days).query(
            "patient <= 'C120'"
        )
        for part, days in (("assessments", ["date"]), ("programme", ["started", "mastered"]))
    ]
    import_goals(store := MemoryStore(), frames[0], frames[1].astype(PROGRAMME), None)
    return frames[1], adviser_on(store)


def test_every_count_in_a_reason_is_true_of_the_programme_file(babies):
    file, fitted = babies
    pattern = r"Of (?:the )?(?P<size>\d+) (?P<group>.+), (?P<count>\d+) worked[^.]+\. (?P<rest>.+)"
    kinds = set()
    for child, days, method in product(
        ["C001", "C007", "C030"], [40, 200, 500], ["next", "popular"]
    ):
        day = pd.Timestamp("2000-01-01") + pd.Timedelta(days=days)
        assessed, had = fitted.records.of(child)
        # Without the age, the children who are most similar say less than those who went on.
        for then in (assessed[assessed["date"] <= day], assessed[:1].assign(age_months=30.0)):
            known, others = had[had["started"] <= day], file[file["patient"] != child]
            known = known.assign(mastered=known["mastered"].where(known["mastered"] <= day))
            for row in fitted.suggest(then, known, method, 3).itertuples():
                if not (said := re.fullmatch(pattern, row.reason)):
                    continue
                area, did = (
                    others[others["domain"] == row.domain],
                    others[others["target"] == row.target],
                )
                if before := re.search("“(.+)”", said["group"]):
                    since = area[area["target"] == before[1]].set_index("patient")["started"]
                    later = area[area["started"] > area["patient"].map(since)]
                    group = later.groupby("patient")["started"].min()
                    did = did[did["started"] == group.reindex(did["patient"]).to_numpy()]
                elif "similar" in said["group"]:
                    precedents = fitted.method("next").precedents
                    alike = precedents.most_similar(
                        precedents.caught_up(fitted._asked(then, known)[1]),
                        list(fitted.records.goals["domain"].unique()).index(row.domain),
                    )
                    group = pd.Series(
                        pd.to_datetime(alike.day, unit="D"), fitted.caseload.children[alike.child]
                    )
                    waited = did["started"] - group.reindex(did["patient"]).to_numpy()
                    did = did[waited.dt.days.between(0, 92)]
                else:
                    group = others["patient"].unique()
                assert (int(said["size"]), int(said["count"])) == (len(group), len(did))
                taken = (did["mastered"] - did["started"]).dt.days.dropna()
                if len(taken) >= 5:
                    weeks = round(taken.median() / 7)
                    assert said["rest"].startswith(f"{len(taken)} of those")
                    assert (f"{weeks} weeks" if weeks > 1 else "a week") in said["rest"]
                kinds.add(said["group"][:18])
    assert len(kinds) == 3


def test_a_new_child_of_a_year_is_offered_what_children_of_a_year_work_on(babies):
    file, fitted = babies
    months = (file["started"] - pd.Timestamp("2000-01-01")).dt.days / 30.4
    usual = months.groupby(file["target"]).median()
    child, had = newcomer(0)[["patient", "date", "sex"]].assign(age_months=12.0), empty_programme()
    for _ in range(2):  # also once the first goal is in the plan
        found = fitted.suggest(child, had)
        assert (len(found), found["target"].map(usual).between(8, 16).all()) == (5, True)
        had = programme(("New", *found.loc[0, ["domain", "target"]], 60, None))
    assert "Eyes fixate" in dict(map(reversed, fitted.outgrown(child, had)["New"]))
    assert fitted.outgrown(child.assign(age_months=np.nan), had) == {}


def test_on_unseen_children_their_own_chance_beats_the_targets(trial_data):
    assert evaluate_mastery(milestones())["gain_low"][1] > 0


def test_the_commands_run_on_the_milestones(terminal, trial_data):
    files = [trial_data / "milestones" / f"{part}.csv" for part in ("assessments", "programme")]
    assert "3,258 assessments of 400 children" in terminal("goals", "import", *files).out
    baby = terminal.file("patient,date,age_months,sex\nBaby,2024-01-05,1,female\n")
    found = terminal("goals", "suggest", baby, "--format", "csv").table
    assert list(found)[:5] == ["patient", "rank", "domain", "target", "mastery"]
    assert (
        len(found),
        "Eyes fixate" in set(found["target"]) or "Smiles in response" in set(found["target"]),
    ) == (5, True)


@pytest.mark.parametrize(
    ("assessments", "targets", "words"),
    [
        (ASSESSED + "b,2024-01-05,41,f,n/a\n", "a,d,t,2024-01-05,", "'n/a'; expected a number"),
        (
            ASSESSED + "A,2024-01-05,41,m,70\n",
            "a,d,t,2024-01-05,",
            "row 2 has the same patient and date",
        ),
        (ASSESSED, "a,d,t,2024-02-05,2024-01-05", "on or after the start"),
        (ASSESSED, "a,d,t,03/04/2024,", "either way round"),
        (ASSESSED, "a,d,t,2024-01-05,\na,D,T,2024-03-05,", "same target with other dates"),
        (ASSESSED, "a,d,,2024-01-05,", "expected the target"),
    ],
)
def test_faulty_files_are_refused_and_store_nothing(terminal, assessments, targets, words):
    ran = load(terminal, assessments, HEADER + targets)
    assert (ran.code, words in ran.err, terminal.store.exists()) == (2, True, False)


@pytest.mark.parametrize(
    ("rows", "words"),
    [
        ("d,t,u\nd,u,t", "form a circle"),
        ("d,t,v", "expected targets of this file"),
        ("d,t,\ne,t,\nf,u,t", "several domains"),
    ],
)
def test_a_faulty_curriculum_is_refused(terminal, rows, words):
    file = terminal.file(f"domain,target,prerequisites\n{rows}\n")
    assert words in load(terminal, ASSESSED, HEADER + "a,d,t,2024-01-05,", "--curriculum", file).err


def test_a_second_import_wipes_nothing_and_keeps_what_the_app_entered(terminal):
    load(terminal, ASSESSED, HEADER + "a,Talk,Hello,2024-01-05,2024-02-05\na,Talk,Bye,2024-01-05,")
    Plan(FileStore(terminal.store), "a").master(("talk", "bye"), ago(1))
    ran = load(
        terminal,
        ASSESSED.replace("SRS", "srs"),
        HEADER + "A,TALK,hello,2024-01-06,\nA,talk,Bye,2024-01-05,2024-03-05",
    )
    assert "a, Bye: kept" in ran.err
    stored = terminal("export", "goals").table
    assert stored.to_numpy().tolist() == [
        ["a", "Talk", "Bye", "2024-01-05", str(ago(1))],
        ["a", "Talk", "Hello", "2024-01-06", "2024-02-05"],
    ]
    assert list(terminal("export", "goals", "--part", "assessments").table)[-2:] == ["sex", "SRS"]


def test_exports_import_as_the_same_records_and_erasure_reaches_them_all(terminal):
    store = FileStore(terminal.store)
    import_goals(
        store, CLINIC.assessments, pd.concat([CLINIC.programme, CLINIC.baseline]), curriculum()
    )
    Plan(store, "Demo 007").wish("Play", None, 2)
    parts = ("assessments", "programme", "curriculum")
    exported = [terminal("export", "goals", "--part", part).out for part in parts]
    files = [terminal.file(text, f"{part}.csv") for part, text in zip(parts, exported, strict=True)]
    terminal("--db", "other.duckdb", "goals", "import", *files[:2], "--curriculum", files[2])
    assert [
        terminal("--db", "other.duckdb", "export", "goals", "--part", part).out for part in parts
    ] == exported
    assert terminal("erase", "Demo 007", "--yes").code == 0
    assert b"Demo 007" not in terminal.store.read_bytes()


def test_a_familys_weights_reorder_the_suggestions():
    store = MemoryStore()
    import_goals(store, CLINIC.assessments, CLINIC.programme, None)

    def domains():
        fitted = adviser_on(store)
        return list(fitted.suggest(*fitted.records.of("Demo 003"), "popular", top=20)["domain"])

    before = domains()
    Plan(store, "Demo 003").wish(before[0], None, 0)
    last = next(goal for goal in reversed(before) if goal != before[0])
    Plan(store, "Demo 003").wish(last, None, 2)
    after = domains()
    assert (before[0] in after, after[0]) == (False, last)
