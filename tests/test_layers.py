import ast
from graphlib import TopologicalSorter
from pathlib import Path

import audiencekit

ROOT = Path(audiencekit.__file__).parent
LAYERS = [
    {"errors", "version"},
    {"record", "progress"},
    {"display", "stats", "tables"},
    {"render"},
    {"report"},
    {"reach", "readership", "regression"},
    {"charts", "demo"},
    {"cli"},
    {"__init__", "__main__"},
]
HEIGHT = {package: height for height, layer in enumerate(LAYERS) for package in layer}


def imports():
    """Each module, and the project's modules that it imports anywhere in its text."""
    files = {
        ".".join(path.relative_to(ROOT).with_suffix("").parts).removesuffix(".__init__"): path
        for path in ROOT.rglob("*.py")
    }
    found = {module: set() for module in files}
    for module, path in files.items():
        for node in ast.walk(ast.parse(path.read_text(encoding="utf-8"))):
            if isinstance(node, ast.ImportFrom) and node.module.startswith("audiencekit"):
                for name in (f"{node.module}.{alias.name}".removeprefix("audiencekit.") for alias in node.names):
                    found[module].add(name if name in files else name.rpartition(".")[0] or "__init__")
    return found


def test_a_package_imports_only_from_those_below_it():
    pairs = {(module.split(".")[0], other.split(".")[0]) for module, others in imports().items() for other in others}
    assert ("cli", "report") in pairs
    assert not {(upper, lower) for upper, lower in pairs if upper != lower and HEIGHT[upper] <= HEIGHT[lower]}


def test_no_modules_import_each_other_in_a_circle():
    graph = imports()
    assert set(TopologicalSorter(graph).static_order()) == set(graph)


def test_no_job_computes_anything_with_its_presentation():
    users = {module for module, others in imports().items() if any("present" in other.split(".") for other in others)}
    assert {module for module in users if "present" not in module.split(".")} == {"charts", "cli.reach", "cli.issues"}
