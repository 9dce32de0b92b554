import pytest

from tandem.engine.common.errors import InputError
from tandem.engine.conditions.loading import parse_condition, read_source
from tests.support.helpers import ASTHMA, PSORIASIS

RULE = '\n[rules.r]\ncategory = "comorbidity"\nreason = "Why"\n'


@pytest.mark.parametrize(
    ("source", "message"),
    [
        (ASTHMA.replace("weight =", "wieght ="), "aspects.attack: unknown key 'wieght'.*'weight'"),
        (ASTHMA.replace("missing =", "mising ="), "'mising'.*'missing'"),
        (ASTHMA.replace('better = "no"', ""), "attack.better: this key is required"),
        (ASTHMA.replace("best = 100", "best = 0"), "must differ"),
        (ASTHMA.replace("[0, 120]", "[120, 0]"), "lowest, highest"),
        (ASTHMA.replace("weight = 2", "weight = -1"), "aspects.attack.weight.*-1"),
        (ASTHMA.replace("weight = 2", "weight = nan"), "finite"),
        (
            ASTHMA.replace("attributes.count", "attributes.date"),
            "'date' is used twice or is reserved",
        ),
        (ASTHMA.replace('"male"]', '"Female"]'), "listed twice"),
        (ASTHMA.replace("codes.sex", "codes.sx"), "codes: unknown key 'sx'.*'sex'"),
        (ASTHMA.replace('title = "Asthma"', ""), "title: this key is required"),
        ("name = ", "not valid TOML"),
        ('extends = "psorisis"', "'psoriasis'"),
        (ASTHMA + RULE + 'when = { smokr = "yes" }\nabsolute.label = ["a"]', "'smokr'.*'smoker'"),
        (ASTHMA + RULE + 'when = { sex = "femal" }\nabsolute.label = ["a"]', "'femal'.*'female'"),
        (ASTHMA + RULE + 'when = { smoker = "yes" }\nabsolute.label = ["z"]', "unknown option 'z'"),
        (ASTHMA + RULE + 'when = { age = "old" }\nabsolute.label = ["a"]', "tested with bounds"),
        (ASTHMA + RULE + 'absolute.label = ["a"]', "say when it applies"),
    ],
    ids=lambda value: value if len(value) < 60 else "",
)
def test_a_faulty_file_is_refused_with_the_cause(source, message):
    with pytest.raises(InputError, match=message):
        parse_condition(source)


def test_an_extension_keeps_the_built_in_and_adds_its_own():
    condition = parse_condition(
        'extends = "psoriasis"\nname = "ours"\n[aspects.adverse_event]\nweight = 5\n'
        '[options.new]\nlabel = "Newmab"\nclass = "TNF inhibitor"'
    )
    assert condition.rules == PSORIASIS.rules
    assert (
        condition.aspects["adverse_event"].weight,
        condition.aspects["adverse_event"].better,
    ) == (5, "no")
    assert "new" in condition.options_named(["biologics"])


def test_a_file_saved_by_notepad_loads(tmp_path):
    path = tmp_path / "c.toml"
    path.write_bytes(ASTHMA.replace("Asthma", "Größe µ").replace("\n", "\r\n").encode("utf-8-sig"))
    assert parse_condition(read_source(path)).title == "Größe µ"


@pytest.mark.parametrize("name", ["actg175", "ist", "heart", "radcure"])
def test_real_condition_files_load_as_they_are(trial_data, name):
    assert parse_condition(read_source(trial_data / name / "condition.toml")).name == name


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("a = " + "[" * 5000 + "]" * 5000, "limit of 20 levels"),
        ("a = " + "{b = " * 5000 + "1" + "}" * 5000, "limit of 20 levels"),
        ("a" + ".a" * 30_000 + " = 1", "limit of 20 levels"),
        ("[a" + '."a"' * 30_000 + "]", "limit of 20 levels"),
        ("a = " + "9" * 5000, "not valid TOML"),
    ],
    ids=["arrays", "tables", "a dotted key", "a dotted header", "a long number"],
)
def test_toml_past_the_limits_is_refused(terminal, content, message):
    name, table = terminal.file(content, "deep.toml"), terminal.file("patient\nx\n")
    for ran in (
        terminal("import", name, table),
        terminal("hearing", "import", table, "--mapping", name),
    ):
        assert (ran.code, message in ran.err) == (2, True)


@pytest.mark.parametrize("quote", ['"', "'", '"""', "'" * 3])
def test_brackets_and_dots_in_text_do_not_count_as_depth(quote):
    text = "[{." * 50
    source = ASTHMA.replace('"Asthma"', f"{quote}{text}{quote}  # {text}")
    assert parse_condition(source).title == text
