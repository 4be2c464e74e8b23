"""Sources that describe people differently, and a census as offices publish it."""

from itertools import pairwise

import numpy as np
import polars as pl
import pytest
from polars.testing import assert_frame_equal

import audiencekit as ak
from audiencekit.cli import main
from audiencekit.reach.inputs.demographics.labels import is_no_answer, spans

col = pl.col


def banded(*starts):
    labels = [f"{low}-{high - 1}" for low, high in pairwise(starts)] + [f"{starts[-1]}+"]
    return (
        col("years").replace_strict({year: labels[np.digitize(year, starts[1:])] for year in range(100)}).alias("age")
    )


def people(size, seed):
    rng = np.random.default_rng(seed)
    years, keen = rng.integers(16, 85, size), rng.normal(size=size)
    columns = {
        "years": years,
        "sex": rng.choice(["female", "male"], size),
        "viewing": np.array(["light", "medium", "heavy"])[np.digitize(keen, [-0.5, 0.5])],
        "tv": (keen + rng.normal(size=size) > -0.3).astype(int),
        "online": (rng.random(size) < 0.8 - years / 120).astype(int),
        "radio": (rng.random(size) < 0.3).astype(int),
    }
    return pl.DataFrame(columns).with_columns(banded(16, 35, 55))


PANEL, ONLINE = people(1500, 1), people(6000, 2).drop("tv", "viewing", "radio")
EVERYONE = pl.DataFrame({"years": range(85)}).join(pl.DataFrame({"sex": ["female", "male"]}), how="cross")
EVERYONE = EVERYONE.with_columns(population=400_000 + 9_000 * (col("sex") == "female"))
ADULTS = EVERYONE.filter(col("years") >= 16)


def census(*starts, rows=ADULTS):
    return rows.group_by(banded(*starts), "sex", maintain_order=True).agg(col("population").sum())


CENSUS = census(16, 35, 55)
WIDE = CENSUS.pivot("sex", index="age")
EXACT = col("years").alias("age")


def fit(panel=PANEL, online=ONLINE, **options):
    return ak.incremental_reach(panel, online, **{"demographics": ["age", "sex"], "census": CENSUS} | options)


def figures(result, by=("age", "sex")):
    return result.table(by=list(by)).select("population", "incremental", "incremental_low", "tv", "online")


CLEAN = fit()
WORDED = {"16-34": "Aged 16 to 34 years", "35-54": "35 – 54", "55+": "55 years and over"}
YEARS = pl.concat(
    CENSUS.with_columns(col("population") * (1 if (year, area) == (2025, "Wales") else 3), Year=year, area=pl.lit(area))
    for year in (2024, 2025)
    for area in ("Wales", "England")
)
SAME = {
    "exact ages in the panel": {"panel": PANEL.with_columns(EXACT)},
    "exact ages online, with children": {
        "online": pl.concat([ONLINE, ONLINE.head(99).with_columns(col("years") % 9)]).with_columns(EXACT)
    },
    "exact ages in the panel and the census": {
        "panel": PANEL.with_columns(EXACT),
        "census": ADULTS.with_columns(EXACT).drop("years"),
    },
    "finer bands online": {"online": ONLINE.with_columns(banded(16, 25, 35, 45, 55, 70))},
    "worded bands": {"census": CENSUS.with_columns(col("age").replace(WORDED))},
    "a census of single years from birth": {"census": EVERYONE.rename({"years": "age"})},
    "five-year bands from birth": {"census": census(*range(0, 85, 5), rows=EVERYONE)},
    "stated bands": {
        "panel": PANEL.with_columns(EXACT),
        "online": ONLINE.with_columns(EXACT),
        "census": EVERYONE.rename({"years": "age"}),
        "bands": {"age": ["16-34", "35-54", "55+"]},
    },
    "recodes": {
        "online": ONLINE.with_columns(col("sex").replace_strict({"male": 1, "female": 2})),
        "recode": {"sex": {1: "male", 2: "female"}},
    },
    "men and women": {"online": ONLINE.with_columns(col("sex").replace({"male": "Men", "female": "F"}))},
    "wide by sex": {"census": WIDE.select("age", Persons=col("male") + col("female"), Males="male", Females="female")},
    "wide by age": {"census": CENSUS.pivot("age", index="sex").rename(WORDED)},
    "wide by both": {
        "census": pl.DataFrame({f"{s[0].upper()}_{a.replace('-', '_')}": [n] for a, s, n in CENSUS.rows()})
    },
    "wide, in the panel's words": {"census": WIDE.with_columns(**{"Male %": 49.0})},
    "wide by sex and year": {
        "census": WIDE.select(
            "age", *((col(s) * k).alias(f"{s} {2024 + k}") for s in ("male", "female") for k in (1, 2))
        ),
        "census_rows": {"year": 2025},
    },
    "coded bands": {"census": CENSUS.with_columns(col("age").replace({"16-34": "Y16-34", "55+": "Y_GE55"}))},
    "totals first": {"census": pl.concat([WIDE.sum().with_columns(age=pl.lit("All ages")), WIDE])},
    "a subtotal": {"census": pl.concat([WIDE, WIDE.head(2).sum().with_columns(age=pl.lit("16-54"))])},
    "a total of another column": {
        "census": pl.concat(
            CENSUS.with_columns(col("population") // part, area=pl.lit(area)) for area, part in (("Total", 1), ("A", 4))
        )
    },
    "a year and an area": {"census": YEARS, "census_rows": {"year": 2025, "Area": "wales"}},
}


@pytest.mark.parametrize("form", SAME)
def test_a_form_that_loses_nothing_gives_the_clean_figures(form):
    assert_frame_equal(figures(fit(**SAME[form])), figures(CLEAN), rel_tol=1e-6)


@pytest.mark.parametrize("wide", [WIDE, WIDE.with_columns(Total=col("male") + col("female"))])
def test_a_census_may_be_wide_by_something_that_is_not_in_use(wide):
    assert_frame_equal(*(figures(fit(census=each, demographics="age"), ["age"]) for each in (wide, CENSUS)))


def test_margins_are_converted_too():
    by_sex = CENSUS.group_by("sex").agg(col("population").sum())
    coarse, fine = (
        ak.Margins([census(*starts).group_by("age").agg(col("population").sum()), by_sex])
        for starts in ((16, 35, 55), (16, 25, 35, 55, 65))
    )
    clean = figures(fit(census=coarse))
    assert_frame_equal(figures(fit(census=fine)), clean, rel_tol=1e-6)
    assert_frame_equal(figures(fit(PANEL.with_columns(EXACT), census=coarse)), clean, rel_tol=1e-6)


def test_with_no_census_exact_ages_take_the_bands_of_a_source():
    assert_frame_equal(figures(fit(PANEL.with_columns(EXACT), census=None)), figures(fit(census=None)))


def refusing(table, label):
    return table.with_columns(age=pl.when(pl.int_range(pl.len()) % 4 == 0).then(pl.lit(label)).otherwise("age"))


NEAR = {
    "crossing bands online": {"online": ONLINE.with_columns(banded(16, 30, 50, 65))},
    "crossing bands in the panel": {"panel": PANEL.with_columns(banded(16, 30, 50, 65))},
    "coarser bands online": {"online": ONLINE.with_columns(banded(16, 35))},
    "non-answers": {"panel": refusing(PANEL, "Don’t know/Refused"), "online": refusing(ONLINE, "(not set)")},
    "99 among bands": {"panel": refusing(PANEL, "99")},
    "no sex online": {"online": ONLINE.drop("sex")},
    "one total online": {"online": ak.Counted(ONLINE.select(people=pl.len(), reached=col("online").sum()))},
}


@pytest.mark.parametrize("form", NEAR)
def test_a_form_that_loses_detail_keeps_everyone_and_says_so(form):
    found = fit(**NEAR[form])
    data = found.campaign.data
    assert (len(data.panel.cell), data.sources[0].counts.people.sum()) == (len(PANEL), len(ONLINE))
    assert "Intervals allow for that" in " ".join(found.record.adjustments)
    assert found.table()["incremental"][0] == pytest.approx(CLEAN.table()["incremental"][0], abs=0.004)
    np.testing.assert_allclose(found.table("age")["online"], CLEAN.table("age")["online"], atol=0.025)


def width(result, by, figure):
    table = result.table(by)
    return (table[f"{figure}_high"] - table[f"{figure}_low"]).mean()


def test_non_answers_widen_the_intervals_of_their_demographic_only():
    found = fit(refusing(PANEL, "Refused"), None)
    assert width(found, "age", "online") > 1.05 * width(alone := fit(online=None), "age", "online")
    assert width(found, None, "online") == pytest.approx(width(alone, None, "online"), rel=0.08)


def test_the_order_of_rows_does_not_move_a_placing():
    panel, online = refusing(PANEL, "Refused"), ONLINE.with_columns(banded(16, 30, 50, 65))
    assert_frame_equal(figures(fit(panel, online)), figures(fit(panel.reverse(), online.reverse())))


def test_a_non_answer_that_the_census_counts_is_a_level():
    with_unknown = pl.concat([CENSUS, CENSUS.head(2).with_columns(age=pl.lit("Unknown"))])
    assert "Unknown" in fit(refusing(PANEL, "Unknown"), None, census=with_unknown).table("age")["age"]
    assert fit(census=with_unknown).table("age")["population"].sum() == pytest.approx(with_unknown["population"].sum())


@pytest.mark.parametrize("population", [CENSUS, None, ak.Margins(CENSUS)], ids=["census", "none", "margins"])
def test_a_breakdown_that_only_the_panel_has(population):
    options = {"media": ["tv", "online", "radio"], "demographics": ["age", "sex", "viewing"], "census": population}
    found = ak.media_reach(PANEL, [ONLINE, people(2000, 3).select("sex", "radio")], **options)
    table = found.table(by="viewing").filter(medium="tv").sort("viewing")
    counted = PANEL.group_by("viewing").agg(col("tv").mean(), pl.len()).sort("viewing")
    np.testing.assert_allclose(table["reach"], counted["tv"], atol=0.02)
    cells = found.campaign.data.cells
    assert np.sort(np.bincount(cells.codes[:, 2], cells.population)) / cells.population.sum() == pytest.approx(
        np.sort(counted["len"]) / len(PANEL), abs=0.01
    )


def test_a_mix_that_rests_on_the_panel_does_not_narrow_the_total():
    divided = fit(demographics=["age", "sex", "viewing"])
    np.testing.assert_allclose(divided.table("age")["population"], CLEAN.table("age")["population"])
    assert width(divided, None, "tv") == pytest.approx(width(CLEAN, None, "tv"), rel=0.15)


def areas(*sums, count=3):
    """Rounded to hundreds, with areas that each add up some of the first ones."""
    parts = np.random.default_rng(0).uniform(1e5, 9e5, (count, len(CENSUS)))
    named = {f"area {k}": own for k, own in enumerate(parts)} | {f"sum {own}": parts[own].sum(0) for own in sums}
    return pl.concat(CENSUS.with_columns(population=own.round(-2), area=pl.lit(name)) for name, own in named.items())


@pytest.mark.parametrize("count", [3, 12, 40, 300])
def test_areas_with_no_subtotal_are_added_up(count):
    whole = areas(count=count)
    assert fit(census=whole, intervals=False).table()["population"][0] == pytest.approx(whole["population"].sum())


@pytest.mark.parametrize("spelling", ["UK-{}", "{}.0", "x{}", "{}-01", "#7{}"])
@pytest.mark.parametrize("further", [False, True])
def test_log_ids_in_another_spelling_are_refused_and_outsiders_are_not(spelling, further):
    roster = PANEL.with_columns(person=pl.format("P{}", pl.int_range(pl.len())))
    log = roster.unpivot(["tv", "online"], index="person", variable_name="medium").filter(value=1).drop("value")
    respelt = pl.when(col("person").str.contains("[12]$")).then(pl.format(spelling, "person")).otherwise("person")

    def run(logged):
        return fit(PANEL, logged) if further else fit(logged, None)

    assert run(ak.Logged(roster[:1250], log)).record.dropped
    with pytest.raises(ak.InputError, match="Spell the IDs alike"):
        run(ak.Logged(roster, log.with_columns(person=respelt)))


NUMBERED = ONLINE.sample(30_000, with_replacement=True, seed=1).with_row_index("person")
REFUSED = {
    '--census-rows "Year=2025"': {"census": YEARS.filter(area="Wales")},
    "sum of area 0, area 1,": {"census": areas([0, 1])},
    '--census-rows "area=ONE': {"census": areas([0, 1], [0, 1, 2])},
    "sum of area 9, area 10": {"census": areas([*range(9, 30)], count=200)},
    "sum of area 1, area 4, area 7": {"census": areas([1, 4, 7], count=10)},
    'overlaps "0-50"': {"census": pl.concat(CENSUS.with_columns(income=pl.lit(x)) for x in ("0-20", "0-50", "51+"))},
    'has no year "2030"': {"census": YEARS, "census_rows": {"year": 2030}},
    '--recode "sex:1=LEVEL"': {"online": ONLINE.with_columns(sex=1)},
    'No file has sex "x" to recode': {"recode": {"sex": {"x": "male"}}},
    'no row for age "19': {"online": ONLINE.with_columns(age=1999 - col("years"))},
    "for the same people": {"census": CENSUS.select("age", "sex", **{"2024": "population", "2025": "population"})},
    "do not overlap": {"bands": {"age": ["16-40", "35+"]}},
    '--column sex="Geschlecht"': {"census": CENSUS.rename({"sex": "Geschlecht"})},
    "parts add up to": {"census": WIDE.with_columns(Other=10**6, Total=col("male") + col("female") + 10**6)},
    "--unsampled": {"panel": PANEL.filter(col("years") >= 35)},
    "the census covers age 65": {
        "panel": PANEL.filter(col("years") < 65).with_columns(col("age").replace("55+", "55-64"))
    },
    "the panel covers age 65": {"census": census(16, 35, 55, 65).filter(col("age") != "65+")},
    "does not say where it starts": {
        "panel": PANEL.with_columns(col("age").replace("16-34", "under 35")),
        "census": EVERYONE.rename({"years": "age"}),
    },
    "Every row of the panel is there twice": {"panel": pl.concat([PANEL, PANEL]).sort("years")},
    "Every row of the online panel is there 3 times": {"online": pl.concat([ONLINE.with_columns(EXACT)] * 3)},
    "more than one row": {"online": pl.concat([NUMBERED, NUMBERED.tail(3)])},
}


@pytest.mark.parametrize("message", REFUSED)
def test_what_is_ambiguous_or_wrong_is_refused_with_the_way_out(message):
    with pytest.raises(ak.InputError) as refusal:
        fit(**REFUSED[message])
    assert message in str(refusal.value)


@pytest.mark.parametrize("person", [col("person"), pl.format("U{}", "person")])
def test_a_huge_source_is_searched_by_a_sample_of_its_ids(monkeypatch, person):
    monkeypatch.setattr("audiencekit.reach.inputs.sources.MOST_IDS", 5000)
    online = NUMBERED.with_columns(person=person)
    assert fit(online=online, intervals=False).campaign.data.sources[0].counts.people.sum() == len(online)
    with pytest.raises(ak.InputError, match="more than one row"):
        fit(online=pl.concat([online, online.tail(1000)]))


def test_stated_bands_narrow_the_population():
    found = fit(PANEL.with_columns(EXACT), bands={"age": ["25-34", "35-54"]})
    assert found.table()["population"][0] == pytest.approx(
        ADULTS.filter(col("years").is_between(25, 54))["population"].sum()
    )
    assert found.table()["panelists"][0] == PANEL["years"].is_between(25, 54).sum()


@pytest.mark.parametrize(
    ("labels", "expected"),
    [
        (["under 25", "25-54", "over 54"], [[-np.inf, 25], [25, 55], [55, np.inf]]),
        (["24 or under", "25-54", "over 55"], [[-np.inf, 25], [25, 55], [55, np.inf]]),
        (["18-25", "25-35", "35+"], [[18, 25], [25, 35], [35, np.inf]]),
        (["$25k to under $50k", "$50,000 or more"], [[25_000, 50_000], [50_000, np.inf]]),
    ],
)
def test_neighbouring_bands_meet(labels, expected):
    assert spans(labels).tolist() == expected


def test_non_answers_are_told_from_levels():
    assert all(map(is_no_answer, ["Prefer not to say", "9. Refused", "Don't know", "UNKNOWN", "N/A", "Not stated"]))
    assert not any(map(is_no_answer, ["None", "Other", "NA", "No", "18-34", "Not working", "Male/Unknown", "-"]))


def test_the_command_line_and_a_file_of_options_say_the_same(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    PANEL.with_columns(EXACT, col("sex").replace({"male": "1", "female": "2"})).write_csv("panel.csv")
    ONLINE.write_csv("online.csv")
    YEARS.write_csv("census.csv")
    (tmp_path / "run.toml").write_text(
        'bands = {age = ["16-34", "35-54", "55+"]}\ncensus_rows = {year = 2025, area = "Wales"}\n'
        '[recode.sex]\n1 = "male"\n2 = "female"\n9 = ""'
    )
    command = "reach panel.csv online.csv --census census.csv --demographics age,sex --output out.csv "
    typed = (
        "--bands age=16-34,35-54,55+ --recode sex:1=male,9=,2=female --census-rows year=2025 --census-rows area=Wales"
    )
    for options in (typed, "--config run.toml"):
        assert not main((command + options).split())
        assert pl.read_csv("out.csv")["incremental"][0] == pytest.approx(CLEAN.table()["incremental"][0], rel=1e-5)
