"""import-linter checks the layers. This checks single modules, also inside one layer."""

import subprocess
import sys
from graphlib import TopologicalSorter
from importlib import metadata

import grimp
import pytest

from spirv_reducer.version import version
from tests.support.commands import write_case, write_check

PACKAGES = ("spirv_reducer", "spirv_execution", "spirv_fuzzer", "spirv_transformations", "spirv_ir")


def test_no_modules_import_each_other_in_a_circle():
    graph = grimp.build_graph(*PACKAGES, cache_dir=None)
    imports = {module: graph.find_modules_directly_imported_by(module) for module in graph.modules}
    assert len(list(TopologicalSorter(imports).static_order())) == len(imports)


@pytest.mark.parametrize("start", ["seq.pb", "original.spv"])
def test_a_plain_reduction_imports_nothing_slow_that_it_can_do_without(
    tmp_path, monkeypatch, start
):
    monkeypatch.chdir(tmp_path)
    write_case()
    write_check(body="true")
    source = "import sys, spirv_reducer.cli.main as m; m.main(sys.argv[1:]); print(*sys.modules)"
    words = ["--interesting", "check.sh", "-j", "1", "--max-checks", "1", start]
    loaded = subprocess.check_output([sys.executable, "-c", source, *words], text=True).split()
    assert "spirv_reducer.reduction.reporting" in loaded
    assert not {"cattrs", "numpy", "rich", "concurrent.futures"} & set(loaded)
    assert "importlib.metadata" not in loaded or "networkx" in loaded  # which imports it


def test_the_version_is_the_packages():
    assert version() == metadata.version("spirv-shrink")
