"""`shrink triage --vulkan` on planted wrong results."""

import contextlib
from pathlib import Path

import pytest

from tests.spirv_reducer.cli.test_run_on_driver import plant
from tests.support.commands import files_in, shrink
from tests.support.triage import triage_json

pytestmark = [pytest.mark.needs("vulkan"), pytest.mark.usefixtures("lavapipe", "scratch")]


def test_wrong_images_are_grouped_by_the_kind_to_blame_and_keep_their_meaning():
    for name in ("in/a", "in/b"):
        Path(name).mkdir(parents=True)
        with contextlib.chdir(name):
            plant("julia_bands-1076", 89, 88, 36)
    ran = shrink("triage", "in", "-o", "out", "--vulkan", "--device", "llvmpipe", "--then-module")
    assert ran.status == 0, ran.err
    (group,) = triage_json()["groups"]
    assert (group["title"], group["cases"]) == (
        "wrong image with replace_irrelevant_id",
        ["a", "b"],
    )
    files = files_in("out/cases/a")
    assert "minimal.spv" not in files
    assert files["original.png"] != files["variant.png"]
