"""The study of Chen et al. at their scale, on populations built from two public surveys. Prints Markdown tables.

    python -m benchmarks.paper_study FOLDER errors      # Table 6.1, with whole surveys as populations
    python -m benchmarks.paper_study FOLDER own-panels  # Table 6.1, with two panels as populations, as in the paper
    python -m benchmarks.paper_study FOLDER variants    # Table A.1
    python -m benchmarks.paper_study FOLDER coverage --replicates 100

FOLDER holds ces2020_media.csv.gz and atus_media.csv.gz, which docs/study.md describes. A method's row is the same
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

METHODS = ("panel_only", "fusion", "odds_ratio_fusion", "deir", "bayes")
DATA_SETS = (("D1", "D2"), ("D1", "D3"), ("D2", "D3"))
DESIGN = {
    "demographics": ["age", "gender", "education", "employed"],
    "ordered": ["age", "education"],
    "panel_size": 6000,
    "online_panel_size": 13_000,
    "by": "age",
}
PAPERS_PANELS = (6322, 12_821)


@dataclass(frozen=True)
class Campaign:
    name: str
    survey: str
    online: str
    tv: str
    volunteers: str | None = None  # only people with this habit join the online panel, which biases it

    def populations(self, folder: Path, own_panels: bool = False) -> list[pl.DataFrame]:
        """The people that single-source panels are drawn from, and those that online panels are."""
        people = pl.read_csv(folder / f"{self.survey}_media.csv.gz")
        both = [people, people.filter(pl.col(self.volunteers) == 1) if self.volunteers else people]
        if not own_panels:
            return both
        rng = np.random.default_rng(0)
        return [rows[rng.integers(len(rows), size=size)] for rows, size in zip(both, PAPERS_PANELS, strict=True)]


CAMPAIGNS = (
    Campaign("Social", "ces2020", "social_media", "tv_local_news"),
    Campaign("News", "ces2020", "newspaper_online", "tv_national_news"),
    Campaign("Games", "atus", "games", "tv_2h_plus"),
    Campaign("Cinema", "atus", "cinema", "tv_2h_plus"),
    Campaign("Mild bias", "ces2020", "social_media", "tv_news", volunteers="newspaper_online"),
    Campaign("Strong bias", "atus", "computer_leisure_2h_plus", "tv_2h_plus", volunteers="email"),
)


def studies(folder: Path, own_panels: bool = False, **options: object) -> list[Study]:
    return [
        ak.reach_study(*each.populations(folder, own_panels), tv=each.tv, online=each.online, **DESIGN, **options)
        for each in CAMPAIGNS
    ]


def show(title: str, rows: Mapping[str, Iterable[float]], form: str) -> None:
    print(f"| {title} | {' | '.join(campaign.name for campaign in CAMPAIGNS)} |")
    print("|---|" + "--:|" * len(CAMPAIGNS))
    for name, values in rows.items():
        print(f"| {name} | {' | '.join(format(value, form) for value in values)} |")
    print(flush=True)


def by_method(found: Sequence[Study], column: str) -> dict[str, np.ndarray]:
    values = np.column_stack([study.table()[column] for study in found])
    return {f"`{method}`": row for method, row in zip(found[0].table()["method"], values, strict=True)}


def show_populations(folder: Path) -> None:
    rows = {"Online reach": [], "Online reach, online population": [], "TV reach": [], "Incremental reach": []}
    rows["Incremental reach, were the media independent in each cell"] = []
    for campaign in CAMPAIGNS:
        people, volunteers = campaign.populations(folder)
        online, tv = pl.col(campaign.online), pl.col(campaign.tv)
        independent = (online.mean() * (1 - tv.mean())).over(DESIGN["demographics"])
        figures = [
            (people, online),
            (volunteers, online),
            (people, tv),
            (people, online * (1 - tv)),
            (people, independent),
        ]
        for values, (frame, figure) in zip(rows.values(), figures, strict=True):
            values.append(frame.select(figure.mean()).item())
    show("Population", rows, ".1%")


def show_errors(found: Sequence[Study]) -> None:
    show("Squared bias / MSE", by_method(found, "bias_share"), ".2f")
    show("Relative RMSE by cell", by_method(found, "relative_rmse"), ".3f")
    show("Relative RMSE by age", by_method(found, "group_relative_rmse"), ".3f")
    show("Relative RMSE in total", by_method(found, "total_relative_rmse"), ".3f")
    errors = [study.replicates().pivot("method", index="replicate", values="relative_error") for study in found]
    if "deir" in errors[0] and (others := [name for name in METHODS if name != "deir" and name in errors[0]]):
        wins = {f"`{name}`": [(each["deir"] < each[name]).mean() for each in errors] for name in others}
        show("Replicates in which `deir` beats", wins, ".0%")
    largest = max((study.table()["relative_rmse_error"] / study.table()["relative_rmse"]).max() for study in found)
    print(f"The Monte Carlo standard error of a relative RMSE by cell is at most {largest:.1%} of it.")


def show_variants(folder: Path, **options: object) -> None:
    variants = [ak.DeirOptions(data_sets, resampled) for data_sets in DATA_SETS for resampled in (False, True)]
    mse = by_method(studies(folder, methods=variants, intervals=False, **options), "mse")
    show("MSE / that of `deir`", {name: row / mse["`deir`"] for name, row in mse.items()}, ".2f")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("folder", type=Path)
    parser.add_argument("part", choices=["errors", "own-panels", "variants", "coverage"])
    parser.add_argument("--methods", type=lambda text: text.split(","), default=METHODS)
    parser.add_argument("--replicates", type=int, default=1000)
    parser.add_argument("--workers", type=int)
    given = parser.parse_args()
    options = {"replicates": given.replicates, "workers": given.workers}
    if given.part == "variants":
        show_variants(given.folder, **options)
    elif given.part == "coverage":
        found = studies(given.folder, methods=given.methods, **options)
        show("Coverage by age", by_method(found, "group_coverage"), ".2f")
        show("Coverage in total", by_method(found, "total_coverage"), ".2f")
    else:
        if given.part == "errors":
            show_populations(given.folder)
        show_errors(
            studies(given.folder, given.part == "own-panels", methods=given.methods, intervals=False, **options)
        )


if __name__ == "__main__":
    main()
