"""The words for reach's columns and codes, and the prose that belongs to no one table."""

from audiencekit.display.blocks import Vocabulary
from audiencekit.display.styles import Style
from audiencekit.reach.methods import METHODS

column = Vocabulary(
    {
        Style.NOTE: "assumption note verdict segment",
        Style.FLAG: "flag",
        Style.GRADE: "grade",
        Style.STEP: "exposures week",
        Style.SHARE: "incremental tv online both tv_only net share_of_online online_panel_reach on_target_share"
        " reach unique share",
        Style.POINTS: "difference",
        Style.PEOPLE: "population *_people impressions",
        Style.WHOLE: "index *_panelists",
        Style.TENTHS: "grps average_frequency",
        Style.HUNDREDTHS: "estimate low high weight D?",
        Style.MONEY: "spend per_point per_thousand* per_grp",
    },
    {
        "tv": "TV",
        "incremental_people": "People",
        "online_panel_reach": "Online panel",
        "grps": "GRPs",
        "average_frequency": "Frequency",
        "on_target_share": "On target",
        "per_thousand": "Per 1,000 reached",
        "per_thousand_impressions": "Per 1,000 impressions",
        "per_grp": "Per GRP",
        "share_people": "People",
    },
)
CAMPAIGN = column("campaign", style=Style.TEXT)
FIGURES = {
    "incremental": "Incremental (online only)",
    "both": "TV and online",
    "tv_only": "TV only",
    "tv": "TV",
    "online": "Online",
    "net": "Net (either)",
}
_MEDIA = {"tv": "TV", "online": "Online", "combined": "Combined"}
_MEDIA |= {"incremental": "Incremental", "incremental on tv": "The same on TV"}
_CLOSED_FORMS = {
    "direct": "Direct count",
    "ida": "Panels pooled",
    "random_duplication": "Random duplication",
    "ida_and_cia": "Pooled random duplication",
}

TERMS = [
    ("Incremental reach", "The share of a group reached online and not by TV. One point is 1% of the group."),
    ("Net reach", "The share reached by TV, online or both."),
    ("Share of online", "Incremental reach as a share of online reach."),
    ("Index", "A group's incremental reach, where everyone's is 100."),
    ("Panelists", "People in the single-source panel, which measures both media."),
    ("Flag", "The figure rests on few panelists or none, and so mostly on the model. It is shaded or hollow."),
]
MEDIA_TERMS = [
    ("Reach", "The share of a group that a medium reached at least once. One point is 1% of the group."),
    ("Unique reach", "The share reached by a medium and by no other: what would be lost without it."),
    ("Incremental reach", "The share reached by a medium and by none listed before it. It depends on their order."),
    ("Net reach", "The share reached by a medium or by one listed before it. The last is the whole campaign's."),
    ("Panelists", "People in the single-source panel, which measures every medium."),
    TERMS[-1],
]
BRACKETS = "Figures in brackets are 95% intervals."


def method_title(name: str) -> str:
    return METHODS[name].title if name in METHODS else _CLOSED_FORMS.get(name, name)


def medium_title(name: str) -> str:
    return _MEDIA.get(name, name)


def own_title(medium: str) -> str:
    """A medium that the user named is shown as typed."""
    return _MEDIA[medium] if medium in ("tv", "combined") else medium


def combination_title(name: str) -> str:
    return " + ".join(map(own_title, name.split(" + ")))


def figure_title(name: str) -> str:
    return FIGURES.get(name, name)


def sentence(text: str) -> str:
    return text[0].upper() + text[1:]


MEDIUM = column("medium", words=own_title)
