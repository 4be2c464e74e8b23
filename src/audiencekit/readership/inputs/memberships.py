"""Named lists of titles: publishers' and competitive sets'."""

from collections.abc import Mapping, Sequence

from audiencekit.errors import InputError, listed
from audiencekit.readership.labels import known_title
from audiencekit.record import Record
from audiencekit.tables import TableLike, level_key, read_table, stray_spellings

Members = Mapping[str, Sequence[str]]


def read_members(
    given: TableLike | Members | None, role: str, titles: Sequence[str], former: Mapping[str, str]
) -> tuple[dict[str, list[str]], Record]:
    """From a mapping, or from a table of `title` and `role`, which may list titles that are not measured."""
    if given is None:
        return {}, Record()
    if isinstance(given, Mapping):
        lists = {str(name): [own] if isinstance(own, str) else own for name, own in given.items()}
        found = {
            name: {known_title(f"{role}s", title, [*titles, *former]) for title in own} for name, own in lists.items()
        }
        return {name: sorted({former.get(title, title) for title in own}) for name, own in found.items()}, Record()
    table = read_table(given, f"{role}s", ["title", role])
    table.refuse_strays(role)
    spellings = {level_key(title): former.get(title, title) for title in (*titles, *former)}
    members: dict[str, set[str]] = {}
    unknown = set()
    for name, title in zip(table.text(role), table.text("title", required=True), strict=True):
        if name and level_key(title) in spellings:
            members.setdefault(name, set()).add(spellings[level_key(title)])
        elif name:
            unknown.add(title)
    for stray, meant in stray_spellings(dict.fromkeys([*titles, *unknown], 1), unknown).items():
        if stray in unknown and meant in titles:
            raise InputError(
                f'{table.name} has the title "{stray}", and the readings have "{meant}". Use one spelling.'
            )
    if not members:
        raise InputError(f"{table.name} gives no {role} to any of the titles: {listed(titles)}.")
    left = [f"Titles of a set in {table.name} are not measured, and are left out of it: {listed(sorted(unknown))}."]
    warnings = tuple(left) if unknown and role == "set" else ()
    return {name: sorted(own) for name, own in sorted(members.items())}, table.record + Record(warnings=warnings)
