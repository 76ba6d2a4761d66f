"""The source keeps to its layers, and our headers stay light."""

import re

import pytest

MAY_USE = {
    "arch": set(),
    "sim": {"arch"},
    "io": {"sim"},
    "kernels": {"sim"},
    "verify": {"kernels", "io"},
    "report": {"verify"},
    "api": {"report"},
    "bench": {"report"},
    "cli": {"report"},
    "python": {"cli"},
}


def reachable(folder):
    return {folder}.union(*map(reachable, MAY_USE[folder]))


def wrong_way_includes(folder, text):
    used = re.findall(r'^\s*#\s*(?:include|define HWY_TARGET_INCLUDE)\s*["<]([^">]+)[">]', text, re.MULTILINE)
    ours = [path for path in used if path.split("/")[0] in {*MAY_USE, "tests", ".."}]
    return [path for path in ours if path.split("/")[0] not in reachable(folder)]


def test_an_include_that_points_up_is_found():
    text = '#include "arch/chip.hpp"\n#include <verify/run.hpp>\n#include "../io/npy.hpp"\n#include <vector>\n'
    assert wrong_way_includes("sim", text) == ["verify/run.hpp", "../io/npy.hpp"]
    assert wrong_way_includes("kernels", '#include "io/npy.hpp"') == ["io/npy.hpp"]


@pytest.mark.parametrize("folder", MAY_USE)
def test_includes_point_down(root, folder):
    sources = list((root / folder).rglob("*.[ch]pp"))
    assert sources
    found = {str(path): wrong for path in sources if (wrong := wrong_way_includes(folder, path.read_text()))}
    assert found == {}


def test_headers_include_nothing_heavy(root):
    heavy = re.compile(r"#include <(boost/|nlohmann/json\.hpp|CLI/|regex>|iostream>)")
    headers = [path for folder in MAY_USE for path in (root / folder).rglob("*.hpp")]
    assert [str(path) for path in headers if heavy.search(path.read_text())] == []
