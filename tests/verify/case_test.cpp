#include <cmath>
#include <nlohmann/json.hpp>

#include "tests/support/catch.hpp"
#include "verify/json.hpp"

namespace sfpusim {
namespace {

Case read(const std::string& text, const std::string& folder = {}) {
  return case_from_json(parse_json(text, "case.json"), folder);
}

}  // namespace

TEST_CASE("A case with every key round-trips as JSON") {
  const std::string text =
      R"json({"version": 1, "op": "k.h", "arch": "blackhole", "release": "2025-06", "dtype": "float32",
    "output_dtype": "bfloat8_b", "fp32_dest": false, "fidelity": "hifi2", "approx": true, "raw": true,
    "params": {"a": "inf", "eps": 0.1},
    "inputs": [{"spec": "uniform:0:1", "shape": [], "dtype": "int32"},
               {"spec": "y", "data": {"element": "float32", "shape": [2], "bits": "7f80000180000000"}}],
    "shape": [3, 0], "seed": 18446744073709551615, "cores": 7, "golden": "g",
    "golden_data": {"element": "float64", "shape": [], "bits": "3ff0000000000001"},
    "checks": {"pcc": 0.5, "max_ulp": 2.0, "tosa": true}, "after": "exp", "rounded": ["log"], "init": "i()", "call": "c()",
    "include_dirs": ["inc"], "defines": ["N=1"], "op_text": "return x", "files": {"k.s": "SFPNOP"}})json";
  const Case c = read(text);
  CHECK(c.settings.release.yyyymm == 202506);
  CHECK(std::isinf(c.settings.params.at("a")));
  CHECK(c.inputs.at(1).data.value_or(Array()).words()[0] == 0x7f800001);
  CHECK(case_to_json(c) == parse_json(text, ""));
}

TEST_CASE("Paths in a case are relative to its folder, and other names are left alone") {
  const std::string text = R"({"op": "../k.s", "inputs": ["x.npy", "uniform:0:1"], "golden": "x + 1", "after": "exp"})";
  const Case c = read(text, "a/b");
  CHECK(c.op.name == "a/b/../k.s");
  CHECK(c.inputs[0].spec == "a/b/x.npy");
  const Json moved = case_to_json(c, "a");
  CHECK(moved["op"] == "k.s");
  CHECK(moved["inputs"][0]["spec"] == "b/x.npy");
  CHECK(moved["inputs"][1]["spec"] == "uniform:0:1");
  CHECK(moved["golden"] == "x + 1");
  CHECK(moved["after"] == "exp");
}

TEST_CASE("A bad case names its fault") {
  CHECK_THROWS_WITH(read("{\n  \"op\": log}"), mentions("case.json:2:9"));
  CHECK_THROWS_WITH(read(R"({"op": "log", "dytpe": "bf16"})"), mentions("did you mean 'dtype'"));
  CHECK_THROWS_WITH(read(R"({"op": "log", "shape": [-1]})"), mentions("in 'shape'"));
  CHECK_THROWS_WITH(read(R"({"op": "log", "version": 2, "new": 1})"), mentions("format version 2"));
  CHECK_THROWS_WITH(read("{}"), mentions("no 'op'"));
  CHECK_THROWS_WITH(read(std::string(100'000, '[')), mentions("nested"));
}

}  // namespace sfpusim
