"""audiencekit demo"""

import shlex
from collections.abc import Callable
from pathlib import Path

from audiencekit.errors import InputError


def run_demo(folder: Path, run: Callable[..., None]) -> None:
    """`run` takes the words of a command, so that what is printed is exactly what ran."""
    from audiencekit.report.terminal import each_note_once

    write_files(folder)
    print(f"Wrote synthetic files to {folder}. Their people, magazines and spend are invented. Use them as templates.")

    with each_note_once():
        _run_commands(folder, run)


def _run_commands(folder: Path, run: Callable[..., None]) -> None:
    def file(name: str) -> str:
        return str(folder / name)

    people = ["--census", file("census.csv"), "--demographics", "age,gender,education,employed"]
    people += ["--ordered", "age,education"]
    panels = ["reach", file("panel.csv"), file("online.csv"), *people]
    media = ["reach", *map(file, ("media.csv", "video.csv", "social.csv")), "--media", "tv,youtube,meta,ctv", *people]
    media += ["--log", file("media_log.csv"), "--spend", "tv=6000000,youtube=900000,meta=500000,ctv=700000"]
    chrome = [*panels, "--log", file("log.csv"), "--campaign", "chrome"]
    chrome += ["--tv-spend", "9000000", "--online-spend", "600000"]
    issues = ["issues", file("readings.csv"), "--currency", file("currency.csv")]
    for heading, words in (
        ("Six synthetic campaigns", [*panels, "--tv", "tv_*", "--online", "online_*"]),
        ("One synthetic campaign, from a log", [*chrome, "--by", "age"]),
        ("One synthetic campaign in four media", media),
        ("Synthetic magazines", [*issues, "--table", "titles"]),
    ):
        print(f"\n== {heading} ==\n$ {shlex.join(['audiencekit', *words])}\n", flush=True)
        run(*words)

    print("\n== Reports: add --output to a command ==", flush=True)
    for job, words in (("reach", chrome), ("media", media), ("issues", issues)):
        for report in (file(f"{job}.html"), file(f"{job}.xlsx"), file(f"{job}.pptx")):
            run(*words, "--output", report)
            print(f"Saved {report}", flush=True)


def write_files(folder: Path) -> None:
    from audiencekit.demo.campaigns import campaign_files
    from audiencekit.demo.magazines import magazine_files, publisher_files
    from audiencekit.demo.media import media_files
    from audiencekit.tables import written_whole

    frames = campaign_files(0) | media_files(0) | magazine_files(0) | publisher_files(0)
    files = {folder / name: frame.write_csv().encode() for name, frame in frames.items()}
    try:
        # The files are templates, so one that differs may hold the user's own data.
        for path in (path for path, content in files.items() if path.exists() and path.read_bytes() != content):
            raise InputError(f"{path} is not the demo's own file, so it is left alone. Name a new folder for the demo.")
        folder.mkdir(parents=True, exist_ok=True)
    except OSError as error:
        raise InputError(f"The demo cannot use the folder {folder} ({error.strerror}). Name another.") from None
    for path, content in files.items():
        with written_whole(path) as draft:
            draft.write_bytes(content)
