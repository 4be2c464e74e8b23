import subprocess
import sys
from pathlib import Path

import pytest

from audiencekit import InputError
from audiencekit.cli.app import main
from audiencekit.cli.numbers import typed_number

SIZE = ["survey-size", "--share", "0.1"]


@pytest.mark.parametrize(
    ("text", "number"),
    [("9,000,000", 9e6), ("9.000.000", 9e6), ("1 500", 1500), ("41e6", 41e6), ("0,5", 0.5), ("1.5000", 1.5)],
)
def test_a_number_may_be_typed_as_a_file_spells_it(text, number):
    assert typed_number("--spend", text) == number


@pytest.mark.parametrize("text", ["1.500", "1,500", "nan", "inf", "1e999", "many", ""])
def test_what_is_not_one_number_is_refused(text):
    with pytest.raises(InputError, match="--spend"):
        typed_number("--spend", text)


@pytest.mark.parametrize(("text", "message"), [("1.500", "1.5 or 1500"), ("1500.5", "whole number")])
def test_a_size_is_never_rounded(capsys, text, message):
    with pytest.raises(SystemExit, match="2"):
        main([*SIZE, "--sample-size", text])
    assert message in capsys.readouterr().err


def test_a_number_in_toml_has_a_decimal_point(tmp_path, capsys):
    (tmp_path / "a.toml").write_text("[survey-size]\nsample-size = 1500\ndesign-effect = 1.125\n")
    main([*SIZE, "--config", str(tmp_path / "a.toml")])
    from_toml = capsys.readouterr().out
    main([*SIZE, "--sample-size", "1 500", "--design-effect", "1.1250"])
    assert capsys.readouterr().out == from_toml


@pytest.mark.skipif(not Path("/dev/full").exists(), reason="needs a device that is always full")
def test_standard_output_on_a_full_disk_gives_a_message():
    with Path("/dev/full").open("w") as full:
        command = [sys.executable, "-m", "audiencekit", *SIZE, "--sample-size", "1500"]
        done = subprocess.run(command, stdout=full, stderr=subprocess.PIPE, text=True)
    assert (done.returncode, done.stderr) == (2, "audiencekit: the output failed (No space left on device).\n")
