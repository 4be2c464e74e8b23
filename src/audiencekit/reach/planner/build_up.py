"""Cumulative reach, week by week."""

import datetime as dt

import numpy as np
import polars as pl

from audiencekit.errors import InputError
from audiencekit.reach.model.campaign import Campaign
from audiencekit.reach.model.groups import Groups
from audiencekit.reach.planner.splitting import Splitter

MOST_WEEKS = 160


def build_up_table(campaign: Campaign, splitter: Splitter, groups: Groups) -> pl.DataFrame:
    if campaign.period is None or campaign.tv.first_day is None or campaign.online.first_day is None:
        raise InputError("Build-up needs the panel as a roster and a log, with a date on every row of the log.")
    start, end = campaign.period
    last_day = (end - start).days
    if last_day >= 7 * MOST_WEEKS:
        raise InputError(
            f"The log runs from {start} to {end}, and build-up takes at most {MOST_WEEKS} weeks. "
            "Look for a mistyped date, or choose a window with start and end."
        )
    ends = np.minimum(np.arange(6, last_day + 7, 7), last_day)
    # A stand-in donor who never saw the medium counts as reached on the last day.
    tv, online = (
        (np.minimum(first_day[splitter.person], last_day)[:, None] <= ends) & saw[:, None]
        for first_day, saw in (
            (campaign.tv.first_day, splitter.saw_tv),
            (campaign.online.first_day, splitter.saw_online),
        )
    )
    shares = {
        "tv": ("tv", tv),
        "online": ("online", online),
        "net": ("net", tv | online),
        # Someone reached online first is incremental until TV reaches them, so this one can fall.
        "incremental": ("online", online & ~tv),
    }
    weeks = {"week": range(1, len(ends) + 1), "week_ending": [start + dt.timedelta(int(day)) for day in ends]}
    return splitter.series(groups, pl.DataFrame(weeks), shares)
