import datetime as dt
import re
import zipfile

import numpy as np
import polars as pl
import pytest
from polars.testing import assert_frame_equal

import audiencekit as ak
from audiencekit.cli.app import main
from audiencekit.demo.magazines import magazine_files, publisher_files
from benchmarks.attributes import covered, described, squared_errors
from benchmarks.markets import Market

NAMES = {"Synthetic Weekly": "Golf", "Synthetic Fortnightly": "Golf World", "Synthetic Monthly": "Yachting"}
FILES = {
    name.removesuffix(".csv"): frame.with_columns(pl.col("title").replace(NAMES))
    for name, frame in (magazine_files(0) | publisher_files(0)).items()
    if "title" in frame.columns
}
READINGS = FILES["readings"].filter(pl.col("issue_date") >= dt.date(2025, 1, 1))
CURRENCY, SCHEDULE, OWNERS = FILES["currency"], FILES["schedule"], FILES["titles"]
TOTAL = pl.col("breakdown").is_null()


@pytest.fixture(scope="module")
def result():
    return ak.issue_audiences(READINGS, CURRENCY, sets=OWNERS, publishers=OWNERS)


@pytest.fixture(scope="module")
def market():
    return described(Market(titles=8, survey_weeks=52, interviews=1000), 0)


def one(title, day, **columns):
    return pl.DataFrame({"title": title, "issue_date": day, **columns})


def test_effects_are_found_net_of_the_trend(market):
    readings, _, attributes = market
    assert covered(readings, attributes, Market.appeal)["covered"].mean() > 0.85
    effects = ak.issue_audiences(readings, attributes=attributes.drop("newsstand")).drivers()
    assert effects.filter(attribute="royal")["effect"].mean() == pytest.approx(12, abs=3)


def test_attributes_move_estimates_only_when_asked_and_help_only_if_they_matter(market):
    readings, truth, attributes = market
    assert_frame_equal(
        ak.issue_audiences(readings, attributes=attributes).table(), ak.issue_audiences(readings).table()
    )
    plain, idle, sales = (
        squared_errors(readings, truth, names and attributes.select("title", "issue_date", *names))["error"].mean()
        for names in (None, ["noise", "colour"], ["newsstand"])
    )
    assert idle < 1.05 * plain
    assert sales < 0.7 * plain


def test_an_issue_whose_attribute_is_not_yet_known_keeps_a_wide_interval(market):
    readings, _, attributes = market
    last, sales = readings["issue_date"].max(), attributes.select("title", "issue_date", "newsstand")

    def width(**options):
        rows = ak.issue_audiences(readings, **options).table().filter(issue_date=last)
        return (rows["index_high"] / rows["index_low"]).log().mean()

    assert width(attributes=sales, sharpen=True) < 0.8 * width()
    assert width(attributes=sales.filter(pl.col("issue_date") < last), sharpen=True) > 0.9 * width()


def test_attributes_among_the_readings_are_mentioned_and_can_be_used():
    readings = READINGS.join(FILES["attributes"], on=["title", "issue_date"])
    assert any('"topic", "newsstand", "pages"' in note for note in ak.issue_audiences(readings).record.adjustments)
    assert_frame_equal(
        ak.issue_audiences(readings, attributes=readings).drivers(),
        ak.issue_audiences(
            READINGS, attributes=FILES["attributes"].join(READINGS, on=["title", "issue_date"], how="semi")
        ).drivers(),
    )


def test_attributes_that_always_go_together_get_no_effect():
    twins = FILES["attributes"].select("title", "issue_date", "pages", sheets=pl.col("pages") / 4)
    assert ak.issue_audiences(READINGS, attributes=twins).drivers()["effect"].is_null().all()


def test_a_title_s_share_is_its_average_issue_over_its_set_s(result):
    march = result.table().filter(TOTAL, pl.col("issue_date").dt.month() == 3)
    means = march.group_by("title").agg(pl.mean("audience", "average_audience")).sort("title")
    found = result.competitive_sets().filter(TOTAL, month=dt.date(2025, 3, 1))
    shares = means["audience"] / means["audience"].sum()
    assert found["share"].to_list() == pytest.approx(shares.to_list())
    usual = means["average_audience"] / means["average_audience"].sum()
    assert found["against_set"].to_list() == pytest.approx((100 * shares / usual).to_list())


def test_intervals_of_shares_cover_the_truth():
    readings, truth = Market(titles=12, survey_weeks=40, interviews=1000).draw(3)
    sets = {str(n): [f"Synthetic {3 * n + k}" for k in range(3)] for n in range(4)}
    found = ak.issue_audiences(readings, base=("2024-01-01", "2024-06-30"), sets=sets).competitive_sets()
    months = truth.join(readings, on=["title", "issue_date"], how="semi").group_by(
        "title", month=pl.col("issue_date").dt.month_start()
    )
    rows = found.join(months.agg(pl.mean("truth")), on=["title", "month"])
    true = 100 * pl.col("truth") / pl.mean("truth").over("set", "month")
    assert 0.88 < rows.select(true.is_between("against_set_low", "against_set_high").mean()).item() < 1


def test_a_title_with_no_issue_in_a_month_counts_by_the_one_on_sale():
    sparse = READINGS.filter((pl.col("title") != "Yachting") | (pl.col("issue_date").dt.month() % 2 == 1))
    rows = ak.issue_audiences(sparse, CURRENCY, sets=OWNERS).competitive_sets().filter(TOTAL, title="Yachting")
    assert rows["issues"].to_list() == [1, 0] * 6
    assert rows["audience"][0] == rows["audience"][1]


def test_a_guarantee_on_final_issues_is_settled(result):
    final = one("Golf", [dt.date(2025, 3, 3), dt.date(2025, 3, 10)])
    delivered, coming = result.schedule(final)["delivered_gross"].sum(), result.forecast().filter(TOTAL, title="Golf")
    short = result.schedule(final, by="total", guarantee=delivered + 1.5 * coming["audience"].mean()).row(0, named=True)
    assert (short["shortfall"], short["shortfall_high"]) == pytest.approx((1.5 * coming["audience"].mean(),) * 2)
    assert (short["shortfall_chance"], short["make_goods"]) == (1, 2)
    met = result.schedule(final.with_columns(guaranteed=pl.Series([delivered - 1, None])), by="title")
    assert met.select("shortfall", "shortfall_chance", "make_goods").row(0) == (0, 0, 0)


@pytest.mark.parametrize("day", [dt.date(2025, 12, 22), dt.date(2026, 1, 19)])
def test_the_chance_of_a_shortfall_follows_an_open_issue_s_interval(result, day):
    row = result.schedule(one("Golf", day)).row(0, named=True)
    ends = [row[f"delivered_gross{end}"] or row[f"forecast_gross{end}"] for end in ("_low", "", "_high")]
    chances = [result.schedule(one("Golf", day, guaranteed=end))["shortfall_chance"][0] for end in ends]
    assert chances == pytest.approx([0.025, 0.5, 0.975])


def test_a_cover_date_is_taken_only_when_one_issue_fits_it(result):
    found = result.schedule(one("Yachting", ["Mar 2025", "2025-04", "February 2026"]))
    assert found["issue_date"].to_list() == [dt.date(2025, 3, 1), dt.date(2025, 4, 1), dt.date(2026, 2, 1)]
    with pytest.raises(ak.InputError, match="2025-09-01, 2025-09-08"):
        result.schedule(one("Golf", "Sep 2025"))
    early = READINGS.filter(title="Yachting").with_columns(pl.col("issue_date") - dt.timedelta(5))
    with pytest.raises(ak.InputError, match="2025-02-24, 2025-03-27"):
        ak.issue_audiences(early, CURRENCY).schedule(one("Yachting", "Mar 2025"))
    covers = one("Yachting", dt.date(2025, 2, 24), cover_date="Mar 2025")
    found = ak.issue_audiences(early, CURRENCY, attributes=covers).schedule(one("Yachting", ["Mar 2025", "Apr 2025"]))
    assert found["issue_date"].to_list() == [dt.date(2025, 2, 24), dt.date(2025, 3, 27)]


def test_a_view_has_the_same_figures_fitted_or_stored(result, tmp_path):
    ak.save(result, tmp_path / "release.csv")
    stored = ak.open_release(tmp_path / "release.csv", sets=OWNERS, publishers=OWNERS).only(publisher="imaginary media")
    assert_frame_equal(stored.table(), result.table().filter(title="Golf World"))
    assert_frame_equal(stored.competitive_sets()["title", "share"], result.competitive_sets()["title", "share"])
    assert_frame_equal(
        stored.schedule(SCHEDULE)["title", "delivered_gross"],
        result.only("Golf World").schedule(SCHEDULE)["title", "delivered_gross"],
    )


def test_a_faulty_schedule_leaves_no_publisher_s_file(tmp_path, monkeypatch, result):
    monkeypatch.chdir(tmp_path)
    ak.save(result, "release.csv")
    OWNERS.write_csv("owners.csv")
    pl.concat([SCHEDULE, one("Golf", dt.date(2025, 3, 4))], how="diagonal").write_csv("plan.csv")
    words = "issues release.csv --stored --publishers owners.csv --schedule plan.csv --output {publisher}.csv"
    with pytest.raises(SystemExit):
        main(words.split())
    assert not list(tmp_path.glob("I*"))


def contents(path):
    if path.suffix == ".html":
        return path.read_text(encoding="utf-8")
    with zipfile.ZipFile(path) as packed:
        return " ".join(
            contents_of_part(packed, name, path) for name in packed.namelist() if name.endswith((".xml", ".xlsx"))
        )


def contents_of_part(packed, name, path):
    if name.endswith(".xml"):
        return re.sub(r"\d{4}-\d\d-\d\dT[\d:]+Z", "", packed.read(name).decode())  # without the time of saving
    (inner := path.with_name("inner.xlsx")).write_bytes(packed.read(name))
    return contents(inner)


@pytest.mark.parametrize("stored", [False, True])
@pytest.mark.parametrize("suffix", ["html", "xlsx", "pptx"])
def test_no_rival_s_name_or_figure_is_in_a_publisher_s_report(tmp_path, monkeypatch, suffix, stored):
    monkeypatch.chdir(tmp_path)
    launch = READINGS.filter(title="Golf", issue_date=dt.date(2025, 12, 22)).with_columns(title=pl.lit("Newcomer"))
    previous = ak.issue_audiences(READINGS.filter(pl.col("issue_date") < dt.date(2025, 11, 1)), CURRENCY).table()
    readings = pl.concat([READINGS, launch]).with_columns(pl.col("title").replace("Yachting", "Boating"))
    currency = CURRENCY.filter((pl.col("title") != "Yachting") | TOTAL)
    owners, options = OWNERS.drop("set"), {"previous": previous, "renamed": {"Yachting": "Boating"}}
    whole = ak.issue_audiences(readings, currency, **options)
    assert re.search("Boating.*Newcomer", " ".join(whole.record.warnings))
    files = {"readings": readings, "currency": currency, "previous": previous, "owners": owners, "schedule": SCHEDULE}
    for name, frame in (files | {"release": whole.table(), "attributes": FILES["attributes"]}).items():
        frame.write_csv(f"{name}.csv")
    fit = "readings.csv --currency currency.csv --previous previous.csv --renamed Yachting=Boating"
    fit += " --attributes attributes.csv"
    rest = f"--publishers owners.csv --schedule schedule.csv --output {{publisher}}.{suffix}"
    main(["issues", *("release.csv --stored" if stored else fit).split(), *rest.split()])

    text = contents(tmp_path / f"Imaginary Media.{suffix}")
    assert "Golf World" in text
    assert not re.search("Golf(?! World)|Yachting|Boating|Newcomer|Invented", text)
    assert "Golf World" not in contents(tmp_path / f"Invented Press.{suffix}")
    numbers = np.array([float(found.replace(",", "")) for found in re.findall(r"\d[\d,]*(?:\.\d+)?", text)])
    audiences = whole.table().drop_nulls("audience").partition_by("title", as_dict=True)
    shown = {title: np.isin(rows["audience"].round(), numbers.round()).sum() for (title,), rows in audiences.items()}
    assert shown["Golf"] == shown["Boating"] == 0
    assert shown["Golf World"] or suffix != "xlsx"
    if suffix != "xlsx":  # which rounds, so it is compared with the report of a market whose rivals are half the size
        halved = whole.table().with_columns(pl.col("^.*audience.*$") / (1 + (pl.col("title") != "Golf World")))
        for name, table in (("a", whole.table()), ("b", halved)):
            ak.save(ak.open_release(table).only("Golf World"), f"{name}.{suffix}")
        assert contents(tmp_path / f"a.{suffix}") == contents(tmp_path / f"b.{suffix}")
