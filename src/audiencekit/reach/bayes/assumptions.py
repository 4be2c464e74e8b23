"""The wording of each assumption that the checks grade."""

from dataclasses import dataclass

from audiencekit.reach.model.counts import ReachData


@dataclass(frozen=True)
class Assumption:
    check: str
    measure: str
    margin: float  # a ratio within this factor of 1 is as good as 1
    holds: str
    higher: str
    lower: str
    subject: str
    on_failure: str = ""


def is_tv_and_online(data: ReachData) -> bool:
    """Whether the paper's own words fit."""
    return data.media == ("tv", "online") and [source.media for source in data.sources] in ([], [("online",)])


def agreement(data: ReachData, source: str, medium: str) -> Assumption:
    medium = _title(medium)
    if is_tv_and_online(data):
        source, opening, check = "the online panel", "The online panel", "the two panels agree"
        both, subject = "The two panels", "the gap between the panels"
    else:
        opening, check = source, f"{source} agrees with the panel on {medium}"
        both, subject = f"The panel and {source}", f"the gap in {medium} between the panel and {source}"
    return Assumption(
        check=check,
        measure=f"{medium} reach in {source} relative to the panel",
        margin=1.1,
        holds=f"{both} agree on {medium} reach to within 10%",
        higher=f"{opening} finds more {medium} reach than the single-source panel",
        lower=f"{opening} finds less {medium} reach than the single-source panel",
        subject=subject,
        on_failure=" Either panel's meter or sample may be the cause.",
    )


def independence(data: ReachData, first: str, second: str) -> Assumption:
    first, second = _title(first), _title(second)
    others = ", other media held fixed" if len(data.media) > 2 else ""
    reached = f"People reached {_by(second)} are"
    return Assumption(
        check=f"{first} and {second} are independent",
        measure=f"{first}-{second} odds ratio within demographic cells{others}",
        margin=1.25,
        holds=f"{first} and {second} exposure are close to independent among similar people",
        higher=f"{reached} more likely than similar people to be reached {_by(first)}",
        lower=f"{reached} less likely than similar people to be reached {_by(first)}",
        subject=f"the overlap of {first} and {second}",
    )


def nobody_reached(medium: str) -> str:
    return f"Too little data to tell: nobody was reached {_by(_title(medium))}."


def _title(medium: str) -> str:
    return "TV" if medium == "tv" else medium


def _by(medium: str) -> str:
    return medium if medium == "online" else f"by {medium}"
