"""These tests import the package from the build folder, or with SFPUSIM_INSTALLED=1 from the environment."""

import os
import sys
from pathlib import Path

import pytest

HERE = Path(__file__).resolve().parent
PACKAGE = Path(os.environ.get("SFPUSIM_BUILD", HERE.parent.parent / "build")).resolve() / "python"

if os.environ.get("SFPUSIM_NO_PYTHON"):
    collect_ignore_glob = ["*"]
elif not os.environ.get("SFPUSIM_INSTALLED"):
    sys.path.insert(0, str(PACKAGE))
    os.environ["PYTHONPATH"] = os.pathsep.join(filter(None, [str(PACKAGE), os.environ.get("PYTHONPATH")]))


@pytest.fixture
def torch():
    return pytest.importorskip(
        "torch", reason="PyTorch is not installed; `make test-packages` runs these tests with it"
    )


@pytest.fixture
def logit_case():
    """tt-metal issue 4405. The card gave PCC -0.712139467."""
    return {"release": "2023-12", "eps": 0.64453125, "shape": (9, 5, 160, 96), "seed": 7340822}
