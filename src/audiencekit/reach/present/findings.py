"""The sentence that opens each section of a report, and titles its slide. Each reads a table in either view."""

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

from audiencekit.display.blocks import Block, Caution, Finding, Table, Text
from audiencekit.display.styles import counted, day, in_words, share_decimals
from audiencekit.reach.present.wording import combination_title, medium_title, own_title

if TYPE_CHECKING:
    import polars as pl

    from audiencekit.reach.results.fit import Fit

EFFECTIVE_FREQUENCY = 3
YOUNGEST_BAND, OLDEST_BAND = 21, 74  # ages between which a population has all the adults
MOST_OF_REACH = 0.9
_ON_TV = "incremental on tv"


def points(share: float) -> str:
    return f"{100 * share:.{share_decimals([share])}f}"


def with_and(names: Sequence[str]) -> str:
    return " and ".join(filter(None, (", ".join(names[:-1]), names[-1])))


def among(audience: str, finding: str) -> str:
    """Only the report's own first word loses its capital, never a medium's name."""
    is_own = finding.partition(" ")[0] in ("A", "An", "Each", "The", "Online", "No")
    return f"Among {audience}, {finding[0].lower() if is_own else finding[0]}{finding[1:]}" if audience else finding


def everyone(fit: "Fit") -> str:
    """All whom the figures are about, who must not pass for all adults if they are only some ages."""
    from audiencekit.reach.inputs.demographics.labels import has_bands, is_age, spans

    for each in fit.campaign.data.cells.demographics:
        if is_age(each.name) and has_bands(each.levels):
            first, last = (found := spans(each.levels)).min(), found.max() - 1
            if last < OLDEST_BAND:
                return f"people aged {max(first, 0):g} to {last:g}"
            if first > YOUNGEST_BAND:
                return f"people aged {first:g} and over"
    return "the whole population"


def caution(flag: str) -> list[Block]:
    """A flag, such as "mostly model: few panelists", as a plain sentence."""
    how, _, why = flag.partition(": ")
    rests = "wholly" if how == "model only" else "mostly"
    return [Caution(f"Treat this with care: with {why or flag}, it rests {rests} on the model.")] if flag else []


def spread(rows: "pl.DataFrame", labels: Sequence[str], figure: str, verb: str, unit: str) -> list[Block]:
    """The least and the most among some groups."""
    ranked = rows.drop_nulls(figure).sort(figure, maintain_order=True).rows(named=True)
    if not ranked:
        return []
    least, most, by = ranked[0], ranked[-1], with_and(labels)
    decimals = share_decimals(row[figure] for row in ranked)
    low, high = (
        f"{100 * row[figure]:.{decimals}f}{unit} ({', '.join(row[name] for name in labels)})" for row in (least, most)
    )
    blocks: list[Block] = [Finding(f"By {by}, {verb} " + (f"from {low} to {high}." if len(ranked) > 1 else f"{high}."))]
    if len(ranked) > 1 and (least[f"{figure}_high"] or 0) >= (most[f"{figure}_low"] or 1):
        blocks.append(Text("The intervals of the highest and the lowest overlap, so their order could be chance."))
    if flagged := sum(bool(row["flag"]) for row in ranked):
        count = counted(flagged, "flagged group")
        blocks.append(
            Caution(f"For {count}, some figures have few panelists behind them and rest mostly on the model.")
        )
    return blocks


def _together(fit: "Fit", frame: "pl.DataFrame") -> "tuple[str, list[dict[str, Any]]]":
    """Whose curve it is, and its rows: all media's if every one has counts, and otherwise the first that has."""
    if "medium" not in frame.columns:
        name = next(name for name in ("net", "tv", "online") if name in frame.columns)
        whose = "The campaign" if name == "net" else medium_title(name)
        return whose, frame.with_columns(share=name).rows(named=True)
    if len(last := frame.filter(medium=fit.media[-1]).drop_nulls("net")):
        return "The campaign", last.with_columns(share="net").rows(named=True)
    first = frame["medium"][0]
    return own_title(first), frame.filter(medium=first).with_columns(share="reach").rows(named=True)


def frequency(fit: "Fit", table: Table) -> str:
    whose, rows = _together(fit, table.frame)
    once, often = rows[0], rows[:EFFECTIVE_FREQUENCY][-1]
    if once["share"] is None:
        return ""
    more = f", and {points(often['share'])}% at least {often['exposures']} times" if often is not once else ""
    return f"{whose} reached {points(once['share'])}% at least once{more}."


def build_up(fit: "Fit", table: Table) -> str:
    whose, rows = _together(fit, table.frame)
    if not (final := rows[-1]["share"]):
        return ""
    week = next(row["week_ending"] for row in rows if row["share"] >= MOST_OF_REACH * final)
    if len(rows) > 1 and week == rows[-1]["week_ending"]:
        return f"{whose} was still building in its last week, from {points(rows[-2]['share'])}% to {points(final)}%."
    return f"{whose} had built {MOST_OF_REACH:.0%} of its final reach by the week ending {day(week)}."


def delivery(fit: "Fit", table: Table) -> str:
    row = table.frame.row(-1, named=True)
    if row["average_frequency"] is None or row["grps"] is None:
        return ""
    whose = own_title(row["medium"]) if row["medium"] in fit.media else "The campaign"
    return f"{whose} delivered {row['grps']:,.0f} GRPs, at an average frequency of {row['average_frequency']:.1f}."


def cost(fit: "Fit", table: Table) -> str:
    def money(amount: float) -> str:
        return table.currency + in_words(amount, 3)

    rows = table.frame.drop_nulls("per_point")
    if "figure" in rows.columns:
        prices = {own_title(name): price for name, price in rows.filter(figure="reach")["medium", "per_point"].rows()}
    else:
        prices = {own_title(name): price for name, price in rows["reach", "per_point"].rows() if name != _ON_TV}
        if added := prices.pop("incremental", None):
            against = f", against {money(prices['TV'])} for a point of TV reach" if "TV" in prices else ""
            return f"Each point that online added cost {money(added)}{against}."
    ranked = sorted(prices, key=lambda name: prices[name])
    said = [f"{money(prices[name])} for {name}" for name in ranked]
    if len(said) > 2:
        return f"A point of reach cost from {said[0]} to {said[-1]}."
    return f"A point of reach cost {with_and(said)}." if said else ""


def overlaps(fit: "Fit", table: Table) -> str:
    if table.frame.is_empty():
        return ""
    row = table.frame.row(0, named=True)
    media = with_and(combination_title(row["media"]).split(" + "))
    return f"The largest part of the audience, {points(row['share'])}% of people, was reached by {media} alone."
