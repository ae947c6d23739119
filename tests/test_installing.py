"""The wheel, and the commands that help to set up."""

import configparser
import json
import os
import subprocess
import sys
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[1]


def test_the_wheel_works_outside_the_checkout(warm_home, tmp_path):
    site, pip = tmp_path / "site", [sys.executable, "-m", "pip", "--quiet"]
    build = [sys.executable, "-m", "hatchling", "build", "-t", "wheel", "-d", tmp_path]
    subprocess.run(build, check=True, cwd=ROOT)
    (wheel,) = tmp_path.glob("*.whl")
    subprocess.run(
        [*pip, "install", "--no-deps", "--no-index", "--target", site, wheel], check=True
    )
    packages = {path.name for path in site.iterdir() if (path / "__init__.py").exists()}
    assert packages == {"ranet", "ranet_core", "ranet_resources", "feature_extractors"}
    sources = [
        ROOT / "app/ranet",
        ROOT / "ranet_core",
        ROOT / "feature_extractors",
        ROOT / "resources/ranet_resources",
    ]
    for source in sources:
        files = [f for f in source.rglob("*.*") if "__pycache__" not in f.parts]
        assert [f for f in files if not (site / f.relative_to(source.parent)).exists()] == []

    work = """if True:
        import atexit, sys, ranet.cli, ranet.gui.application
        unwanted = {"transformers", "feature_extractors.siglip.runtime"}
        started = []
        sys.addaudithook(lambda event, about: event == "subprocess.Popen" and started.append(about))
        atexit.register(lambda: print(ranet.__file__, len(unwanted & set(sys.modules)), sep="\\n"))
        atexit.register(lambda: print(sum("decoder.serve" in str(each[1]) for each in started)))
        ranet.cli.launch()
    """
    command = [
        sys.executable,
        "-c",
        work,
        "find",
        "a cat",
        site / "ranet_resources/sample",
        "--json",
    ]
    environment = {**os.environ, "PYTHONPATH": str(site)}
    for decoders in ("1", "0"):  # Once it is indexed, a search needs no vision tower.
        out = subprocess.check_output(
            command, cwd=tmp_path, env=environment, text=True
        ).splitlines()
        assert json.loads(out[0])["moments"][0]["start"] == 18
        assert out[1:] == [decoders, str(site / "ranet" / "__init__.py"), "0"]


def test_doctor_reports_and_notices_a_damaged_library(ranet, sample_home):
    _, out, _ = ranet("doctor")
    assert all(
        word in out for word in ("torch", "Runtime", "Model default", str(sample_home / "logs"))
    )
    (sample_home / "index" / "catalogue.sqlite3").write_text("damaged" * 99)
    status, out, _ = ranet("doctor")
    assert status == 1
    assert any(line.startswith("!") and "catalogue.sqlite3" in line for line in out.splitlines())


@pytest.mark.skipif(sys.platform != "linux", reason="Elsewhere it would write to the real menu.")
def test_the_launcher(ranet, tmp_path, monkeypatch):
    monkeypatch.setenv("XDG_DATA_HOME", str(tmp_path))
    monkeypatch.setattr(sys, "executable", "/my $tools/100%/python")
    assert ranet("launcher")[0] == 0
    entry = configparser.RawConfigParser()
    entry.read(path := tmp_path / "applications" / "ranet-search.desktop")
    assert entry["Desktop Entry"]["Exec"] == r'"/my \\$tools/100%%/python" -P -m ranet window %F'
    assert (ranet("launcher", "--remove")[0], path.exists()) == (0, False)


def test_shell_completion():
    asking = {
        "_RANET_COMPLETE": "complete_bash",
        "COMP_WORDS": "ranet library r",
        "COMP_CWORD": "2",
    }
    out = subprocess.check_output(
        [sys.executable, "-m", "ranet"], env=os.environ | asking, text=True
    )
    assert out.split() == ["remove"]
