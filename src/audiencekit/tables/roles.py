"""What files call the columns that play a role. A plain name is used, and a lookalike is asked about."""

import re
from dataclasses import dataclass
from functools import lru_cache

from audiencekit.tables.values.spelling import level_key


@dataclass(frozen=True)
class Role:
    """Patterns for a whole heading, as `words` spells it."""

    plain: str
    looks: str = "(?!)"
    moves_figures: bool = True  # if not, a lookalike is asked about only where the role must be filled


def _word(words: str) -> str:
    return f"(.* )?({words})( .*)?"


_ID = "( ?(id|no|number))?"
_NAME = "( ?(name|id|code))?"
_HOME = "household|hh|hhld|home"
_PERSON = "person|panell?ist|respondent|resp|individual"
_COUNT = "counts?|impressions?|imps|impr|exposures?"
ROLES = {
    "weight": Role(
        "(daily )?weights?",
        _word(
            "[a-z]*(weights?|wgt|wght|wt)|weight(ings?|var|factor)|wt(fin|ss|int|mec)[a-z]*|gewicht(ung[a-z]*)?|poids"
            "|peso|pond[eé]ra[a-zó]+|(projection|expansion|grossing( up)?|gross up|raising|rim) ?factor"
        )
        + "|rim|grossing|projection|w|wg",
    ),
    "household": Role(f"(household|hh|hhld){_ID}|home ?id", f"(.* )?({_HOME}|family) ?(id|no|key|code|serial|ref)"),
    "person": Role(f"({_PERSON}) ?(id|no|number)|person|panell?ist|respondent"),
    "id": Role("(u|uu|user|case|response|member|device|p) ?id|serial"),
    "campaign": Role(
        "campaigns?",
        _word("campaigns?(name|id)?|kampagne|campagne|campaña|flight|cmp|camp") + f"|(brand|advertiser|product){_NAME}",
    ),
    "medium": Role("medium|media", _word("medium|media|channel|platform")),
    "count": Role(_COUNT, _word(f"{_COUNT}|frequency|freq|views|spots|contacts|plays|hits|cnt|ots") + "|n"),
    "date": Role(
        "date|(broadcast|viewing|transmission|tx) (date|day)",
        _word("date|timestamp|datetime|datum") + "|day|(event )?time",
        moves_figures=False,
    ),
    "population": Role("population|pop|universe"),
    "tv_reach": Role("tv reach", "(?!.*(online|digital))" + _word("reach")),
    "tv_spend": Role("tv spend", "(?=.*(tv|television))" + _word("spend|cost|budget")),
    "online_spend": Role("online spend", "(?=.*(online|digital))" + _word("spend|cost|budget")),
    "title": Role("title|magazine|publication", "(title|magazine|publication) ?(name|id|code)"),
    "start": Role(
        "(period |session )?start( ?(date|time))?|(date |valid )?from", _word("start|starts|begin|from|first issue")
    ),
    "end": Role(
        "(period |session )?end( ?(date|time))?|(date |valid )?(to|until)",
        _word("end|ends|until|last issue") + "|.* to",
    ),
    "channel": Role(f"(channel|station|network){_NAME}", _word("channel|station|network|sender|chaîne")),
    "time": Role(
        "((air|spot|start|tx|transmission|broadcast) ?)?time|timestamp|datetime|aired( at)?|start", _word("time")
    ),
    "region": Role("region|market|dma", _word("region|market|dma|area")),
    "minutes": Role("((duration|length) (in )?)?min(ute)?s?"),
    "seconds": Role("((duration|length) (in )?)?sec(ond)?s?"),
    "days": Role("days (in ?tab|in tabulation|reported|reporting)|(in ?tab|reporting|reported) days"),
    "in_tab": Role("in ?tab(ulation)?( flag)?", _word("intab|tab|reported|reporting")),
    "final_week": Role("final ?week", "(final|last) (week|wk)s?( .*)?"),
    "breakdown": Role("breakdowns?", "demographics?|dimension|variable"),
    "group": Role("groups?", "(sub|target |demo |audience )groups?|segment|target|demo"),
    "insertions": Role("insertions?", "(no|number|count) (of )?insertions|insertions? count"),
    "planned": Role("planned( gross)?( audience)?", "plan(ned)? (readers|readership|impacts|impressions)"),
    "cost": Role("costs?", "(.* )?(costs?|spend)( [a-z]{3})?"),
    "sample_size": Role("sample ?size", _word("sample|ess") + "|(effective |unweighted )?(n|base)"),
}
ROLES["age"] = Role("age( (group|band|range|bracket|category|class|years|in years))?s?|agegroup")
ROLES["gender"] = ROLES["sex"] = Role("gender|sex")
ROLES["respondent"] = ROLES["person"]
# Any medium's figures, as in meta_spend.
_FIGURES = {
    "spend": "spend|spent|costs?|budget|investment",
    "impressions": "impressions?|imps|impr|impacts",
    "grps": "grps?|trps?|tvrs?|ratings",
    "reach": "reach|cover(age)?",
}


@lru_cache(maxsize=4096)
def header_key(name: str) -> str:
    return re.sub(r"(?<!\d)[-_.]|[-_.](?!\d)", "", level_key(name))


@lru_cache(maxsize=4096)
def words(heading: str) -> str:
    """ "FinalWeight_2" as "final weight 2"."""
    return " ".join(re.findall(r"[^\W\d_]+|\d+", re.sub("(?<=[a-z])(?=[A-Z])", " ", heading).casefold()))


@lru_cache(maxsize=4096)
def plainly_names(heading: str, role: str) -> bool:
    return role in ROLES and bool(re.fullmatch(ROLES[role].plain, words(heading)))


@lru_cache(maxsize=4096)
def looks_like(heading: str, role: str, *, required: bool = True) -> bool:
    medium, _, kind = role.rpartition("_")
    if medium and kind in _FIGURES:
        said, named = words(heading), " ?".join(words(medium).replace(" ", ""))
        if re.fullmatch(_word(named), said) and re.fullmatch(_word(_FIGURES[kind]), said):
            return True
    if role not in ROLES or not (required or ROLES[role].moves_figures):
        return False
    return bool(re.fullmatch(ROLES[role].looks, words(heading)))


def how_to_name(role: str, heading: str, *, optional: bool = True) -> str:
    """The sentence that names the option, as the command and as Python take it."""
    none, python_none = (f", or that none is with --column {role}=none", " or None") if optional else ("", "")
    return (
        f'Say which column it is with --column {role}="{heading}"{none}. '
        f'In Python: ak.Source(..., columns={{"{role}": "{heading}"{python_none}}}).'
    )
