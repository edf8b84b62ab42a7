"""The command gives a history of ASC media hash lists the verdict of the reference tool."""

import os
import subprocess
from pathlib import Path

import pytest

ABREAST = Path(os.environ.get("ABREAST", "target/release/abreast")).resolve()
SEAL = "ascmhl create -h xxh64 day"
START = (
    "mkdir -p day/card/clips day/empty; echo a >day/a; echo b >day/card/clips/b; echo x >day/x.tmp"
)
NESTED = f"ascmhl create -h md5 day/card; {SEAL}"

# How the history is made, what happens afterwards, and whether the folder is then sound.
HISTORIES = {
    "untouched": (SEAL, "", True),
    "changed": (SEAL, "echo z >day/a", False),
    "missing": (SEAL, "rm day/a", False),
    "new file": (SEAL, "echo n >day/n", False),
    "empty folder gone": (SEAL, "rmdir day/empty", False),
    "other algorithms": (f"{SEAL}; ascmhl create -h c4 -h sha1 day", "", True),
    "added later": (f"{SEAL}; echo n >day/n; {SEAL}", "", True),
    "failed once, restored": (f"{SEAL}; echo z >day/a; {SEAL} || :", "echo a >day/a", True),
    "failed once, not restored": (f"{SEAL}; echo z >day/a; {SEAL} || :", "", False),
    "renamed on record": (f"{SEAL}; mv day/a day/c; {SEAL} -dr", "", True),
    "renamed, then changed": (f"{SEAL}; mv day/a day/c; {SEAL} -dr", "echo z >day/c", False),
    "renamed off record": (SEAL, "mv day/a day/c", False),
    "ignored": (f"{SEAL} -i '*.tmp'", "echo y >day/x.tmp; echo >day/y.tmp", True),
    "ignored later": (f"{SEAL}; {SEAL} -i '*.tmp'", "rm day/x.tmp", True),
    "nested": (NESTED, "", True),
    "nested, changed": (NESTED, "echo z >day/card/clips/b", False),
    "nested, never arrived": (NESTED, "rm -r day/card", False),
    "generation lost": (f"{SEAL}; {SEAL}", "rm day/ascmhl/0002*", False),
    "generation edited": (SEAL, "echo >>$(ls day/ascmhl/0001*)", False),
    "chain lost": (SEAL, "rm day/ascmhl/ascmhl_chain.xml", False),
}


def passes(*command):
    return subprocess.run(command, capture_output=True, check=False).returncode == 0


@pytest.mark.parametrize("name", HISTORIES)
def test_the_verdict_is_that_of_ascmhl(name, tmp_path, monkeypatch):
    making, afterwards, is_sound = HISTORIES[name]
    monkeypatch.chdir(tmp_path)
    assert passes("sh", "-ec", f"{START}; {making}; {afterwards}")
    assert passes("ascmhl-debug", "verify", "day") == is_sound
    first = next(Path("day/ascmhl").glob("0001*"))
    assert passes(ABREAST, "--audit", first, "day") == is_sound
    # A check counts the files that no list has, but only an audit fails for them.
    assert passes(ABREAST, "-c", "-r", "day") == (is_sound or name == "new file")
