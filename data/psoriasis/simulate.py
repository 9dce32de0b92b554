"""A simulated psoriasis clinic of any size. The same seed gives the same patients."""

from dataclasses import dataclass
from datetime import date

import numpy as np
import pandas as pd
from scipy.special import expit

from tandem.data.psoriasis import outcomes
from tandem.data.psoriasis.outcomes import BIOLOGICS, IL17, IL23, OPTIONS, TNF
from tandem.data.psoriasis.people import draw_people
from tandem.engine.conditions.loading import built_in_source, parse_condition
from tandem.engine.conditions.schema import DATE, OPTION, PATIENT, SITE, STOP_DATE, STOP_REASON
from tandem.engine.conditions.visits import as_visits

YEARS_OF_RECORDS = 7
MOST_VISITS = 9
SITES = {"North": 0.3, "Central": 0.0, "South": -0.3}  # each one's leaning toward biologics
# Per cent of people for whom the value is never written down.
UNRECORDED = {"smoking": 17, "hla_c06": 30, "bmi": 8, "years_ill": 5, "palms_soles": 4}
DROP_OUT_IF_GOOD, DROP_OUT_OTHERWISE = 0.04, 0.08
HABIT = pd.Series({"mtx": 1.2, "ada": 0.7, "ust": 0.7, "uvb": 0.4, "gol": 0.3, "puva": -0.3})


@dataclass(frozen=True)
class Simulation:
    visits: pd.DataFrame
    # Each course's start, with nothing hidden or missing: what `true_outcomes` takes.
    starts: pd.DataFrame


def simulate(
    patients: int, seed: int, today: date, hunch: float = 0, drop_out: float = DROP_OUT_OTHERWISE
) -> Simulation:
    """With a `hunch`, doctors sense who will respond poorly, and lean toward biologics for them.

    `drop_out` is the chance that somebody who is not doing well never returns.
    """
    condition = parse_condition(built_in_source("psoriasis"))
    random = np.random.default_rng(seed)
    people = draw_people(condition, patients, random).assign(
        patient=[f"Demo {number:04}" for number in range(1, patients + 1)],
        site=random.choice(list(SITES), patients),
        day=-random.integers(1, 365 * YEARS_OF_RECORDS, patients),
        responds=random.normal(0, outcomes.TRAIT_SPREAD, patients),
        is_harmed=random.normal(0, outcomes.TRAIT_SPREAD, patients),
        had_biologic=lambda frame: frame["earlier_biologic"] == "yes",
        pasi=lambda frame: frame["usual_pasi"].round(1),
        option="",
        level=np.nan,
        line=0,
        switching=True,
    )
    tried = np.zeros((patients, len(OPTIONS)), dtype=bool)
    rows = []
    for _ in range(MOST_VISITS):
        starting = people[people["switching"]]
        chosen = _choose(starting, tried[starting.index], hunch, random)
        tried[starting.index, chosen] = True
        people.loc[starting.index, OPTION] = OPTIONS[chosen]
        results = _results(starting, chosen, random)
        people.loc[starting.index, "level"] = results["level"]
        gap = pd.Series(random.integers(150, 400, len(people)), people.index)
        gap[starting.index] = results["gap"]
        # An outcome is written down only if the patient comes back, which failures do less often.
        doing_well = people["level"] < 0.3 * people["usual_pasi"]
        stays = random.random(len(people)) > np.where(doing_well, DROP_OUT_IF_GOOD, drop_out)
        returns = stays & (people["day"] + gap < 0)
        seen = results[returns[starting.index]].drop(columns=["level", "gap", "switch"])
        rows.append(people.join(seen))
        people = _next_visit(people, results["switch"], gap, random)[returns]
    return _as_recorded(pd.concat(rows, ignore_index=True), patients, today, random)


def _choose(
    people: pd.DataFrame, tried: np.ndarray, hunch: float, random: np.random.Generator
) -> np.ndarray:
    """Sicker people and later lines get stronger drugs, and newer drugs spread with time."""

    def lean(on: pd.Series, options: list[str]) -> np.ndarray:
        return np.outer(on, OPTIONS.isin(options))

    treated_before = (people["line"] > 0) | (people["earlier_conventional"] == "yes")
    toward_biologics = (people["pasi"] - 14) / 7 + 1.8 * treated_before - 1.4
    toward_biologics -= hunch * people["responds"] / outcomes.TRAIT_SPREAD
    liking = (
        HABIT.reindex(OPTIONS, fill_value=0).to_numpy()
        + lean(toward_biologics + people[SITE].map(SITES).astype(float), BIOLOGICS)
        + lean(people["day"] / 1500 + 0.7, ["bim", "deu", *IL23])
        + lean(0.9 * (people["arthritis"] == "active"), ["mtx", *TNF, "sec", "ixe"])
        + lean(-0.06 * (people["pasi"] - 10), ["top"])
    )
    barred = (
        lean(people["arthritis"] == "none", ["gol"])
        | lean(people["alcohol_misuse"] == "yes", ["mtx"])
        | lean(people["child_wish"] == "yes", ["mtx", "aci"])
        | lean(people["hypertension"] == "uncontrolled", ["csa"])
        | lean(people["bowel_disease"] != "none", IL17)
    )
    return np.where(barred | tried, -np.inf, liking + random.gumbel(size=tried.shape)).argmax(
        axis=1
    )


def _results(people: pd.DataFrame, chosen: np.ndarray, random: np.random.Generator) -> pd.DataFrame:
    count, got = len(people), (np.arange(len(people)), chosen)
    z = (
        outcomes.response(people)[got]
        + people["responds"]
        + random.logistic(0, outcomes.NOISE, count)
    )
    harmed = random.random(count) < expit(outcomes.harm(people)[got] + people["is_harmed"])
    stops = harmed & (random.random(count) < outcomes.stop_chance_if_harmed()[chosen])
    judged = z + random.normal(0, outcomes.ASSESSOR_NOISE, count)
    grade = np.digitize(judged, [outcomes.MODERATE_FROM, outcomes.GOOD_FROM])
    stop_day = people["day"] + random.integers(14, 70, count)
    return pd.DataFrame(
        {
            "effectiveness": pd.Series(
                np.array(["bad", "moderate", "good"])[grade], people.index
            ).mask(stops),
            "adverse_event": np.where(harmed, "yes", "no"),
            "stop_day": stop_day.where(stops),
            STOP_REASON: pd.Series("side effects", people.index).where(stops),
            "level": people["pasi"] * np.where(stops, 1, outcomes.share_of_score_left(z)),
            "gap": np.where(stops, stop_day - people["day"] + 7, random.integers(100, 145, count)),
            "switch": stops | (random.random(count) < np.array([0.92, 0.45, 0.0])[grade]),
        },
        index=people.index,
    )


def _next_visit(
    people: pd.DataFrame, switch: pd.Series, gap: pd.Series, random: np.random.Generator
) -> pd.DataFrame:
    relapses = ~people["switching"] & (random.random(len(people)) < 0.2)
    pasi = people["level"].mask(
        relapses, people["usual_pasi"] * random.uniform(0.6, 1.1, len(people))
    )
    drift = np.where(people["switching"], 1, random.lognormal(0, 0.15, len(people)))
    switching = switch.reindex(people.index, fill_value=False) | relapses
    return people.assign(
        day=people["day"] + gap,
        age=people["age"] + gap / 365.25,
        years_ill=people["years_ill"] + gap / 365.25,
        pasi=(pasi * drift).clip(0, 72).round(1),
        had_biologic=people["had_biologic"] | people[OPTION].isin(BIOLOGICS),
        line=people["line"] + switching,
        switching=switching,
    )


def _as_recorded(
    rows: pd.DataFrame, patients: int, today: date, random: np.random.Generator
) -> Simulation:
    condition = parse_condition(built_in_source("psoriasis"))
    rows = rows.assign(
        dlqi=(7 * np.log1p(rows["pasi"]) - 3 + random.normal(0, 5, len(rows))).clip(0, 30).round(),
        age=rows["age"] // 1,
        years_ill=rows["years_ill"] // 1,
        **{
            key: pd.Timestamp(today) + pd.to_timedelta(rows[days], unit="D")
            for key, days in ((DATE, "day"), (STOP_DATE, "stop_day"))
        },
    ).sort_values([PATIENT, DATE], ignore_index=True)
    recorded, person = rows.copy(), pd.factorize(rows[PATIENT])[0]
    for key, percent in UNRECORDED.items():
        recorded[key] = rows[key].mask((random.random(patients) < percent / 100)[person])
    recorded["dlqi"] = rows["dlqi"].mask(random.random(len(rows)) < 0.1)
    return Simulation(
        as_visits(recorded, condition), rows[rows["switching"]].reset_index(drop=True)
    )
