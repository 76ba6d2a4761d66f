// The expected values were printed by PyTorch 2.13 on an x86 CPU.

#include "io/generate.hpp"

#include <numeric>
#include <vector>

#include "base/error.hpp"
#include "tests/support/catch.hpp"

namespace sfpusim {
namespace {

using Bits = std::vector<uint32_t>;

Bits bits(const Array& array) { return {array.words().begin(), array.words().end()}; }

Array values(std::string_view spec, const std::optional<Shape>& shape = {}, std::optional<DType> dtype = {}) {
  return InputGenerator(0).generate(spec, shape, {32, 32}, dtype);
}

std::string refusal(std::string_view spec, const std::optional<Shape>& shape = {}) {
  try {
    values(spec, shape);
  } catch (const Error& error) {
    return error.what();
  }
  return "accepted";
}

TEST_CASE("the seed of the logit report gives its tensor") {
  CHECK(bits(InputGenerator(7340822).generate("uniform:0:0.99", Shape{4}, {})) ==
        Bits{0x3ea431b9, 0x3f776128, 0x3ecde403, 0x3f0ac34b});
}

TEST_CASE("tensors drawn in turn continue PyTorch's stream") {
  InputGenerator generator(5);
  const auto draw = [&](std::string_view spec, size_t count) { return generator.generate(spec, Shape{count}, {}); };
  CHECK(bits(draw("uniform:-100:100", 4)) == Bits{0x428419cb, 0xc2958e3e, 0x42a2fce5, 0x427ff10f});
  CHECK(bits(draw("normal:1:2", 3)) == Bits{0xbdedf650, 0x40157170, 0x3f1aec69});
  CHECK(bits(draw("normal:0:1", 2)) == Bits{0x3ff8ad21, 0xbfb36af9});

  const Bits blocks = bits(draw("normal:0.5:3", 37));
  CHECK(Bits{blocks[0], blocks[8], blocks[20], blocks[21], blocks[36]} ==
        Bits{0x410d6ef5, 0xbf4fec06, 0x40c89d1f, 0x3f8009e0, 0xbf858ff8});

  CHECK(bits(draw("randint:-5:24", 4)) == Bits{8, 7, 0xfffffffd, 1});
  CHECK(draw("randint:0:1099511627776", 2)[1] == 535323844033);

  const Bits many = bits(draw("normal:0:1", 100'000));
  CHECK(std::accumulate(many.begin(), many.end(), uint64_t{0}) == 212845616886437);
}

TEST_CASE("a long uniform tensor is its short pieces in a row") {
  for (const char* spec : {"uniform:0.01:1", "uniform:-3.7:0.001", "uniform:1e-9:7", "uniform:0:1e30"}) {
    InputGenerator pieces(5);
    Bits joined;
    while (joined.size() < 3000) {
      for (const uint32_t word : bits(pieces.generate(spec, Shape{30}, {}))) joined.push_back(word);
    }
    CHECK(bits(InputGenerator(5).generate(spec, Shape{3000}, {})) == joined);
  }
}

TEST_CASE("uniform never gives its upper end") {
  CHECK(bits(values("uniform:1:1.0000001", Shape{100})) == Bits(100, 0x3f800000));
}

TEST_CASE("linspace") {
  CHECK(bits(values("linspace:-3.3:7.1", Shape{2, 3})) ==
        Bits{0xc0533333, 0xbf9c28f6, 0x3f5c28f4, 0x403c28f6, 0x40a0a3d7, 0x40e33333});
  CHECK(values("linspace:-pi:pi").shape() == Shape{32, 32});
  CHECK(values("linspace:2:3", Shape{})[0] == 2);
}

TEST_CASE("a list of values") {
  CHECK(bits(values("values:1, -0,nan,-inf,0x7fa00001")) ==
        Bits{0x3f800000, 0x80000000, 0x7fc00000, 0xff800000, 0x7fa00001});
  CHECK(bits(values("values:[0x3f80 2]", Shape{2, 2})) == Bits{0x3f800000, 0x40000000, 0x3f800000, 0x40000000});
  CHECK(values("values:2147483647")[0] == 2147483647);
  CHECK(values("values:0x80000000", {}, DType::int32)[0] == -2147483648.0);
  CHECK(values("values:7", Shape{}).shape().empty());
}

TEST_CASE("a wrong description is refused with its cause") {
  CHECK(refusal("uniform:1") == "input 'uniform:1': the form is uniform:LO:HI");
  CHECK(refusal("uniform:a:1") == "input 'uniform:a:1': 'a' is not a number");
  CHECK(refusal("uniform:2:1") == "input 'uniform:2:1': LO is above HI");
  CHECK(refusal("uniform:0:inf") == "input 'uniform:0:inf': both numbers must be finite in float32");
  CHECK(refusal("uniform:-3e38:3e38") == "input 'uniform:-3e38:3e38': HI - LO overflows float32");
  CHECK(refusal("normal:0:-1") == "input 'normal:0:-1': STD is negative");
  CHECK(refusal("randint:3:3") == "input 'randint:3:3': LO must be below HI, which is left out");
  CHECK(refusal("values:") == "input 'values:': the list is empty");
  CHECK(refusal("values:1,,2") == "input 'values:1,,2': value 2 is missing");
  CHECK(refusal("values:1,2,3", Shape{2, 2}) ==
        "input 'values:1,2,3': 3 values do not fill shape 2,2, which has 4 elements");
}

}  // namespace
}  // namespace sfpusim
