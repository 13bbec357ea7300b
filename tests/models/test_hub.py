import os
import shutil
import subprocess
import sys

import pytest
from samples import write_csv

from weibo_mood.errors import InputError
from weibo_mood.flows.servers import claim_port
from weibo_mood.stages.models.encoders import load_pretrained


def test_a_model_that_cant_be_downloaded_is_explained_before_anything_changes(
    tmp_path, workspace, labelled_rows
):
    file = write_csv(tmp_path / "moods.csv", labelled_rows)
    closed = {"HF_ENDPOINT": f"http://127.0.0.1:{claim_port()}", "HF_HUB_CACHE": str(tmp_path)}
    command = [sys.executable, "-m", "weibo_mood", "run", file]
    done = subprocess.run(
        [*command, "--variant", "bert", "--home", workspace.home],
        env=os.environ | closed,
        capture_output=True,
        encoding="utf-8",
    )
    assert done.returncode == 1
    assert "HF_ENDPOINT" in done.stderr and "--encoder" in done.stderr
    assert "Traceback" not in done.stderr
    assert not workspace.home.exists()


def test_a_folder_without_a_vocabulary_is_refused(tiny_encoder, tmp_path):
    broken = shutil.copytree(tiny_encoder, tmp_path / "e", ignore=shutil.ignore_patterns("tok*"))
    with pytest.raises(InputError, match="vocabulary"):
        load_pretrained(str(broken))


@pytest.mark.parametrize("name", ["./no/such/folder", "not a name!"])
def test_a_mistyped_encoder_is_bad_input(name):
    with pytest.raises(InputError, match="--encoder"):
        load_pretrained(name)
