"""The source keeps to the layers of docs/architecture.md, defines no name twice, and keeps its headers light."""

import re
import subprocess
from collections import Counter
from pathlib import Path, PurePosixPath

import pytest

ROOT = Path(__file__).resolve().parent.parent


def read_layers():
    """Each row of the page's table of folders, with the rows that it may use."""
    table = (ROOT / "docs/architecture.md").read_text().split("## Folders")[1].split("\n## ")[0]
    rows = [line.split("|") for line in table.splitlines() if line.startswith("| `")]
    return {name: set(re.findall("`(.*?)`", row[3])) for row in rows for name in re.findall("`(.*?)`", row[1])}


MAY_USE = read_layers()
TOP = {row.split("/")[0] for row in MAY_USE}
SOURCES = [path.relative_to(ROOT) for top in sorted(TOP) for path in sorted((ROOT / top).rglob("*.[ch]pp"))]


def row_of(path):
    """`a/*` is the files of a folder alone, and `a/` also those below it."""
    folders = list(PurePosixPath(path).parents)
    return next((row for row in [f"{folders[0]}/*", *(f"{above}/" for above in folders)] if row in MAY_USE), None)


def reachable(row):
    return {row}.union(*map(reachable, MAY_USE[row]))


def wrong_way_includes(row, text):
    used = re.findall(r'^\s*#\s*(?:include|define HWY_TARGET_INCLUDE)\s*["<]([^">]+)[">]', text, re.MULTILINE)
    ours = [path for path in used if path.split("/")[0] in {*TOP, "tests", ".."}]
    return [path for path in ours if row_of(path) not in reachable(row)]


def test_an_include_that_points_up_or_sideways_is_found():
    text = '#include "arch/chip.hpp"\n#include <verify/run.hpp>\n#include "../io/npy.hpp"\n#include <vector>\n'
    assert wrong_way_includes("sim/launch/", text) == ["verify/run.hpp", "../io/npy.hpp"]
    assert wrong_way_includes("sim/tensix/fpu/", '#include "sim/tensix/pack/a.hpp"') == ["sim/tensix/pack/a.hpp"]
    assert wrong_way_includes("sim/*", '#include "sim/riscv/a.hpp"') == ["sim/riscv/a.hpp"]


def test_every_source_has_a_row():
    assert [str(path) for path in SOURCES if row_of(path) is None] == []


@pytest.mark.parametrize("row", MAY_USE)
def test_includes_point_down(row):
    sources = [path for path in SOURCES if row_of(path) == row]
    assert sources
    found = {str(path): wrong for path in sources if (wrong := wrong_way_includes(row, (ROOT / path).read_text()))}
    assert found == {}


def test_headers_include_nothing_heavy():
    heavy = re.compile(r"#include <(boost/|nlohmann/json\.hpp|CLI/|regex>|iostream>)")
    assert [str(path) for path in SOURCES if path.suffix == ".hpp" and heavy.search((ROOT / path).read_text())] == []


# The linker says nothing when two files define a type or an inline constant differently. So all headers are compiled
# as one unit, and a .cpp file may reuse another file's name for a type only in an unnamed namespace.


def errors_when_together(headers, build, text=""):
    cache = (build / "CMakeCache.txt").read_text()
    compiler = re.search(r"^CMAKE_CXX_COMPILER:\w+=(.*)$", cache, re.MULTILINE)[1]
    unit = "".join(f'#include "{header}"\n' for header in headers) + text
    command = [compiler, "-std=c++20", "-fsyntax-only", "-DFMT_DEPRECATED_HEAVY_CORE", f"-I{ROOT}", "-xc++", "-"]
    return re.findall(r".*error: .*", subprocess.run(command, input=unit, capture_output=True, text=True).stderr)


@pytest.mark.unsanitized
def test_no_two_headers_define_one_name(build):
    # Those of the Python module need nanobind, and are compiled together in its own build.
    headers = [path for path in SOURCES if path.suffix == ".hpp" and path.parts[0] != "python"]
    planted = "namespace sfpusim { inline constexpr size_t bfp_block_size = 1; struct DType {}; }"
    errors = errors_when_together([path for path in headers if not path.stem.endswith("-inl")], build, planted)
    assert len(errors) == 2, errors
    assert "bfp_block_size" in errors[0] and "DType" in errors[1]


def exposed_types(text):
    named = re.sub(r"(?ms)^namespace \{$.*?^\}  // namespace$", "", text)
    return re.findall(r"(?m)^(?:struct|class|union|enum(?: class)?) (\w+)(?: final)?(?: :.*)? \{", named)


def test_no_source_defines_a_type_that_another_file_does():
    assert exposed_types("namespace {\nstruct A {};\n}  // namespace\nstruct B {\n};\nstruct C::D {\n") == ["B"]
    defined = [(name, path) for path in SOURCES for name in exposed_types((ROOT / path).read_text())]
    counts = Counter(name for name, _ in defined)
    assert [(name, str(path)) for name, path in defined if path.suffix == ".cpp" and counts[name] > 1] == []
