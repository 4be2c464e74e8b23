import datetime as dt
import re
from pathlib import Path

import pytest

import audiencekit as ak
from audiencekit.cli.app import main

PANEL = "person,age,gender,tv,online,note\n" + "".join(
    f"{k},{['18-34', '35+'][k % 2]},{'fm'[k // 2 % 2]},{int(k % 3 > 0)},{int(k % 5 < 2)},x\n" for k in range(200)
)
ONLINE = "age,gender,online\n" + "".join(
    f"{['18-34', '35+'][k % 2]},{'fm'[k // 2 % 2]},{int(k % 7 < 3)}\n" for k in range(400)
)
CENSUS = "age,gender,population\n18-34,f,4000000\n18-34,m,4100000\n35+,f,9000000\n35+,m,8500000\n"
COMMAND = "check reach panel.csv online.csv --census census.csv --demographics age,gender --output out.csv"


@pytest.fixture(autouse=True)
def files(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    write(panel=PANEL, online=ONLINE, census=CENSUS)


def write(**texts):
    for name, text in texts.items():
        Path(f"{name}.csv").write_text(text)


def problems(command, capsys):
    with pytest.raises(SystemExit, match="2"):
        main(command.split())
    return re.findall(r"^ +\d+\. (.*)", capsys.readouterr().out, re.MULTILINE)


def assert_found(found, *patterns):
    assert len(found) == len(patterns), found
    assert all(any(re.search(pattern, problem) for problem in found) for pattern in patterns), found


def test_sound_files_are_described_and_nothing_is_written(capsys):
    main(COMMAND.split())
    said = capsys.readouterr().out
    for text in ("panel.csv: panel, 200 rows", "gender: 2 levels: f, m", "not read: note", "400 rows", "No problems."):
        assert text in said
    assert not Path("out.csv").exists()


def test_problems_in_every_file_are_listed_at_once(capsys):
    write(
        panel=PANEL + "200,35+,f,maybe,0,x\n201,35+,m,1,-3,x\n202,35+\n203,35+,f,often,0,x\n",
        online=ONLINE + "35+,m,lots\n",
        census=CENSUS.replace("9000000", "nine"),
    )
    found = problems(COMMAND, capsys)
    assert_found(
        found, "line 202.*maybe", "line 203.*-3", "line 204 has 2", "often", "online.csv.*lots", "census.*nine"
    )


def test_a_file_that_stops_the_job_does_not_hide_the_others(capsys):
    write(panel=PANEL.replace("age,gender", "years,sx"), census=CENSUS.replace("9000000", "nine"))
    found = problems(COMMAND.replace("online.csv", "gone.csv"), capsys)
    assert_found(found, 'no column "age"', 'no column "gender"', "census.*nine", "gone.csv")


def test_python_checks_either_job_and_leaves_the_next_run_strict():
    write(census=CENSUS + "35+,m,8500000\n", online=ONLINE.replace("online", "web"))
    found = ak.check(
        ak.incremental_reach, "panel.csv", "online.csv", census="census.csv", demographics=["age", "gender"]
    )
    assert_found(found.problems, "count twice", 'online.csv has no column "online"')

    days = [dt.date(2026, 1, 5) + dt.timedelta(weeks=k) for k in range(8)]
    rows = "".join(f"Weekly,{day},{week},0.{20 + week},500\n" for day in days for week in (1, 2))
    write(
        readings="title,issue_date,week,read,sample_size\n" + rows.replace("0.21", "high", 1),
        currency="title,audience\nWeekly,many\n",
    )
    assert_found(ak.check(ak.issue_audiences, "readings.csv", currency="currency.csv").problems, "high", "many")
    with pytest.raises(ak.InputError, match="high"):
        ak.issue_audiences("readings.csv")
