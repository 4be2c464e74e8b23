"""A log of TV exposures, made by joining viewing sessions to a spot list in the sessions' engine."""

import datetime as dt
from contextvars import Context

import narwhals as nw
import polars as pl

from audiencekit.errors import InputError, listed, near_match
from audiencekit.reach.inputs.logs.broadcast import Timed
from audiencekit.reach.inputs.logs.checks import OUTSIDE_WINDOW
from audiencekit.reach.inputs.request import Request, with_person
from audiencekit.reach.inputs.shapes import Logged, Viewing
from audiencekit.record import Dropped, Record
from audiencekit.tables import Scan, Source, scan_table
from audiencekit.tables.files import as_source
from audiencekit.tables.formats.engines import beside
from audiencekit.tables.inspection import note_input
from audiencekit.tables.roles import how_to_name
from audiencekit.tables.values.times import DAY, looked_up

# A session is filed under the narrowest of these spans that holds its length, and the one in which it starts. A spot
# can then be in just two bins of each width, so the join is on equal keys, which every engine does quickly.
_WIDTHS = (2**10, 2**12, 2**14, 2**17)
_FAULTY = -1  # the bin of sessions that cannot be read, so that the same pass finds them
_ENDINGS = ("end", "seconds", "minutes")
_SAMPLE_ROWS = 100_000
_SMALL_HOURS = 6 * 3600
_FEWEST_REPEATED = 6  # rows of one day
_BUSY = 20  # sessions a day
_SHORTEST_GAP, _LONG_SESSION = 23 * 3600, 6 * 3600  # a day, when summer time begins


def viewed_spots(viewing: Viewing, logged: Logged, request: Request) -> tuple[pl.DataFrame, str, Record]:
    """Each person's count for each campaign and broadcast day, as a log has them, and what to call that log."""
    listing = scan_table(viewing.spots, "the spot list", ["channel", "time"], ["campaign", "date", "region"])
    source = with_person(viewing.sessions, logged)
    watching = _scan_sessions(source, listing)
    aired, sessions = Timed.read(listing, "time", viewing), Timed.read(watching, "start", viewing)
    spots = _spots(aired, sessions, viewing, as_source(viewing.spots).time_zone or source.time_zone)
    inside = request.in_window(spots["date"])
    dropped = Dropped.some(listing.name, (~inside).sum(), OUTSIDE_WINDOW)
    _refuse_unmatched(spots := spots.filter(inside), aired, sessions, logged)
    extra = _last_unit(sessions)
    seen = watching.as_table(joined := _join(sessions, spots, extra))
    if not len(joined):
        raise InputError(f"No spot of {listing.name} aired during a session in {watching.name}. Check their times.")
    names = request.media.names
    entries = pl.DataFrame([seen.identifiers("person", required=True)]).with_columns(
        medium=pl.lit(viewing.medium or ("tv" if "tv" in names else names[0])),
        campaign=joined["campaign"],
        count=joined["count"].cast(pl.Float64),
        date=joined["date"],
    )
    note = f"{len(spots):,} spots of {listing.name} were seen {joined['count'].sum():,} times in {watching.name}."
    if extra:
        note += (
            f" A session includes the {'minute' if extra > 1 else 'second'} of its end, as the next starts after it."
        )
    inputs = watching.as_input("sessions", sessions.rows), listing.as_input("spot list", aired.rows)
    dropped = listing.as_table(spots).record.dropped + seen.record.dropped + dropped
    return entries, watching.name, Record(inputs, dropped, (note,))


def _scan_sessions(source: Source, listing: Scan) -> Scan:
    """A length is looked for only where there is no end, since many files have both."""
    errors: list[InputError] = []
    regional = [*filter(listing.has, ["region"])]
    for ending in [role for role in _ENDINGS if source.columns.get(role)] or _ENDINGS:
        try:
            required = ["person", "channel", "start", ending]
            scan = Context().run(scan_table, source, "the sessions", required, ["date", *regional])  # unseen by a check
        except InputError as error:
            if "--column end=" not in str(error) and not errors:
                raise
            errors.append(error)
            continue
        if regional and not scan.has("region"):
            raise InputError(
                f"{listing.name} has a region for each spot, and {scan.name} has none for each session. Add it or, if "
                f"each spot is listed once and went out everywhere, say so. {how_to_name('region', 'HEADING')}"
            )
        note_input(scan.as_input("sessions", -1))
        return scan
    raise InputError(f"{errors[0]} For a length in place of an end, name its column as minutes or as seconds.")


def _spots(aired: Timed, sessions: Timed, viewing: Viewing, zone: str | None) -> pl.DataFrame:
    """Each spot's campaign, channel, broadcast date and "time", in seconds as the sessions count them."""
    scan = aired.scan
    if aired.zoned != sessions.zoned and zone is None:
        having, lacking = (aired, sessions) if aired.zoned else (sessions, aired)
        raise InputError(
            f"The times in {having.scan.name} have a zone, and those in {lacking.scan.name} have none. Say where they "
            'are with --time-zone Europe/London, or in Python with ak.Source(..., time_zone="Europe/London").'
        )
    aired.refuse_first(aired.start.is_null(), "time")
    columns = {"name": aired.channel, "time": aired.start} | ({} if aired.day is None else {"day": aired.day})
    spots = scan.fetch(scan.frame.select(*filter(scan.has, ["campaign"]), **columns))
    time, local = pl.col("time"), pl.from_epoch("time")
    if aired.zoned:
        local = local.dt.replace_time_zone("UTC").dt.convert_time_zone(zone or "UTC").dt.replace_time_zone(None)
    if sessions.zoned and not aired.zoned:
        # A clock that summer time skipped is read as one that had not yet been put forward.
        placed = [
            (local + dt.timedelta(hours=k)).dt.replace_time_zone(zone, ambiguous="earliest", non_existent="null")
            for k in (0, 1)
        ]
        time = pl.coalesce(placed).dt.epoch("s")
    elif not sessions.zoned:
        time = local.dt.epoch("s")
    spots = spots.with_columns(time=time, local=local.dt.epoch("s"))
    for each in (each for each in (aired, sessions) if each.doubtful):
        if (spots["local"] % DAY < max(viewing.first_second, _SMALL_HOURS)).any():
            raise InputError(
                f"{each.scan.name} has times before {viewing.day_starts}, which could be on the date beside them or in "
                "the night after it. Say which with --small-hours calendar or --small-hours broadcast, or in Python "
                'with ak.Viewing(..., small_hours="calendar"). --day-starts says when a broadcast day begins.'
            )
    day = (pl.col("local") - viewing.first_second) // DAY if aired.day is None else pl.col("day")
    campaign = scan.as_table(spots).text("campaign", required=True) if scan.has("campaign") else pl.lit("")
    channel = pl.col("name").replace_strict(aired.channels)
    return spots.select("name", "time", campaign=campaign, channel=channel, date=day.cast(pl.Date))


def _refuse_unmatched(spots: pl.DataFrame, aired: Timed, sessions: Timed, logged: Logged) -> None:
    listing, watched = aired.scan.name, sessions.scan.name
    if not len(spots):
        raise InputError(f"{listing} has no spot within the window. Check the dates.")
    if len(lost := spots.filter(~pl.col("channel").is_in([*sessions.channels.values()]))["name"].sort()):
        problem = (
            f"{listing} has {len(lost):,} spots on {listed(lost.unique(maintain_order=True))}, where {watched} has no "
            f"viewing.{near_match(lost[0], sessions.channels)} Name the channels alike. If no panelist watched them"
        )
        logged.refuse_unless("unwatched", problem)
    first, last = sessions.span
    if len(lost := spots.filter(~pl.col("time").is_between(first - DAY // 2, last + DAY // 2))["date"].sort()):
        days = " to ".join(str(dt.datetime.fromtimestamp(each, dt.UTC).date()) for each in sessions.span)
        problem = (
            f"{listing} has {len(lost):,} spots, the first on {lost[0]}, outside the viewing in {watched}, which is "
            f"from {days}. Add those days' sessions, or give --start and --end. If the spots should count as unseen"
        )
        logged.refuse_unless("unwatched", problem)
    elif len(unseen := _in_gaps(spots, sessions)):
        problem = (
            f"{listing} has {len(unseen):,} spots on {listed(unseen['date'].unique().sort(), 5)}, when {watched} "
            f"has no viewing of {listed(unseen['name'].unique().sort(), 5)}, though it has on other days. Add "
            "those days' sessions. If the spots should count as unseen"
        )
        logged.refuse_unless("unwatched", problem)
    # A few may share a minute, at both ends of one break. All of a day's do so where two deliveries overlap.
    again = spots.select("date", again=spots.drop("name").is_duplicated())
    daily = again.group_by("date").agg(whole=pl.col("again").all() & (pl.len() >= _FEWEST_REPEATED))
    if (repeated := again["again"].sum()) > len(spots) / 2 or daily["whole"].any():
        problem = f"{repeated:,} spots of {listing} repeat another's campaign, channel and time. Give each once."
        logged.refuse_unless("repeats", f"{problem} If each is an airing of its own")


def _in_gaps(spots: pl.DataFrame, sessions: Timed) -> pl.DataFrame:
    """The spots in a whole day without a session, on a channel that is too busy for that to be chance, or on all."""
    days = sessions.days.drop_nulls()
    start, end = sessions.span
    first, last, time = pl.col("first"), pl.col("last"), pl.col("time")
    together = days.group_by(first // DAY).agg(pl.col("rows").sum(), last.max(), earliest=first.min())
    together = together.select(channel=pl.lit(""), first="earliest", last="last", rows="rows")
    days = pl.concat([days, together]).filter(pl.col("rows").median().over("channel") >= _BUSY)
    edges = days.select("channel").unique().with_columns(first=end, last=end)
    days = pl.concat([days.drop("rows"), edges], how="vertical_relaxed").sort("first")
    gaps = days.select("channel", "first", last=last.cum_max().shift(fill_value=start).over("channel"))
    gaps = gaps.filter(first - last >= _SHORTEST_GAP).sort("first")
    spots = spots.with_row_index("row")
    either = pl.concat([spots, spots.with_columns(channel=pl.lit(""))]).sort("time")
    found = either.join_asof(
        gaps, left_on="time", right_on="first", by="channel", strategy="forward", check_sortedness=False
    )
    return found.filter(time > last + _LONG_SESSION, time < first).unique("row")


def _last_unit(sessions: Timed) -> int:
    """The seconds to add to each session, where one that ends at 20:29 is followed by one that starts at 20:30."""
    assert sessions.length is not None
    head = sessions.scan.frame.head(_SAMPLE_ROWS)
    rows = sessions.scan.fetch(head.select("person", start=sessions.start, end=sessions.start + sessions.length))
    unit = 1 if (rows["start"] % 60 + rows["end"] % 60 > 0).any() else 60

    def followed(gap: int) -> int:
        return len(rows.join(rows, how="semi", left_on=["person", pl.col("end") + gap], right_on=["person", "start"]))

    return unit if followed(unit) > 10 + 5 * max(followed(0), followed(2 * unit)) else 0


def _join(sessions: Timed, spots: pl.DataFrame, extra: int) -> pl.DataFrame:
    """A spot is seen once by each person with a session that has begun and not ended, however many sets were on."""
    assert sessions.length is not None
    scan, numbers = sessions.scan, {key: place for place, key in enumerate(sorted({*sessions.channels.values()}))}
    groups = spots.select("campaign", "date").unique().with_row_index("group")
    spots = spots.join(groups, on=["campaign", "date"]).with_row_index("row")
    spots = spots.filter(pl.col("channel").is_in([*numbers])).select(
        "time",
        spot=pl.col("group").cast(pl.Int64) * 2**32 + pl.col("row"),
        channel=pl.col("channel").replace_strict(numbers, return_dtype=pl.Int64),
    )
    bins = [
        spots.select("time", "spot", bin=((pl.col("time") // width - back) * len(numbers) + pl.col("channel")) * 4 + k)
        for k, width in enumerate(_WIDTHS)
        for back in (0, 1)
    ]
    bins.append(pl.DataFrame({"time": [0], "spot": [_FAULTY], "bin": [_FAULTY]}))
    channel = looked_up(sessions.channel, {text: numbers[key] for text, key in sessions.channels.items()})
    rows = scan.frame.select("person", start=sessions.start, length=sessions.length, channel=channel)
    start, length, key = nw.col("start"), nw.col("length") + extra, nw.lit(None, nw.Int64)
    for k, width in reversed(list(enumerate(_WIDTHS))):
        key = nw.when(length <= width).then((start // width * len(numbers) + nw.col("channel")) * 4 + k).otherwise(key)
    key = nw.when(nw.col("length").is_between(0, DAY)).then(key).fill_null(_FAULTY)
    pairs = rows.select("person", "start", end=start + length, bin=key).join(beside(rows, pl.concat(bins)), on="bin")
    seen = pairs.filter((nw.col("spot") == _FAULTY) | ((start <= nw.col("time")) & (nw.col("time") < nw.col("end"))))
    group = nw.when(nw.col("spot") == _FAULTY).then(_FAULTY).otherwise(nw.col("spot") // 2**32)
    counts = seen.select("person", "spot").unique().select("person", group=group).group_by("person", "group")
    found = scan.fetch(counts.agg(count=nw.len()))
    if (found["group"] == _FAULTY).any():
        column = next(filter(scan.has, _ENDINGS))
        sessions.refuse_first(sessions.start.is_null(), "start")
        sessions.refuse_first(sessions.length.is_null(), column, *(() if column == "end" else ["Give a number."]))
        problem = "A session must end after it starts, and within a day."
        sessions.refuse_first(~sessions.length.is_between(0, DAY), column, problem)
    return found.hstack(groups.drop("group")[found["group"]])
