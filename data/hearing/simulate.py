"""A simulated hearing clinic. Its people, its experts and their rules are all model-written."""

from datetime import date

import numpy as np
import pandas as pd
from scipy.special import expit

from tandem.engine.conditions.schema import DATE, PATIENT
from tandem.engine.hearing.measurements import DIFFICULTY, FREQUENCIES, NO_RESPONSE, threshold_key
from tandem.engine.hearing.scheme import CAFPAS, EXPERT

TESTED = {"air": [250, 500, 1000, 2000, 3000, 4000, 6000, 8000], "bone": [500, 1000, 2000, 4000]}
LOUDEST_DB = {"air": 110, "bone": 70}
# The share of people who did not have each test.
SKIPPED = {
    "bone": 0.2,
    "goesa": 0.2,
    "acalos": 0.35,
    "demtect": 0.4,
    "vocabulary": 0.4,
    "socio": 0.3,
}
EXPERTS = {"Simulated A": -0.03, "Simulated B": 0.0, "Simulated C": 0.04}  # how strict each is
OCTAVES = pd.Series(np.log2(np.array(FREQUENCIES["air"]) / 1000), FREQUENCIES["air"])


def draw_people(count: int, random: np.random.Generator) -> pd.DataFrame:
    """What is true of each person's worse ear, which the tests only sample."""
    kind = random.choice(
        ["normal", "sloping", "rising", "profound"], count, p=[0.22, 0.63, 0.06, 0.09]
    )
    by_kind = {
        "normal": [random.normal(7, 4, count), random.uniform(0, 3, count)],
        "sloping": [random.gamma(5, 5.5, count), random.uniform(6, 17, count)],
        "rising": [random.normal(42, 8, count), random.uniform(-14, -6, count)],
        "profound": [random.normal(85, 9, count), random.uniform(5, 13, count)],
    }
    level, slope = np.select(
        [kind == name for name in by_kind], list(map(np.array, by_kind.values()))
    )
    is_impaired = kind != "normal"
    return pd.DataFrame(
        {
            "level": level,
            "slope": slope,
            "gap": random.uniform(18, 40, count)
            * (random.random(count) < 0.14)
            * (kind == "sloping"),
            "asymmetry": np.where(random.random(count) < 0.1, 30, 4)
            * random.random(count)
            * is_impaired,
            "right_is_worse": random.random(count) < 0.5,
            "recruits": (random.random(count) < 0.4) & is_impaired,
            "age": np.where(is_impaired, 69, 42)
            + random.normal(0, 10, count).clip(-24, 24).round(),
            "slowness": random.beta(1.5, 7, count),
            "hardship": random.beta(2.5, 5, count),
        }
    )


def examine(
    people: pd.DataFrame, random: np.random.Generator, complete: bool = False
) -> pd.DataFrame:
    """In the columns of a hearing file."""
    count, columns = len(people), {}

    def noisy(values: pd.Series, spread: float, step: float = 1) -> pd.Series:
        return ((values + random.normal(0, spread, count)) / step).round() * step + 0.0

    for ear in ("right", "left"):
        is_better = people["right_is_worse"] != (ear == "right")
        inner = _inner_loss(people).sub(people["asymmetry"] * is_better, axis=0)
        for route, levels in (("air", inner.add(people["gap"], axis=0)), ("bone", inner)):
            for hertz in TESTED[route]:
                found = noisy(levels[hertz], 2.5, 5).clip(lower=-10)
                silent = found > LOUDEST_DB[route]
                columns[threshold_key(route, ear, hertz)] = found.astype(object).mask(
                    silent, NO_RESPONSE
                )
        for hertz in (1500, 4000):
            soft = noisy(inner[hertz] + people["gap"] + 6, 4).clip(upper=125)
            loud = np.fmax(102 + inner[hertz] * np.where(people["recruits"], -0.1, 0.4), soft + 10)
            loud = noisy(loud + people["gap"] / 2, 5).clip(upper=150)
            steps = {"l2_5": soft, "l25": noisy(0.35 * soft + 0.65 * loud, 3), "l50": loud}
            columns |= {f"acalos_{ear}_{hertz}_{step}": level for step, level in steps.items()}
    speech = _speech_loss(people)
    for place, ease in (("quiet", 0.9), ("noise", 0)):
        columns[f"difficulty_{place}"] = np.array(DIFFICULTY)[
            noisy(speech / 22 - ease, 0.6).clip(0, 4).astype(int)
        ]
    table = pd.DataFrame(columns).assign(
        goesa_srt=noisy(-6.5 + (speech / 24) ** 2 + 5 * people["slowness"], 1, 0.5).clip(upper=35),
        tinnitus=np.where(random.random(count) < 0.3, "yes", "no"),
        age=people["age"],
        sex=random.choice(["female", "male"], count),
        demtect=noisy(18 - 14 * people["slowness"], 1).clip(0, 18),
        vocabulary=noisy(38 - 14 * people["slowness"] - 12 * people["hardship"], 2.5).clip(0, 42),
        socio_economic=noisy(20 - 18 * people["hardship"], 1.5).clip(3, 21),
    )
    for test, share in {} if complete else SKIPPED.items():
        table.loc[random.random(count) < share, table.columns.str.startswith(test)] = np.nan
    return table.join(_speech_tests(people, random.spawn(1)[0], complete))


def _speech_tests(
    people: pd.DataFrame, random: np.random.Generator, complete: bool
) -> pd.DataFrame:
    """The Freiburg test, with a list of 20 words an ear, and the matrix test."""
    count, speech, words = len(people), _speech_loss(people), {}
    for ear in ("right", "left"):
        loss = speech - people["asymmetry"] * (people["right_is_worse"] != (ear == "right"))
        words[f"freiburg_{ear}"] = 5 * random.binomial(20, expit((45 - loss) / 10))
    srt = -7.5 + (speech / 26) ** 2 + 3 * people["slowness"] + random.normal(0, 1, count)
    had_words, had_sentences = (random.random((2, count)) < [[0.6], [0.4]]) | complete
    table = pd.DataFrame(words, people.index, dtype=float)[had_words].reindex(people.index)
    return table.assign(matrix_srt=srt.round(1).clip(upper=35).where(had_sentences) + 0.0)


def label(people: pd.DataFrame, experts: np.ndarray, random: np.random.Generator) -> pd.DataFrame:
    count, air = len(people), _inner_loss(people).add(people["gap"], axis=0)
    strictness = pd.Series(experts, people.index).map(EXPERTS).astype(float)
    inner, speech = _inner_loss(people) / 110, _speech_loss(people)
    distortion = np.where(people["recruits"], 0.95, 0.45)
    truth = [
        *(
            air[hertz].mean(axis=1) / 105
            for hertz in ([250, 500], [750, 1000], [2000, 3000], [4000, 8000])
        ),
        distortion * inner[1000] + 0.05,
        distortion * inner[4000] + 0.05,
        speech / 170 + people["asymmetry"] / 90,
        (speech - people["gap"]) / 190 + people["slowness"] / 4,
        people["slowness"],
        people["hardship"],
    ]
    cafpas = pd.DataFrame(dict(zip(CAFPAS, truth, strict=True))).add(strictness, axis=0)
    cafpas = (cafpas + random.normal(0, 0.06, cafpas.shape)).clip(0.01, 0.99).round(2)

    def judged(beyond: pd.Series, doubt: float) -> pd.Series:
        return random.random(count) < expit((beyond + 60 * strictness) / doubt)

    has_loss, needs_device = judged(air[[500, 4000]].max(axis=1) - 25, 3), judged(speech - 33, 4)
    needs_device &= has_loss
    implant = needs_device & judged(speech - people["gap"] - 80, 5)
    aid = needs_device & ~implant
    is_open, is_strong = air[500] < 35, air[500] > 70
    ticks = {
        "finding_normal": ~has_loss,
        "finding_high_frequency": has_loss & judged(air[4000] - air[500] - 8, 3),
        "finding_low_frequency": has_loss & judged(air[500] - air[4000] - 10, 3),
        "finding_broadband": has_loss & judged(air[500] - 45, 5),
        "finding_conductive": has_loss & judged(people["gap"] - 16, 4),
        "finding_recruitment": has_loss
        & (random.random(count) < np.where(people["recruits"], 0.85, 0.08)),
        "treatment_none": ~needs_device,
        "treatment_open_aid": aid & is_open,
        "treatment_closed_aid": aid & ~is_open & ~is_strong,
        "treatment_high_power_aid": aid & is_strong,
        "treatment_cochlear_implant": implant,
    }
    return cafpas.join(pd.DataFrame(ticks).astype(int)).assign(**{EXPERT: experts})


def simulate(labelled: int, waiting: int, seed: int, today: date) -> pd.DataFrame:
    """A hearing file. One labelled patient in six has two experts' labels."""
    random = np.random.default_rng(seed)
    people = draw_people(labelled + waiting, random)
    ago = np.append(random.integers(30, 1000, labelled), random.integers(0, 14, waiting))
    table = examine(people, random).assign(
        **{
            PATIENT: [f"Demo {number:03}" for number in range(1, len(people) + 1)],
            DATE: pd.Timestamp(today) - pd.to_timedelta(ago, unit="D"),
        }
    )
    turn, names = random.integers(len(EXPERTS), size=labelled), np.array(list(EXPERTS))
    second = np.arange(0, labelled, 6)
    labels = [
        label(people[:labelled], names[turn], random),
        label(people.iloc[second], names[turn[second] - 1], random),
    ]
    return table.join(pd.concat(labels))


def _inner_loss(people: pd.DataFrame) -> pd.DataFrame:
    """By person and frequency, in dB."""
    rise = np.outer(people["slope"], np.maximum(OCTAVES, OCTAVES / 4))
    return pd.DataFrame(people[["level"]].to_numpy() + rise, people.index, OCTAVES.index)


def _speech_loss(people: pd.DataFrame) -> pd.Series:
    return _inner_loss(people)[TESTED["bone"]].mean(axis=1) + people["gap"]
