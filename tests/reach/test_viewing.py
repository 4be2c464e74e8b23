import datetime as dt
from collections import Counter
from functools import cache

import numpy as np
import polars as pl
import pytest
import xlsxwriter

import audiencekit as ak
from audiencekit.cli.app import main
from audiencekit.reach.inputs.logs.viewing import viewed_spots
from audiencekit.reach.inputs.many_media import read_media
from audiencekit.reach.inputs.request import Media, Request
from benchmarks.tv_panels import partial_panel

FIRST, DAY, SIX = dt.datetime(2026, 3, 27), 86_400, 21_600  # summer time starts in London on the 29th
rng = np.random.default_rng(1)
STARTS = SIX + rng.integers(0, 2 * DAY - 30_000, 3000)
SESSIONS = pl.DataFrame(
    {
        "person": rng.integers(0, 150, 3000),
        "channel": rng.choice(["One", "Two", "Film 4"], 3000),
        "start": STARTS,
        "end": STARTS + rng.lognormal(7, 1.3, 3000).astype(int).clip(0, 30_000),
    }
)
SPOTS = pl.concat(SESSIONS[:40].select("channel", time=edge) for edge in ("start", "end"))
SPOTS = SPOTS.with_columns(campaign=pl.Series(rng.choice(["tea", "cars"], 80)))
ROSTER = pl.DataFrame({"person": range(150), "gender": ["f", "m"] * 75})


@cache
def slow_join():
    seen = {
        (str(person), place, campaign, (FIRST + dt.timedelta(seconds=time - SIX)).date())
        for place, (aired_on, time, campaign) in enumerate(SPOTS.rows())
        for person, channel, start, end in SESSIONS.rows()
        if channel == aired_on and start <= time < end
    }
    return Counter((person, campaign, day) for person, _, campaign, day in seen)


def joined(sessions, spots, allow=(), **options):
    viewing = ak.Viewing(sessions, spots, **options)
    request = Request.checked(Media.named("tv"), None, True, demographics="gender")
    rows = viewed_spots(viewing, ak.Logged(ROSTER, viewing, allow=allow), request)[0]
    return {tuple(row[:3]): row[3] for row in rows.select("person", "campaign", "date", "count").rows()}


def written(frame, form):
    """Seconds from the first midnight, as a supplier might write them."""
    names = [name for name in ("start", "end", "time") if name in frame.columns]
    day = (pl.col(names[0]) - (0 if form == "calendar" else SIX)) // DAY
    columns = {}
    for name in names:
        moment, clock = pl.lit(FIRST) + pl.duration(seconds=name), pl.col(name) - day * DAY
        parts = [part.cast(pl.String).str.zfill(2) for part in (clock // 3600, clock // 60 % 60, clock % 60)]
        columns[name] = {
            "moments": moment,
            "text": moment.dt.strftime("%d/%m/%Y %I:%M:%S %p"),
            "offsets": moment.dt.replace_time_zone("UTC").dt.convert_time_zone("Asia/Kolkata").dt.strftime("%+"),
            "epoch": moment.dt.epoch("ms"),
            "25:30": pl.concat_str(parts, separator=":"),
            "253000": pl.concat_str(parts).cast(pl.Int64),
        }.get(form, moment.dt.time())
    if form in ("25:30", "253000", "calendar", "broadcast"):
        columns["Broadcast Date"] = (pl.lit(FIRST) + pl.duration(days=day)).dt.date()
    return frame.with_columns(**columns)


@pytest.mark.parametrize("engine", ["csv", "polars", "duckdb"])
@pytest.mark.parametrize("form", ["moments", "text", "offsets", "epoch", "25:30", "253000", "calendar", "broadcast"])
def test_the_join_equals_a_slow_one(tmp_path, form, engine):
    sessions, spots = written(SESSIONS, form), written(SPOTS, form).with_columns(pl.col("channel").str.to_uppercase())
    if engine == "csv":
        sessions.write_csv(sessions := tmp_path / "sessions.csv")
    else:
        duckdb = pytest.importorskip("duckdb") if engine == "duckdb" else None
        sessions = duckdb.connect().from_arrow(sessions.to_arrow()) if duckdb else sessions.lazy()
    small_hours = form if form in ("calendar", "broadcast") else None
    assert joined(sessions, spots, small_hours=small_hours) == slow_join()


def test_the_two_files_may_tell_time_differently(tmp_path):
    lengths = written(SESSIONS.with_columns(pl.col("end") - pl.col("start")).rename({"end": "Duration (s)"}), "25:30")
    with xlsxwriter.Workbook(path := tmp_path / "spots.xlsx") as book:
        sheet, hours = book.add_worksheet(), book.add_format({"num_format": "[h]:mm:ss"})
        sheet.write_row(0, 0, ["Station", "Campaign", "Date", "Air Time"])
        for row, (channel, time, campaign) in enumerate(SPOTS.rows(), 1):
            day = (time - SIX) // DAY
            sheet.write_row(row, 0, [channel, campaign, f"{27 + day} March 2026"])
            sheet.write(row, 3, time / DAY - day, hours)
    assert joined(ak.Source(lengths, columns={"seconds": "Duration (s)"}), path) == slow_join()
    instants = written(SESSIONS.with_columns(pl.col("start", "end") - 9 * 3600), "epoch")
    assert joined(ak.Source(instants, time_zone="Asia/Tokyo"), path) == slow_join()
    with pytest.raises(ak.InputError, match="--time-zone"):
        joined(instants, path)


def test_a_last_minute_counts_where_the_next_session_starts_after_it():
    starts = SIX + np.arange(40) * 600
    sessions = pl.DataFrame({"person": 1, "channel": ["One", "Two"] * 20, "start": starts, "end": starts + 540})
    spots = pl.DataFrame({"channel": ["One"], "time": [SIX + 570]})
    assert sum(joined(written(sessions, "moments"), written(spots, "moments")).values()) == 1


@pytest.mark.parametrize(
    ("sessions", "spots", "message"),
    [
        (written(SESSIONS, "calendar"), written(SPOTS, "25:30"), "--small-hours"),
        (written(SESSIONS, "25:30").drop("Broadcast Date"), written(SPOTS, "25:30"), "--column date"),
        (written(SESSIONS.filter(channel="One"), "moments"), written(SPOTS, "moments"), "Film 4, Two.*unwatched"),
        (written(SESSIONS.filter(pl.col("end") < DAY), "moments"), written(SPOTS, "moments"), "outside the viewing"),
        (written(SESSIONS, "moments"), written(pl.concat([SPOTS, SPOTS]), "moments"), "repeat"),
        (written(SESSIONS, "moments"), written(SPOTS, "moments").with_columns(region=pl.lit("N")), "region"),
        (written(SESSIONS.with_columns(end=pl.col("start") - 60), "25:30"), written(SPOTS, "25:30"), "must end after"),
        (
            written(SESSIONS, "25:30").with_columns(pl.col("end").str.replace(":13:", ":73:")),
            written(SPOTS, "25:30"),
            r'row \d+: column "end" has "\d+:73',
        ),
    ],
)
def test_files_that_would_join_wrongly_are_refused(sessions, spots, message):
    with pytest.raises(ak.InputError, match=message):
        joined(sessions, spots)


def test_the_command_and_its_toml_take_sessions(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    files = {"roster": ROSTER, "sessions": written(SESSIONS, "25:30"), "spots": written(SPOTS, "text")}
    files["weights"] = ROSTER.join(pl.DataFrame({"date": ["2026-03-27", "2026-03-28"]}), how="cross").with_columns(
        weight=1 + pl.col("person") % 3
    )
    for name, frame in files.items():
        frame.write_csv(f"{name}.csv")
    (tmp_path / "job.toml").write_text(
        'sessions = ["sessions.csv"]\nspots = "spots.csv"\ndaily-weights = "weights.csv"'
    )
    options = "--media tv --demographics gender --campaign tea --output out.csv --config job.toml"
    main(f"reach roster.csv {options}".split())
    seen = {int(person) for person, campaign, _ in slow_join() if campaign == "tea"}
    assert pl.read_csv("out.csv")["reach"][0] == pytest.approx(sum(1 + each % 3 for each in seen) / 300, abs=0.02)


@pytest.mark.parametrize("known", ["daily weights", "days", "days, with no dates"])
def test_partial_reporters_do_not_lower_reach(known):
    panel, truth, unfilled = partial_panel(known, 6000, seed=0)
    data = read_media(panel, None, {"demographics": "age"}, "tv").campaign(None).data
    assert truth - unfilled > 0.03
    assert np.average(data.panel.outcome, weights=data.panel.weight) == pytest.approx(truth, abs=0.012)
