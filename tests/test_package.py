"""The package as users get it: built from a checkout, installed elsewhere, run from elsewhere."""

import json
import os
import shutil
import subprocess
import sys
import sysconfig
import zipfile
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[1]
FOLDERS = {
    "src/weibo_mood": "",
    **{name: f"{name}/" for name in ("crawlers", "flows", "stages", "warehouse")},
}


def run(*command, **options):
    done = subprocess.run(command, capture_output=True, encoding="utf-8", **options)
    assert done.returncode == 0, done.stderr
    return done.stdout


@pytest.fixture(scope="module")
def checkout(tmp_path_factory):
    """As Windows checks it out: each symbolic link is a small text file."""
    folder = tmp_path_factory.mktemp("checkout")
    for name in FOLDERS:
        ignore = shutil.ignore_patterns("__pycache__")
        shutil.copytree(ROOT / name, folder / name, symlinks=True, ignore=ignore)
    for name in ("pyproject.toml", "README.md", "LICENSE"):
        shutil.copy(ROOT / name, folder)
    for link in (folder / "src/weibo_mood").iterdir():
        if link.is_symlink():
            target = str(link.readlink())
            link.unlink()
            link.write_text(target, encoding="utf-8")
    run("git", "init", cwd=folder)
    run("git", "add", ".", cwd=folder)
    run(
        "git",
        "-c",
        "user.name=test",
        "-c",
        "user.email=test@test",
        "commit",
        "-m",
        "test",
        cwd=folder,
    )
    return folder


@pytest.fixture(scope="module")
def wheel(checkout, tmp_path_factory):
    out = tmp_path_factory.mktemp("dist")
    pip = (sys.executable, "-m", "pip", "wheel", "--no-deps", "--no-build-isolation", "-w", out)
    run(*pip, f"git+{checkout.as_uri()}")
    return next(out.glob("*.whl"))


def test_the_wheel_holds_every_file(checkout, wheel):
    expected = {
        f"weibo_mood/{prefix}{file.relative_to(checkout / name).as_posix()}"
        for name, prefix in FOLDERS.items()
        for file in (checkout / name).rglob("*.*")
    }
    with zipfile.ZipFile(wheel) as archive:
        assert {name for name in archive.namelist() if ".dist-info" not in name} == expected


def test_the_installed_wheel_runs_the_demo(wheel, tmp_path, prefect_api):
    run(sys.executable, "-m", "venv", "--without-pip", tmp_path / "venv")
    places = sysconfig.get_paths("venv", {"base": tmp_path / "venv", "platbase": tmp_path / "venv"})
    python = shutil.which("python", path=places["scripts"])
    run(sys.executable, "-m", "pip", "--python", python, "install", "--no-deps", wheel)
    # Borrow the dependencies. A folder added so brings no .pth files, so not the editable install.
    Path(places["purelib"], "borrowed.pth").write_text(sysconfig.get_path("purelib"), "utf-8")

    (tmp_path / "flows").mkdir()  # A user's own, which must not get in the way.
    ascii_locale = {"LC_ALL": "C", "PYTHONUTF8": "0", "PYTHONCOERCECLOCALE": "0"}
    options = {
        "cwd": tmp_path,
        "env": os.environ | ascii_locale | {"PREFECT_API_URL": prefect_api, "HF_HUB_OFFLINE": "1"},
    }
    where = run(python, "-c", "import weibo_mood.flows as f; print(f.__file__)", **options)
    assert where.startswith(str(tmp_path))
    command = shutil.which("weibo-mood", path=places["scripts"])
    printed = run(command, "demo", **options)
    assert "student" in printed and "starter" in printed and "What to try next" in printed
    assert len(list((tmp_path / "weibo-mood-demo" / "reports").glob("*.html"))) == 1
    answer = run(command, "predict", "气死我了", "--home", "weibo-mood-demo", "--json", **options)
    assert json.loads(answer)[0]["mood"] == "angry"


def test_help_imports_nothing_heavy():
    code = "import sys, weibo_mood.cli.main; print(*sys.modules)"
    heavy = {"torch", "prefect", "mlflow", "duckdb", "pyarrow", "numpy", "scrapy", "pydantic"}
    assert not heavy & set(run(sys.executable, "-c", code).split())
