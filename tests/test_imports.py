"""import-linter checks the layers. This checks single modules, also inside one layer."""

from graphlib import TopologicalSorter

import grimp

PACKAGES = ("spirv_reducer", "spirv_execution", "spirv_fuzzer", "spirv_transformations", "spirv_ir")


def test_no_modules_import_each_other_in_a_circle():
    graph = grimp.build_graph(*PACKAGES, cache_dir=None)
    imports = {module: graph.find_modules_directly_imported_by(module) for module in graph.modules}
    assert len(list(TopologicalSorter(imports).static_order())) == len(imports)
