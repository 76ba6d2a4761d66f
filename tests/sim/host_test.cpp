// Shapes, expressions, text and threads: the parts of sim/ that are about the host.
#include "base/threads.hpp"

#include <atomic>
#include <cmath>
#include <random>

#include "arch/format.hpp"
#include "arch/literal.hpp"
#include "base/error.hpp"
#include "base/expression.hpp"
#include "base/files.hpp"
#include "sim/tensor/array.hpp"
#include "tests/support/catch.hpp"

namespace sfpusim {
namespace {

double value(const std::string& text) { return evaluate_scalar(parse_expression(text, {"e"}), {}); }

std::string random_expression(std::mt19937& random, int depth) {
  constexpr const char* operators[] = {"+", "-", "*", "<", "==", "&&", "||"};
  if (depth == 0) return std::to_string(random() % 9);
  const std::string left = random_expression(random, depth - 1);
  switch (random() % 4) {
    case 0: return "-" + left;
    case 1: return "(" + left + ")";
    default: break;
  }
  const std::string op = operators[random() % std::size(operators)];
  const std::string right = random_expression(random, depth - 1);
  return op == "<" || op == "==" ? "((" + left + ")" + op + "(" + right + "))" : left + op + right;
}

}  // namespace

TEST_CASE("Expressions have Python's precedence") {
  CHECK(value("1 + 2 * 3 ** 2") == 19);
  CHECK(value("-2 ** 2") == -4);
  CHECK(value("2 ** -1") == 0.5);
  CHECK(value("2 ** 3 ** 2") == 512);
  CHECK(value("10 - 3 - 2") == 5);
  CHECK(value("6 & 3 == 2") == 1);
  CHECK(value("1 << 2 + 1") == 8);
  CHECK(value("-7 % 3") == 2);
  CHECK(value("0x1.8p1 + 0xe + .5e1") == 22);
  CHECK(value("0 && undefined") == 0);
}

TEST_CASE("Expressions give encodings") {
  CHECK(value("f32(1.5)") == 0x3fc00000);
  CHECK(value("bf16(0.1)") == 0x3dcc);
  CHECK(value("fp16(-2)") == 0xc000);
  CHECK(value("lo16(-1)") == 0xffff);
  CHECK(value("mul32(0x9e3779b9, 0xffffffff)") == 0x61c88647);
}

TEST_CASE("A printed expression has the same value") {
  std::mt19937 random(3);
  for (int i = 0; i < 300; ++i) {
    const std::string text = random_expression(random, 5);
    CHECK(value(to_string(parse_expression(text, {}))) == value(text));
  }
}

TEST_CASE("A bad expression names its place") {
  CHECK_THROWS_WITH(value("1 + * 2"), mentions("e:1:5"));
  CHECK_THROWS_WITH(value("min(1,\n  2 3)"), mentions("e:2:5"));
  CHECK_THROWS_WITH(value("1.5 & 1"), mentions("whole numbers"));
  CHECK_THROWS_WITH(value("1.2.3"), mentions("expected a number"));
  CHECK_THROWS_WITH(value(std::string(100'000, '(')), mentions("nested"));
  CHECK_THROWS_WITH(value(std::string(100'000, '-') + "1"), mentions("nested"));
}

TEST_CASE("Rounding to a dtype agrees with the host's own conversions") {
  std::mt19937_64 random(4);
  for (int i = 0; i < 5000; ++i) {
    const double wide = std::ldexp(static_cast<double>(random() >> 38), static_cast<int>(random() % 290) - 180);
    const auto narrow = static_cast<float>(round_to(wide, DType::float32));
    if (wide < 3e38) REQUIRE(narrow == static_cast<float>(wide));
    REQUIRE(round_to(narrow, DType::bfloat16) == float_of(round_to_bf16(bits_of(narrow))));
  }
  CHECK(spacing(1, DType::bfloat16) == 0x1p-7);
  CHECK(spacing(0, DType::float32) == 0x1p-149);
}

TEST_CASE("Shapes are read as people write them, and broadcast as NumPy's do") {
  for (const char* text : {"2,3", "2x3", "[2, 3]", "(2, 3,)", "2 3"}) CHECK(parse_shape(text) == Shape{2, 3});
  CHECK_THROWS_WITH(parse_shape("2,-3"), mentions("whole numbers"));
  CHECK_THROWS_WITH(parse_shape("0,99999999999,99999999999"), mentions("limit"));
  CHECK(broadcast_shapes({3, 1}, {2, 1, 4}) == Shape{2, 3, 4});
  CHECK_THROWS_WITH(broadcast_shapes({3}, {4}), mentions("do not broadcast"));
  const Array column = Array({2, 1}, Doubles{1, 2}).broadcast_to({2, 2, 2});
  CHECK(Doubles(column.doubles().begin(), column.doubles().end()) == Doubles{1, 1, 2, 2, 1, 1, 2, 2});
}

TEST_CASE("Text reads the same however it was saved") {
  using namespace std::string_literals;
  CHECK(plain_text("\xef\xbb\xbfx\r\ny\r") == "x\ny\n");
  CHECK(plain_text("\xff\xfex\0\r\0\n\0"s) == "x\n");
  CHECK(plain_text("\0x\0y"s) == "xy");
  CHECK(plain_text("caf\xe9\xa0!") == "caf\u00e9 !");
  CHECK(plain_text("\u22121") == "-1");
}

TEST_CASE("Threads do each piece once, and pass on a failure or a request to stop") {
  std::atomic<size_t> sum = 0;
  parallel_blocks(1001, 10, {.count = 3}, [&](size_t first, size_t count) { sum += first + count; });
  CHECK(sum == 10 * (100 * 101 / 2) + 1001);
  const auto fails = [](size_t piece) {
    if (piece == 7) fail(ErrorKind::input, "piece 7");
  };
  CHECK_THROWS_WITH(parallel_for(100, {.count = 3}, fails), "piece 7");
  CHECK_THROWS_WITH(parallel_for(5, {1, [] { return true; }}, fails), "interrupted");
}

}  // namespace sfpusim
