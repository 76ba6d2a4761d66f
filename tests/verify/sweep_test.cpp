#include "verify/sweep/sweep.hpp"

#include <cmath>
#include <filesystem>
#include <random>

#include "base/files.hpp"
#include "tests/support/catch.hpp"
#include "verify/metrics.hpp"
#include "verify/sweep/score.hpp"

using namespace sfpusim;

TEST_CASE("a sum of errors keeps what a double would lose") {
  ExactSum large_first;
  ExactSum small_first;
  large_first.add(0x1p60);
  for (int i = 0; i < 1024; ++i) {
    large_first.add(0.75);
    small_first.add(0.75);
  }
  small_first.add(0x1p60);
  CHECK(large_first.value() == 0x1p60 + 768);
  CHECK(large_first.limbs == small_first.limbs);

  for (const double term : {0.3, 1e10 / 3, 0x1.fffffp278}) {
    ExactSum one;
    one.add(term);
    CHECK(one.value() == term);
  }
}

TEST_CASE("a sweep's ULP error is that of a run") {
  std::mt19937 random(7);
  for (const DType dtype : {DType::bfloat16, DType::float32, DType::bfloat8_b, DType::int32}) {
    for (const size_t count : {size_t{1}, size_t{13}, chunk_size}) {
      ChunkValues goldens;
      ChunkValues results;
      for (size_t i = 0; i < count; ++i) {
        const int exponent = is_integer(dtype) ? -8 : static_cast<int>(random() % 200) - 120;
        goldens.values[i] = std::ldexp(static_cast<int32_t>(random()), exponent);
        const double steps = static_cast<double>(random() % 5) - 2;
        results.values[i] = round_to(goldens.values[i] + steps * spacing(goldens.values[i], dtype), dtype);
      }
      ChunkScores scores;
      UlpHistogram histogram{};
      CHECK(score(goldens, results, count, dtype, scores, histogram).scored() == count);
      for (size_t i = 0; i < count; ++i)
        REQUIRE(scores.ulps[i] == ulp_error(goldens.values[i], results.values[i], dtype));
    }
  }
}

TEST_CASE("a job runs without the files that it was made from") {
  namespace fs = std::filesystem;
  const fs::path folder = fs::temp_directory_path() / ("sfpusim-job-" + std::to_string(std::random_device()()));
  fs::create_directory(folder);
  write_file(folder / "double.s", {".rept 32\nSFPLOAD L0, 0, 0, 0\nSFPDIVP2 L0, L0, 1, 1\nSFPSTORE 0, L0, 0, 0\n"
                                   "TTINCRWC 0, 2, 0, 0\n.endr\n"});
  write_file(folder / "mine.op",
             {"op twice(x)\n  means 2 * x\n  launch\n    d0 = x\n    sfpu d0, \"double.s\"\nreturn log(twice(x))\n"});
  const Case c{.op = {folder / "mine.op"}};
  const std::vector<SweepRange> ranges{{0.001, HUGE_VAL}};
  const std::string whole = part_text(sweep(c, ranges));
  const std::string job = sweep_job(c, ranges);
  fs::remove_all(folder);

  CHECK(part_text(merge_parts(
            {{"a", part_text(run_sweep_job(job, {1, 2}))}, {"b", part_text(run_sweep_job(job, {0, 2}))}})) == whole);
  CHECK_THROWS(run_sweep_job(whole));
}

TEST_CASE("a sweep reports its progress and can be stopped") {
  std::vector<double> shares;
  const Case c{.op = {"log"}, .dtype = DType::float32};
  const Threads host{1, [&] { return shares.size() == 3; }, [&](double share) { shares.push_back(share); }};
  CHECK_THROWS_WITH(sweep(c, {}, {}, host), "interrupted");
  CHECK(shares == std::vector{0.0, 1 / 65536.0, 2 / 65536.0});
}
