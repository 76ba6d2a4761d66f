#include "io/torch_random.hpp"

#include <algorithm>
#include <array>
#include <boost/random/mersenne_twister.hpp>
#include <cmath>
#include <initializer_list>
#include <numbers>
#include <utility>

#include "arch/format.hpp"

namespace sfpusim {
namespace {

/// PyTorch turns uniform draws into normal ones this many at a time.
constexpr size_t normal_block = 16;

constexpr size_t step = 64;

/// Whether low + width * k / 2^24 needs no rounding as a double, for any k below 2^24.
bool doubles_are_exact(float low, float width) {
  if (!std::isnormal(width) || (low != 0 && !std::isnormal(low))) return false;
  const int last_place = std::min(std::ilogb(width) - 47, low == 0 ? 0 : std::ilogb(low) - 23);
  return std::abs(double{low}) + std::abs(width) < std::ldexp(1.0, last_place + 53);
}

float polynomial(float x, std::initializer_list<float> highest_first) {
  float sum = 0;
  for (const float coefficient : highest_first) sum = std::fma(sum, x, coefficient);
  return sum;
}

// PyTorch's vector code takes log, sine and cosine from the single-precision polynomials of Cephes. The order of the
// operations below, and which are fused, decide the last bit.

float cephes_log(float value) {
  int exponent = 0;
  float x = std::frexp(value, &exponent);
  if (x < 0.70710678F) {
    x += x;
    --exponent;
  }
  x -= 1;
  const auto e = static_cast<float>(exponent);
  const float square = x * x;
  const float series =
      polynomial(x, {7.0376836292e-2F, -1.1514610310e-1F, 1.1676998740e-1F, -1.2420140846e-1F, 1.4249322787e-1F,
                     -1.6668057665e-1F, 2.0000714765e-1F, -2.4999993993e-1F, 3.3333331174e-1F});
  const float tail = std::fma(series * x, square, e * -2.12194440e-4F) - 0.5F * square;
  return std::fma(e, 0.693359375F, x + tail);
}

/// For an angle that is not negative.
std::pair<float, float> cephes_cos_sin(float angle) {
  const int quadrant = (static_cast<int>(angle * 1.27323954473516F) + 1) / 2;
  float x = angle;
  for (const float part_of_eighth_turn : {0.78515625F, 2.4187564849853515625e-4F, 3.77489497744594108e-8F}) {
    x = std::fma(static_cast<float>(-2 * quadrant), part_of_eighth_turn, x);
  }
  const float square = x * x;
  const float even = polynomial(square, {2.443315711809948e-5F, -1.388731625493765e-3F, 4.166664568298827e-2F});
  const float odd = polynomial(square, {-1.9515295891e-4F, 8.3321608736e-3F, -1.6666654611e-1F});
  const float cosine = std::fma(even * square, square, -0.5F * square) + 1;
  const float sine = std::fma(odd * square, x, x);
  const std::array turned{cosine, -sine, -cosine, sine};
  return {turned[quadrant % 4], turned[(quadrant + 3) % 4]};
}

/// Box and Muller's transform, in place. The first half of the block gives the radii and the second the angles.
void make_normal(std::span<uint32_t> block, float mean, float deviation) {
  const size_t half = block.size() / 2;
  for (size_t i = 0; i < half; ++i) {
    const float radius = std::sqrt(-2 * cephes_log(1 - float_of(block[i])));
    const auto [cosine, sine] = cephes_cos_sin(2 * std::numbers::pi_v<float> * float_of(block[half + i]));
    block[i] = bits_of(std::fma(radius * cosine, deviation, mean));
    block[half + i] = bits_of(std::fma(radius * sine, deviation, mean));
  }
}

}  // namespace

// The standard library's takes three times as long.
struct TorchRandom::Twister : boost::random::mt19937 {
  using mersenne_twister_engine::mersenne_twister_engine;
};

TorchRandom::TorchRandom(uint64_t seed) : twister_(std::make_unique<Twister>(static_cast<uint32_t>(seed))) {}
TorchRandom::~TorchRandom() = default;

uint64_t TorchRandom::draw64() {
  const uint64_t high = (*twister_)();
  return high << 32 | (*twister_)();
}

inline float TorchRandom::unit_float() {
  return static_cast<float>(static_cast<int32_t>((*twister_)() & 0xff'ffff)) * 0x1p-24F;
}

double TorchRandom::standard_normal() {
  if (const std::optional<double> spare = std::exchange(spare_normal_, std::nullopt)) return *spare;
  const auto unit = [&] { return static_cast<double>(draw64() & ((uint64_t{1} << 53) - 1)) * 0x1p-53; };
  const double angle = 2 * std::numbers::pi * unit();
  const double radius = std::sqrt(-2 * std::log1p(-unit()));
  spare_normal_ = radius * std::sin(angle);
  return radius * std::cos(angle);
}

Array TorchRandom::uniform(const Shape& shape, float low, float high) {
  Words words(element_count(shape));
  const float width = high - low;
  const auto closed = [=](float value) { return bits_of(value == high ? low : value); };
  size_t done = 0;
  // The compiler makes vectors of this, where a fused multiply-add would be a call.
  for (const bool quick = doubles_are_exact(low, width); quick && done + step <= words.size(); done += step) {
    std::array<int32_t, step> draws;
    for (int32_t& draw : draws) draw = static_cast<int32_t>((*twister_)() & 0xff'ffff);
    for (size_t i = 0; i < step; ++i) words[done + i] = closed(static_cast<float>(draws[i] * (width * 0x1p-24) + low));
  }
  for (; done < words.size(); ++done) words[done] = closed(std::fma(unit_float(), width, low));
  return {shape, Element::float32, std::move(words)};
}

Array TorchRandom::normal(const Shape& shape, double mean, double deviation) {
  Words words(element_count(shape));
  if (words.size() < normal_block) {
    std::ranges::generate(words, [&] { return bits_of(static_cast<float>(standard_normal() * deviation + mean)); });
    return {shape, Element::float32, std::move(words)};
  }
  const auto draw = [&] { return bits_of(unit_float()); };
  std::ranges::generate(words, draw);
  for (size_t first = 0; first < words.size(); first += normal_block) {
    // A last, partial block is moved back over its neighbour and drawn again.
    const bool partial = first + normal_block > words.size();
    const auto block = std::span(words).subspan(partial ? words.size() - normal_block : first, normal_block);
    if (partial) std::ranges::generate(block, draw);
    make_normal(block, static_cast<float>(mean), static_cast<float>(deviation));
  }
  return {shape, Element::float32, std::move(words)};
}

Array TorchRandom::randint(const Shape& shape, int64_t low, int64_t high) {
  const auto range = static_cast<uint64_t>(high - low);
  const auto draw = [&] { return low + static_cast<int64_t>((range >= 1U << 28 ? draw64() : (*twister_)()) % range); };
  if (std::in_range<int32_t>(low) && std::in_range<int32_t>(high - 1)) {
    Words words(element_count(shape));
    std::ranges::generate(words, draw);
    return {shape, Element::int32, std::move(words)};
  }
  Doubles values(element_count(shape));
  std::ranges::generate(values, draw);
  return {shape, std::move(values)};
}

Array torch_linspace(const Shape& shape, float first, float last) {
  Words words(element_count(shape));
  const size_t count = words.size();
  const float stride = (last - first) / static_cast<float>(std::max<size_t>(count, 2) - 1);
  for (size_t i = 0; i < count; ++i) {
    // Each half is measured from its own end, so both ends are exact.
    const bool from_first = i < count / 2 || count == 1;
    words[i] = bits_of(from_first ? std::fma(stride, static_cast<float>(i), first)
                                  : std::fma(-stride, static_cast<float>(count - 1 - i), last));
  }
  return {shape, Element::float32, std::move(words)};
}

}  // namespace sfpusim
