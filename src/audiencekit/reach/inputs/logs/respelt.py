"""Log rows that join to nobody: those of people outside the roster are harmless, but not those spelt otherwise."""

import re

import narwhals as nw

from audiencekit.reach.inputs.logs.checks import Fetch, Lazy

MOST_EXAMINED = 20_000  # IDs
FEWEST_IDS, HARMLESS = 3, 0.01  # one or two are placeholders such as "unknown"; a share of the log's rows


def respelt(people: Lazy, entries: Lazy, lost: float, fetch: Fetch, roster: str, log: str) -> str | None:
    """Words for IDs that are a panelist's with something added or cut, or that have a form which no panelist's has."""
    if not lost or lost <= HARMLESS * (rows := fetch(entries.select(nw.len())).item()):
        return None
    text = nw.col("person").cast(nw.String)
    marks = text.str.replace_all("[0-9A-Za-z]", "")
    traits = {
        "digits": text.str.replace_all("[.,]0+$", "").str.replace_all("[^0-9]", "").str.replace_all("^0+", ""),
        "form": nw.concat_str(marks, text.str.contains("[A-Za-z]").cast(nw.String)),
    }
    strays = entries.select("person").drop_nulls().join(people.select("person"), on="person", how="anti")
    found = fetch(strays.group_by("person").agg(rows=nw.len()).with_columns(text, **traits).head(MOST_EXAMINED))
    listed = people.select(text, **traits)
    forms = set(fetch(listed.select("form").unique())["form"])
    alike = fetch(listed.filter(nw.col("digits").is_in(found["digits"].to_list())).head(10 * MOST_EXAMINED))
    by_digits = dict(alike.group_by("digits").agg("person").iter_rows())
    odd = {}
    for person, count, digits, form in sorted(found.select("person", "rows", "digits", "form").iter_rows()):
        meant = next((own for own in by_digits.get(digits, ())[:50] if digits and _holds(own, person)), None)
        if meant or form not in forms:
            odd[person] = count, meant
    share = sum(count for count, _ in odd.values()) / max(int(found["rows"].sum()), 1) * lost / rows
    if len(odd) >= FEWEST_IDS and share > HARMLESS:
        person, (_, meant) = next(iter(odd.items()))
        unlike = f'where {roster} has "{meant}"' if meant else f"in a form that no ID in {roster} has"
        return f'{log} has IDs such as "{person}" {unlike}, and {share:.0%} of its rows would be lost with them.'
    return None


def _holds(one: str, other: str) -> bool:
    short, long = sorted((re.sub(r"[\W\d_]", "", text).casefold() for text in (one, other)), key=len)
    return short in long
