"""What norms hold, which is also the layout of their file. Later releases must read every format that was written."""

import re
from os import PathLike
from pathlib import Path
from typing import Annotated, Any, Literal

import msgspec
from msgspec import Meta, Struct

from audiencekit.errors import InputError
from audiencekit.version import __version__

FORMAT, FORMAT_VERSION = "audiencekit norms", 1
MOST_BYTES = 200_000_000

Log = Annotated[float, Meta(ge=-100, le=100)]
Error = Annotated[float, Meta(ge=1e-6, le=1e4)]
Correlation = Annotated[float, Meta(ge=0, lt=1)]
Media = Annotated[tuple[str, ...], Meta(min_length=1)]
Measure = Literal["bias", "dependence", "incremental", "share_of_medium", "cost_per_point"]


class Pattern(Struct, frozen=True, forbid_unknown_fields=True):
    """How far each level of a demographic is from the campaign's average."""

    estimates: list[Log]
    standard_errors: list[Error]


class Measurement(Struct, frozen=True, kw_only=True, omit_defaults=True, forbid_unknown_fields=True):
    """One campaign's evidence on one quantity, on a log scale."""

    measure: Measure
    media: Media  # a bias's medium; a dependence's pair, sorted; or those before a figure's medium, sorted, and it
    source: str | None = None
    estimate: Log
    standard_error: Error
    # The mean correlation of its error with other campaigns', which share its panelists.
    correlation: Correlation = 0.0
    correlation_in_category: Correlation = 0.0
    fingerprint: str  # of the total counts behind it, by which the same data are known again
    patterns: dict[str, Pattern] = {}


class PastCampaign(Struct, frozen=True, kw_only=True, omit_defaults=True, forbid_unknown_fields=True):
    name: str | None = None
    category: str | None = None
    measurements: list[Measurement]


class History(Struct, frozen=True, forbid_unknown_fields=True):
    media: Media
    sources: dict[str, Media]
    demographics: dict[str, list[str]]
    campaigns: Annotated[list[PastCampaign], Meta(min_length=1)]

    def __post_init__(self) -> None:
        for each in (each for campaign in self.campaigns for each in campaign.measurements):
            if not set(each.media) <= set(self.media):
                raise ValueError(f"media does not list all of {', '.join(each.media)}")
            if each.measure == "bias" and each.source not in self.sources:
                raise ValueError(f"sources does not list {each.source}")
            for name, pattern in each.patterns.items():
                if not len(pattern.estimates) == len(pattern.standard_errors) == len(self.demographics.get(name, ())):
                    raise ValueError(f"a pattern by {name} does not match the levels in demographics")


def as_json(history: History, summary: dict[str, list[dict[str, Any]]]) -> str:
    """The summary is for people, and is not read back."""
    head = {"format": FORMAT, "format_version": FORMAT_VERSION, "made_with": __version__, "summary": summary}
    text = msgspec.json.format(msgspec.json.encode(head | msgspec.to_builtins(history)), indent=1).decode()
    # Each innermost list or object goes on one line. JSON's strings hold no line breaks, so none is touched.
    innermost = re.compile(r"(?<=[\[{])\n(?:.*[^\[{\n]\n)*? *(?=[\]}],?\n)")
    return innermost.sub(lambda found: re.sub(r"\n *", " ", found[0]).strip(" "), text) + "\n"


def read_history(path: str | PathLike[str]) -> History:
    file, again = Path(path).expanduser(), "Give a file that --save-norms or ak.save wrote."
    try:
        if file.stat().st_size > MOST_BYTES:
            raise InputError(f"{path} is over {MOST_BYTES // 10**6} MB, so it cannot be a file of norms. {again}")
        found = msgspec.json.decode(file.read_text(encoding="utf-8-sig"), type=dict)
    except OSError as error:
        raise InputError(f"The norms {path} cannot be read ({error.strerror}). Check the path.") from None
    except (msgspec.DecodeError, UnicodeError, RecursionError) as error:
        raise InputError(f"{path} is not a whole file of norms in JSON ({error}). {again}") from None
    if found.pop("format", None) != FORMAT:
        raise InputError(f"{path} is JSON, but not a file of norms. {again}")
    if (version := found.pop("format_version", None)) != FORMAT_VERSION:
        raise InputError(
            f"{path} has format version {version}, and this release reads {FORMAT_VERSION}. Upgrade audiencekit."
        )
    try:
        return msgspec.convert({key: found[key] for key in found.keys() - {"made_with", "summary"}}, History)
    except msgspec.ValidationError as error:
        raise InputError(f"The norms in {path} are damaged: {error}. Restore the file, or make them again.") from None
