"""What norms cost: learning them beside fitting their campaigns, and a fit with them beside one without."""

import time
from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import partial
from pathlib import Path

import numpy as np

import audiencekit as ak
from benchmarks.harness import Figure
from benchmarks.norms_accuracy import invented, measure, options, worlds

PAST = 100


def run(folder: Path, data: Path | None) -> Iterator[Figure]:
    people, file = invented(), folder / "norms.json"
    for media in (["tv_*", "online_*"], ["tv_*", "video_*", "online_*"]):
        panel, online, _ = measure(replace(worlds(None)[2], past=PAST), people, np.random.default_rng(0), len(media))
        given, names = options(people) | {"media": media}, [f"{k:03}" for k in range(PAST + 10)]
        past = partial(ak.campaign_reach, panel, online, campaigns=names[:PAST], **given)
        learning = _times(lambda past=past: ak.save(past().norms(), file), past, 3)
        yield Figure(
            f"{len(media)} media: fitting {PAST} and saving their norms / fitting them", learning, "x", None, 1.5
        )
        new = partial(ak.campaign_reach, panel, online, campaigns=names[PAST:], **given)
        one = partial(ak.media_reach, panel, online, campaign=names[-1], **given)
        for name, fit, norms, most in (
            ("ten fits with norms", new, ak.Norms.read(file), 1.2),
            ("one fit with norms", one, ak.Norms.read(file), 1.2),
            ("one fit that reads and pools the file of norms", one, file, None),
        ):
            slower = _times(lambda fit=fit, norms=norms: fit(norms=norms).table(), lambda fit=fit: fit().table(), 9)
            yield Figure(f"{len(media)} media: {name} / without", slower, "x", None, most)


def _times(call: Callable[[], object], baseline: Callable[[], object], repeats: int) -> float:
    """The median ratio of processor times, taken in turns so that a busy machine slows both alike."""

    def taken(each: Callable[[], object]) -> float:
        start = time.process_time()
        each()
        return time.process_time() - start

    return float(np.median([taken(call) / taken(baseline) for _ in range(repeats)]))
