"""The ten CAFPAs, what an expert can tick, and the paper's comparison sets and trees."""

from dataclasses import dataclass

CAFPAS = {
    "CA1": "Audibility, lowest tones",
    "CA2": "Audibility, low to middle tones",
    "CA3": "Audibility, middle to high tones",
    "CA4": "Audibility, highest tones",
    "CU1": "Above threshold, low tones",
    "CU2": "Above threshold, high tones",
    "CB": "Hearing with both ears",
    "CN": "Neural processing",
    "CC": "Cognition",
    "CE": "Socio-economic",
}
AUDIBILITY = ["CA1", "CA2", "CA3", "CA4"]
# Low to high frequency across, and ear to brain downward.
DISPLAY_ROWS = (("CA1", "CA2", "CA3", "CA4"), ("CU1", "CU2"), ("CB",), ("CN",), ("CC",), ("CE",))

FINDINGS = {
    "finding_normal": "Normal hearing",
    "finding_high_frequency": "High-frequency loss",
    "finding_mid_frequency": "Mid-frequency loss",
    "finding_low_frequency": "Low-frequency loss",
    "finding_broadband": "Broadband loss",
    "finding_conductive": "Conductive",
    "finding_recruitment": "Recruitment",
    "finding_central": "Central",
    "finding_fluctuating": "Fluctuating",
}
TREATMENTS = {
    "treatment_none": "No device",
    "treatment_open_aid": "Open aid",
    "treatment_closed_aid": "Closed aid",
    "treatment_high_power_aid": "High-power aid",
    "treatment_cochlear_implant": "Cochlear implant",
    "treatment_electroacoustic": "Electro-acoustic",
    "treatment_bone_anchored": "Bone-anchored",
    "treatment_middle_ear_implant": "Middle-ear implant",
    "treatment_other": "Other",
}
TICKS = FINDINGS | TREATMENTS
EXPERT, MODEL, IN_STUDY = "expert", "model", "used_in_study"
OUTDATED = "is_outdated"


@dataclass(frozen=True)
class Category:
    key: str
    label: str
    ticks: tuple[str, ...] = ()  # what confirming it ticks; which aid is for the expert to say


NORMAL = Category("normal", "Normal hearing", ("finding_normal",))
HIGH = Category("high_frequency", "High-frequency loss", ("finding_high_frequency",))
# Which label is on which side is in the view hearing_comparisons.
SETS: dict[str, tuple[Category, Category]] = {
    "impaired": (NORMAL, Category("impaired", "Hearing loss")),
    "conductive": (
        Category(HIGH.key, "No conductive part", HIGH.ticks),
        Category("conductive", "With a conductive part", (*HIGH.ticks, "finding_conductive")),
    ),
    "recruitment": (
        Category(HIGH.key, "No recruitment", HIGH.ticks),
        Category("recruitment", "With recruitment", (*HIGH.ticks, "finding_recruitment")),
    ),
    "device": (Category("none", "No device", ("treatment_none",)), Category("device", "A device")),
    "implant": (
        Category("hearing_aid", "Hearing aid"),
        Category("cochlear_implant", "Cochlear implant", ("treatment_cochlear_implant",)),
    ),
}


@dataclass(frozen=True)
class DecisionTree:
    """The second category of the set `upper` is split by the set `lower`."""

    title: str
    upper: str
    lower: str

    @property
    def leaves(self) -> tuple[Category, ...]:
        return SETS[self.upper][0], *SETS[self.lower]

    @property
    def categories(self) -> dict[str, Category]:
        return {category.key: category for category in (*self.leaves, SETS[self.upper][1])}


TREES = {
    "tree_1": DecisionTree("Finding: conductive part", "impaired", "conductive"),
    "tree_2": DecisionTree("Finding: recruitment", "impaired", "recruitment"),
    "tree_3": DecisionTree("Treatment", "device", "implant"),
}


def set_title(name: str) -> str:
    return f"{SETS[name][0].label} or {SETS[name][1].label.lower()}"
