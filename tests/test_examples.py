"""The examples in the public docstrings run as written, among the demo's files."""

import doctest

import pytest

import audiencekit as ak
from audiencekit.cli.demo import write_files


@pytest.fixture(scope="module")
def demo_folder(tmp_path_factory):
    write_files(folder := tmp_path_factory.mktemp("demo"))
    return folder


@pytest.mark.parametrize("name", [name for name in ak.__all__ if name != "__version__"])
def test_a_public_names_examples_run(name, demo_folder, monkeypatch):
    monkeypatch.chdir(demo_folder)
    found = doctest.DocTestFinder().find(getattr(ak, name), name, globs={"ak": ak})
    runner = doctest.DocTestRunner(optionflags=doctest.ELLIPSIS | doctest.NORMALIZE_WHITESPACE)
    assert not sum(runner.run(test).failed for test in found)
