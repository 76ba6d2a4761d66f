"""sfpusim verify. The rules themselves are tested through the shared library."""

import json

import numpy as np
import pytest

ULP = {"mode": "ULP", "data_type": "FP32", "ulp_info": {"ulp": 1}}


@pytest.fixture
def arguments(tmp_path):
    def write(entry, reference, implementation, bounds=None, document=None):
        (tmp_path / "config.json").write_text(json.dumps(document or {"version": "0.1", "tensors": {"out": entry}}))
        words = ["verify", "--config", "config.json"]
        for role, values in {"reference": reference, "implementation": implementation, "bounds": bounds}.items():
            if values is not None:
                np.save(tmp_path / f"{role}.npy", values)
                words += [f"--{role}", f"{role}.npy"]
        return words

    return write


def test_a_failure_names_the_element_its_value_the_interval_and_the_rule(sfpusim, arguments):
    entry = {"mode": "ULP", "data_type": "FP16", "ulp_info": {"ulp": 2, "ulp_lower": 1}}
    words = arguments(entry, [[1.0, 2.0], [-1024.0, 4.0]], np.float16([[1, 2], [-1028, 4]]))
    text = sfpusim(*words, status=(1,)).stdout
    assert "element [1,0] is -1028, but the reference -1024 allows [-1026, -1023]" in text
    assert "ULP (ulp = 2, ulp_lower = 1)" in text
    report = sfpusim.json(*words)
    assert (report["passed"], report["bound_used"], report["failed_elements"]) == (False, 2, 1)
    assert report["failures"] == [{"index": 2, "value": -1028, "reference": -1024, "low": -1026, "high": -1023}]


@pytest.mark.parametrize("stored", [np.uint16([0x3FC1]).view("V2"), np.uint16([0x3FC1]), np.float32([1.5078125])])
def test_bfloat16_however_it_is_stored(sfpusim, arguments, stored):
    report = sfpusim.json(*arguments(ULP | {"data_type": "BF16"}, [1.50390625], stored), status=(0,))
    assert report["bound_used"] == 0.5


def test_desc_json(sfpusim, arguments):
    compliance = {"tensors": {"loose": ULP, "strict": {"mode": "EXACT", "data_type": "FP32", "shape": [1]}}}

    def words(outputs):
        document = {"ofm_name": outputs, "meta": {"compliance": compliance}}
        return arguments(None, [1.0], np.float32([1 + 2**-23]), document=document)

    assert sfpusim.json(*words(["loose"]))["passed"]
    assert "--tensor: loose, strict" in sfpusim.error(*words(["loose", "strict"]))
    assert not sfpusim.json(*words(["loose", "strict"]), "--tensor", "strict")["passed"]


def test_the_config_of_2023_and_a_bound_that_is_too_wide(sfpusim, arguments):
    def report(m, n):
        entry = {"mode": "REDUCE_PRODUCT", "reduce_product_info": {"m": m, "n": n}}
        return sfpusim.json(*arguments(entry, [1.0], np.float32([0])))

    assert not report(23, 178)["passed"]
    assert (report(7, 177)["passed"], report(7, 177)["warnings"]) == (False, [])
    assert report(7, 178)["passed"]
    assert "zero and the wrong sign" in report(7, 178)["warnings"][0]


def test_a_biased_dot_product_fails_as_a_whole(sfpusim, arguments):
    def report(data_set):
        entry = {"mode": "DOT_PRODUCT", "data_type": "FP32", "dot_product_info": {"s": data_set, "ksb": 4}}
        return sfpusim.json(*arguments(entry, np.ones(100), np.full(100, 1 + 2**-23, "f4"), np.ones(100)))

    assert report(0)["passed"]
    assert "the bias (the sum of the errors) is 200, above the 80 allowed" in report(3)["message"]


def test_integers_in_wider_files(sfpusim, arguments):
    entry = {"mode": "RESCALE_INEXACT", "data_type": "INT8", "rescale_inexact_info": {"unsigned_data": True}}
    assert sfpusim.json(*arguments(entry, np.int32([127, 3]), np.int8([-128, 3]), np.uint8([128, 3])))["passed"]


@pytest.mark.parametrize(
    ("entry", "reference", "implementation", "cause"),
    [
        (ULP | {"mode": "ulp"}, [1.0], np.float32([1]), "unknown mode 'ulp'"),
        (ULP | {"data_type": "FP64"}, [1.0], np.float32([1]), "unknown data_type 'FP64'"),
        (ULP | {"ulp_info": {}}, [1.0], np.float32([1]), "'ulp_info' lacks 'ulp'"),
        (ULP | {"ulp_info": {"ulp": -1}}, [1.0], np.float32([1]), "must be 0 or more"),
        (ULP | {"shape": [2]}, [1.0], np.float32([1]), "gives shape 2"),
        (ULP | {"mode": "ABS_ERROR"}, [1.0], np.float32([1]), "--bounds"),
        (ULP, [1.0], np.float32([[1]]), "the implementation has shape 1,1"),
        (ULP, np.float32([1]), np.float32([1]), "the reference is float32"),
        (ULP, [1.0], np.float16([1]), "the implementation is float16"),
        (ULP, np.zeros(0), np.zeros(0, "f4"), "no elements"),
        (ULP | {"data_type": "BF16"}, [1.0], np.float32([1.001]), "not a BF16 value"),
        ({"mode": "EXACT", "data_type": "INT8"}, np.int32([300]), np.int32([300]), "out of range for INT8"),
    ],
)
def test_bad_input_is_never_a_verdict(sfpusim, arguments, entry, reference, implementation, cause):
    done = sfpusim(*arguments(entry, reference, implementation), status=(2,))
    assert (cause in done.stderr, done.stdout) == (True, "")
