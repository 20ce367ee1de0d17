"""What import-linter's contracts cannot say about the shape of the code."""

import graphlib
import re
import tomllib

import grimp

from kit import ROOT
from munshi import Memory

SOURCE = "core/src/munshi"
LINTER = tomllib.loads((ROOT / "pyproject.toml").read_text())["tool"]["importlinter"]


def test_no_module_is_in_an_import_cycle_even_for_its_types():
    graph = grimp.build_graph("munshi", cache_dir=None)
    imports = {module: graph.find_modules_directly_imported_by(module) for module in graph.modules}
    assert len(list(graphlib.TopologicalSorter(imports).static_order())) == len(imports)


def test_the_linter_sees_every_package_and_none_imports_another():
    sources = (*ROOT.glob("plugins/*/src/munshi_*"), *ROOT.glob("adapters/*/*/src/munshi_*"))
    assert sorted(LINTER["root_packages"]) == sorted(["munshi", *(path.name for path in sources)])
    graph = grimp.build_graph(*LINTER["root_packages"], cache_dir=None)
    for module in graph.modules:
        imported = {name.split(".")[0] for name in graph.find_modules_directly_imported_by(module)}
        assert imported <= {"munshi", module.split(".")[0]}, module


def test_memory_is_one_flat_class():
    assert Memory.__bases__ == (object,)


def test_every_path_on_the_architecture_page_exists():
    page = (ROOT / "docs/architecture.md").read_text()
    paths = {path for path in re.findall(r"`([\w./-]+/[\w./-]*)`", page) if path.islower()}
    missing = [x for x in paths if not any((top / x).exists() for top in (ROOT, ROOT / SOURCE))]
    assert (len(paths) > 40, missing) == (True, [])
