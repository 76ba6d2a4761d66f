#include "verify/metrics.hpp"

#include <boost/multiprecision/cpp_bin_float.hpp>
#include <cmath>
#include <random>
#include <tuple>
#include <vector>

#include "tests/support/catch.hpp"

namespace sfpusim {
namespace {

using Values = std::vector<double>;

Array row(const Values& values) { return {{values.size()}, Doubles(values.begin(), values.end())}; }

Metrics of(const Values& golden, const Values& values, DType dtype = DType::bfloat16) {
  return measure(row(golden), row(values), dtype);
}

/// Pearson's formula as the textbook has it, at 50 digits.
double exact_pcc(const Values& a, const Values& b) {
  using Wide = boost::multiprecision::cpp_bin_float_50;
  Wide sa, sb, saa, sbb, sab;
  for (size_t i = 0; i < a.size(); ++i) {
    const Wide x = a[i];
    const Wide y = b[i];
    sa += x, sb += y, saa += x * x, sbb += y * y, sab += x * y;
  }
  const Wide n = a.size();
  return static_cast<double>((n * sab - sa * sb) / sqrt((n * saa - sa * sa) * (n * sbb - sb * sb)));
}

}  // namespace

TEST_CASE("PCC stays accurate when the mean dwarfs the spread") {
  std::mt19937 random(1);
  std::normal_distribution<double> noise;
  for (const double mean : {0.0, 1e3, 1e7}) {
    Values golden(5000);
    Values values(golden.size());
    for (size_t i = 0; i < golden.size(); ++i) {
      golden[i] = mean + noise(random);
      values[i] = golden[i] + noise(random);
    }
    CHECK(of(golden, values).pcc == Approx(exact_pcc(golden, values)).epsilon(1e-9));
  }
}

TEST_CASE("PCC stays accurate over billions of elements") {
  // Repeating a sample leaves its correlation as it was.
  const Values golden{1e6 + 1, 1e6 + 2, 1e6 + 4, 1e6 + 7};
  const Values values{1e6 + 2, 1e6 + 1, 1e6 + 5, 1e6 + 6};
  MetricsAccumulator sums(DType::float32);
  for (size_t i = 0; i < golden.size(); ++i) sums.add({&golden[i], 1}, {&values[i], 1});
  for (int doubling = 0; doubling < 32; ++doubling) sums.merge(MetricsAccumulator(sums));
  CHECK(sums.finish().elements == size_t{4} << 32);
  CHECK(sums.finish().pcc == Approx(exact_pcc(golden, values)).epsilon(1e-10));
}

TEST_CASE("PCC has the special cases of tt-metal's sweeps of December 2023") {
  CHECK(of({NAN, NAN}, {NAN, NAN}).pcc == 1);
  CHECK(of({NAN, NAN}, {INFINITY, INFINITY}).pcc == 0);
  CHECK(of({0, 0}, {INFINITY, 0}).pcc == 0);
  CHECK(of({1, NAN, 3}, {1, -INFINITY, 3}).pcc == 1);
  CHECK(of({2}, {2}).pcc == 1);
  CHECK(of({2}, {2.5}).pcc == 0);
  CHECK(of({2, 2}, {3, 3}).pcc == 0);
  CHECK(of({1, 2}, {3, 3}).pcc == 0);
  CHECK(of({1, 2, 3}, {6, 4, 2}).pcc == Approx(-1));
  CHECK(of({1, 2, 1e60}, {1, 2, INFINITY}).pcc == 1);
}

TEST_CASE("ATOL and RTOL are taken before zeroing, and RTOL divides by the device's value") {
  CHECK(of({1, 10}, {2, 8}).max_atol == 2);
  CHECK(of({1, 10}, {2, 8}).max_rtol == 0.5);
  CHECK(std::isinf(of({1, 10}, {0, 8}).max_rtol));
  CHECK(std::isnan(of({NAN, 10}, {1, 8}).max_atol));
}

TEST_CASE("Non-finite mismatches are counted in the result's own range") {
  CHECK(of({NAN, INFINITY, INFINITY, 1, NAN}, {INFINITY, -INFINITY, INFINITY, NAN, NAN}).nonfinite_mismatches == 3);
  CHECK(of({3.4e38}, {INFINITY}).nonfinite_mismatches == 0);
  CHECK(of({3.4e38}, {INFINITY}, DType::float32).nonfinite_mismatches == 1);
}

TEST_CASE("The largest ULP error is that of the worst element, whatever the thread count") {
  CHECK(ulp_error(1, 1 + 0x1p-7, DType::bfloat16) == 1);
  CHECK(ulp_error(2 - 0x1p-20, 2 - 0x1p-7, DType::bfloat16) == Approx(0.5).epsilon(1e-3));
  CHECK(ulp_error(1e-40, 0, DType::float32) == 0);

  std::mt19937 random(2);
  std::uniform_real_distribution<double> unit(-1, 1);
  Values golden(140'000);
  Values values(golden.size());
  size_t worst = 0;
  for (size_t i = 0; i < golden.size(); ++i) {
    golden[i] = std::exp2(100 * unit(random));
    values[i] = golden[i] * (1 + unit(random) / 50);
    const auto error = [&](size_t at) { return ulp_error(golden[at], values[at], DType::bfloat16); };
    if (error(i) > error(worst)) worst = i;
  }
  const Metrics one = measure(row(golden), row(values), DType::bfloat16, {.count = 1});
  const Metrics many = measure(row(golden), row(values), DType::bfloat16, {.count = 3});
  CHECK(one.max_ulp_index == worst);
  CHECK(many.max_ulp_index == worst);
  CHECK(many.pcc == one.pcc);
}

TEST_CASE("the worst errors are those of a plain search, wherever they lie among ordinary values", "[metrics]") {
  std::mt19937 random(9);
  std::uniform_real_distribution<double> draw(-4, 4);
  for (int trial = 0; trial < 60; ++trial) {
    const DType dtype = std::array{DType::bfloat16, DType::float32, DType::int32}[trial % 3];
    const double scale = is_integer(dtype) ? 1000 : 1;
    std::vector<double> golden(8 * 1024);
    std::vector<double> values;
    for (double& each : golden) {
      each = draw(random) * scale + 0.25;
      values.push_back(is_integer(dtype) ? std::floor(each) + 1 : round_to(each, dtype));
    }
    const size_t odd = random() % golden.size();
    values[odd] = std::array{values[odd] + spacing(values[odd], dtype), 0.0, values[odd]}[trial / 3 % 3];
    Metrics expected;
    for (size_t i = 0; i < golden.size(); ++i) {
      const double error = std::abs(golden[i] - values[i]);
      expected.max_atol = std::max(expected.max_atol, error);
      expected.max_rtol = std::max(expected.max_rtol, error / std::abs(values[i]));
      expected.max_ulp = std::max(expected.max_ulp, error / spacing(golden[i], dtype));
      expected.mean_relative_error += std::min(1.0, error / std::abs(golden[i])) / static_cast<double>(golden.size());
    }
    MetricsAccumulator sums(dtype);
    sums.add(golden, values);
    const Metrics found = sums.finish();
    CAPTURE(trial);
    CHECK(std::tie(found.max_atol, found.max_rtol, found.max_ulp) ==
          std::tie(expected.max_atol, expected.max_rtol, expected.max_ulp));
    CHECK(std::abs(found.mean_relative_error / expected.mean_relative_error - 1) < 1e-12);
  }
}

}  // namespace sfpusim
