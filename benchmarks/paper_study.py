"""The study of Chen et al. at their scale, on populations built from public surveys. Prints Markdown tables.

    python -m benchmarks.paper_study errors      # Table 6.1, with whole surveys as populations
    python -m benchmarks.paper_study own-panels  # Table 6.1, with two panels as populations, as in the paper
    python -m benchmarks.paper_study variants    # Table A.1
    python -m benchmarks.paper_study coverage --replicates 100

With --data FOLDER, the campaigns are those of ces2020_media and atus_media. A method's row is the same
whichever methods run with it, so --methods can renew some rows alone.
"""

import argparse
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import polars as pl

import audiencekit as ak
from audiencekit.reach.study.result import Study
from benchmarks.surveys import demographics, ordered, survey

METHODS = ("panel_only", "fusion", "odds_ratio_fusion", "deir", "bayes")
DATA_SETS = (("D1", "D2"), ("D1", "D3"), ("D2", "D3"))
DESIGN = {"panel_size": 6000, "online_panel_size": 13_000, "by": "age"}
PAPERS_PANELS = (6322, 12_821)


@dataclass(frozen=True)
class Campaign:
    name: str
    people: pl.DataFrame
    online: str
    tv: str
    volunteers: str | None = None  # only people with this habit join the online panel, which biases it

    @property
    def demographics(self) -> list[str]:
        return demographics(self.people)[:4]

    def populations(self, own_panels: bool = False) -> list[pl.DataFrame]:
        """The people that single-source panels are drawn from, and those that online panels are."""
        people = self.people.drop("weight")
        both = [people, people.filter(pl.col(self.volunteers) == 1) if self.volunteers else people]
        if not own_panels:
            return both
        rng = np.random.default_rng(0)
        return [rows[rng.integers(len(rows), size=size)] for rows, size in zip(both, PAPERS_PANELS, strict=True)]


def campaigns_in(folder: Path | None) -> list[Campaign]:
    if folder is None:
        cces, yrbss, nhis = map(survey, ("cces2016", "yrbss", "nhis2009"))
        return [
            Campaign("Prayer", cces, "prays_daily", "democrat"),
            Campaign("Independents", cces, "independent", "religious"),
            Campaign("Sleep", yrbss, "sleeps_8h", "tv_2h_plus"),
            Campaign("Health", nhis, "poor_health", "large_family"),
            Campaign("Mild bias", yrbss, "sleeps_8h", "tv_any", volunteers="cycles"),
            Campaign("Strong bias", cces, "worships_weekly", "moderate", volunteers="religious"),
        ]
    ces, atus = survey("ces2020_media", folder), survey("atus_media", folder)
    return [
        Campaign("Social", ces, "social_media", "tv_local_news"),
        Campaign("News", ces, "newspaper_online", "tv_national_news"),
        Campaign("Games", atus, "games", "tv_2h_plus"),
        Campaign("Cinema", atus, "cinema", "tv_2h_plus"),
        Campaign("Mild bias", ces, "social_media", "tv_news", volunteers="newspaper_online"),
        Campaign("Strong bias", atus, "computer_leisure_2h_plus", "tv_2h_plus", volunteers="email"),
    ]


def studies(campaigns: Sequence[Campaign], own_panels: bool = False, **options: object) -> list[Study]:
    return [
        ak.reach_study(
            *each.populations(own_panels),
            tv=each.tv,
            online=each.online,
            demographics=each.demographics,
            ordered=ordered(each.demographics),
            **DESIGN,
            **options,
        )
        for each in campaigns
    ]


def show(campaigns: Sequence[Campaign], title: str, rows: Mapping[str, Iterable[float]], form: str) -> None:
    print(f"| {title} | {' | '.join(campaign.name for campaign in campaigns)} |")
    print("|---|" + "--:|" * len(campaigns))
    for name, values in rows.items():
        print(f"| {name} | {' | '.join(format(value, form) for value in values)} |")
    print(flush=True)


def by_method(found: Sequence[Study], column: str) -> dict[str, np.ndarray]:
    values = np.column_stack([study.table()[column] for study in found])
    return {f"`{method}`": row for method, row in zip(found[0].table()["method"], values, strict=True)}


def show_populations(campaigns: Sequence[Campaign]) -> None:
    rows = {"Online reach": [], "Online reach, online population": [], "TV reach": [], "Incremental reach": []}
    rows["Incremental reach, were the media independent in each cell"] = []
    for campaign in campaigns:
        people, volunteers = campaign.populations()
        online, tv = pl.col(campaign.online), pl.col(campaign.tv)
        independent = (online.mean() * (1 - tv.mean())).over(campaign.demographics)
        figures = [
            (people, online),
            (volunteers, online),
            (people, tv),
            (people, online * (1 - tv)),
            (people, independent),
        ]
        for values, (frame, figure) in zip(rows.values(), figures, strict=True):
            values.append(frame.select(figure.mean()).item())
    show(campaigns, "Population", rows, ".1%")


def show_errors(campaigns: Sequence[Campaign], found: Sequence[Study]) -> None:
    show(campaigns, "Squared bias / MSE", by_method(found, "bias_share"), ".2f")
    show(campaigns, "Relative RMSE by cell", by_method(found, "relative_rmse"), ".3f")
    show(campaigns, "Relative RMSE by age", by_method(found, "group_relative_rmse"), ".3f")
    show(campaigns, "Relative RMSE in total", by_method(found, "total_relative_rmse"), ".3f")
    errors = [study.replicates().pivot("method", index="replicate", values="relative_error") for study in found]
    if "deir" in errors[0] and (others := [name for name in METHODS if name != "deir" and name in errors[0]]):
        wins = {f"`{name}`": [(each["deir"] < each[name]).mean() for each in errors] for name in others}
        show(campaigns, "Replicates in which `deir` beats", wins, ".0%")
    largest = max((study.table()["relative_rmse_error"] / study.table()["relative_rmse"]).max() for study in found)
    print(f"The Monte Carlo standard error of a relative RMSE by cell is at most {largest:.1%} of it.")


def show_variants(campaigns: Sequence[Campaign], **options: object) -> None:
    variants = [ak.DeirOptions(data_sets, resampled) for data_sets in DATA_SETS for resampled in (False, True)]
    mse = by_method(studies(campaigns, methods=variants, intervals=False, **options), "mse")
    show(campaigns, "MSE / that of `deir`", {name: row / mse["`deir`"] for name, row in mse.items()}, ".2f")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--data", type=Path, help="a folder of further surveys")
    parser.add_argument("part", choices=["errors", "own-panels", "variants", "coverage"])
    parser.add_argument("--methods", type=lambda text: text.split(","), default=METHODS)
    parser.add_argument("--replicates", type=int, default=1000)
    parser.add_argument("--workers", type=int)
    given = parser.parse_args()
    campaigns = campaigns_in(given.data)
    options = {"replicates": given.replicates, "workers": given.workers}
    if given.part == "variants":
        show_variants(campaigns, **options)
    elif given.part == "coverage":
        found = studies(campaigns, methods=given.methods, **options)
        show(campaigns, "Coverage by age", by_method(found, "group_coverage"), ".2f")
        show(campaigns, "Coverage in total", by_method(found, "total_coverage"), ".2f")
    else:
        if given.part == "errors":
            show_populations(campaigns)
        show_errors(
            campaigns, studies(campaigns, given.part == "own-panels", methods=given.methods, intervals=False, **options)
        )


if __name__ == "__main__":
    main()
