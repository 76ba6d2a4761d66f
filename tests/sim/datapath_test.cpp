#include <algorithm>
#include <cmath>
#include <random>

#include "sim/tensix/fpu/elementwise.hpp"
#include "sim/tensix/pack/convert.hpp"
#include "sim/tensix/unpack/convert.hpp"
#include "sim/tensor/host_convert.hpp"
#include "tests/support/catch.hpp"

using namespace sfpusim;

namespace {

using WordList = std::vector<uint32_t>;

constexpr std::array fidelities{Fidelity::lofi, Fidelity::hifi2, Fidelity::hifi3, Fidelity::hifi4};
constexpr std::array float_dtypes{DType::bfloat16, DType::float32, DType::bfloat8_b, DType::bfloat4_b};

float bf16_fpu(FpuOp op, float a, float b, Fidelity fidelity = Fidelity::hifi4, Arch arch = Arch::wormhole) {
  return float_of(fpu(op, round_to_bf16(bits_of(a)), round_to_bf16(bits_of(b)), {arch, false, fidelity}));
}

/// Each row has exponents near one of the edges, and fractions with the runs of zeros and ones that make ties.
WordList awkward_words(std::mt19937& random, size_t count, uint32_t kept = ~0U) {
  constexpr std::array centres{0, 6, 64, 70, 127, 127, 127, 127, 190, 250, 255};
  WordList words(count);
  int centre = 0;
  int spread = 0;
  for (size_t i = 0; i < count; ++i) {
    if (i % bfp_block_size == 0) {
      centre = centres[random() % centres.size()];
      spread = 1 << (random() % 6);
    }
    const int exponent = std::clamp(centre + static_cast<int>(random() % (2 * spread)) - spread, 0, 255);
    const uint32_t low_bits = (1U << (random() % 24)) - 1;
    const auto bits = static_cast<uint32_t>(random());
    const std::array choices{bits, bits, bits | low_bits, bits & ~low_bits};
    words[i] = ((choices[random() % 4] & ~exponent_mask) | exponent << 23) & kept;
  }
  return words;
}

template <class Scalar>
void check_each(const WordList& got, Scalar scalar) {
  size_t i = 0;
  while (i < got.size() && got[i] == scalar(i)) ++i;
  if (i < got.size()) CHECK(got[i] == scalar(i));
  CHECK(i == got.size());
}

BfpWords row_of(const WordList& words, size_t index) {
  BfpWords row;
  std::copy_n(&words[index - index % bfp_block_size], bfp_block_size, row.begin());
  return row;
}

void check_fpu(std::mt19937& random, FpuOp op, const FpuSetup& setup) {
  CAPTURE(name(setup.arch), op, setup.fp32_dest, name(setup.fidelity));
  constexpr size_t count = 16384;
  const uint32_t dst_bits = setup.fp32_dest ? ~0U : bf16_mask;
  const WordList a = awkward_words(random, count, dst_bits);
  const WordList b = awkward_words(random, count, dst_bits);
  WordList plain(count);
  fpu_words(op, setup, a, b, plain);
  check_each(plain, [&](size_t i) { return fpu(op, a[i], b[i], setup); });

  // Half of Dst nearly cancels the result, which is where Wormhole's erratum lies.
  WordList held = awkward_words(random, count, dst_bits);
  for (size_t i = 0; i < count; i += 2) held[i] = (plain[i] ^ sign_mask) + (random() % 3 - 1) * (~dst_bits + 1);
  WordList accumulated = held;
  fpu_accumulate_words(op, setup, a, b, accumulated);
  check_each(accumulated, [&](size_t i) { return fpu(op, a[i], b[i], setup, held[i]); });
}

BfpWords through_host(DType dtype, std::initializer_list<float> values) {
  BfpWords row{};
  std::ranges::transform(values, row.begin(), bits_of);
  return decode_block(host_block(row, dtype), dtype);
}

}  // namespace

// The figures are from tt-metal's issues 12923, 34664, 35077 and 52141.
TEST_CASE("the FPU gives the values that cards gave") {
  CHECK(bf16_fpu(FpuOp::mul, 1.3125F, 7.96875F, Fidelity::hifi2) == 10.4375F);
  CHECK(bf16_fpu(FpuOp::mul, 1.3125F, 7.96875F) == 10.5F);
  CHECK(bf16_fpu(FpuOp::mul, 508, 748) == 378880);
  CHECK(bf16_fpu(FpuOp::add, 1, 0.00341796875F) == 1.0078125F);
  CHECK(bf16_fpu(FpuOp::add, 1, 0.01129150391F) == 1.015625F);
  CHECK(bf16_fpu(FpuOp::add, 1, 0.01953125F) == 1.0234375F);
  CHECK(bf16_fpu(FpuOp::add, INFINITY, -INFINITY, Fidelity::hifi4, Arch::blackhole) == 0);
  CHECK(bf16_fpu(FpuOp::mul, INFINITY, 0, Fidelity::hifi4, Arch::blackhole) == 0);
}

// The first four are from ttnn's tutorial notebook, and the rest from github.com/marty1885/ttVecAdd.
TEST_CASE("Grayskull's adder gives the sums that cards printed") {
  const std::vector<std::array<float, 3>> sums{
      {172, 137, 310},          {211, 196, 408},           {192, 179, 372},
      {230, 59, 290},           {17.625, 8.1875, 25.875},  {6.34375, 17.125, 23.5},
      {7.40625, 6.8125, 14.25}, {17.375, 4.53125, 21.875}, {17.875, 0.369141, 18.25},
  };
  for (const auto& [a, b, sum] : sums) CHECK(bf16_fpu(FpuOp::add, a, b, Fidelity::lofi, Arch::grayskull) == sum);
}

TEST_CASE("a NaN survives Grayskull's FPU and packer, and not Wormhole's") {
  CHECK(std::isnan(bf16_fpu(FpuOp::mul, 1, NAN, Fidelity::hifi4, Arch::grayskull)));
  CHECK(bf16_fpu(FpuOp::mul, 0, NAN, Fidelity::hifi4, Arch::grayskull) == 0);
  CHECK(bf16_fpu(FpuOp::mul, 1, NAN) == INFINITY);
  CHECK(pack_intermediate(0x7fc0'0000, {Arch::grayskull}) == 0x7fc0'0000);
  CHECK(pack_intermediate(0x7fc0'0000, {Arch::wormhole}) == 0x7f80'0000);
}

TEST_CASE("the host's block floats drop bits in alignment, then round to nearest-even") {
  // Under an exponent set by 64, a bfloat8_b step is 1, and alignment drops what is below 2^-17.
  const BfpWords eight = through_host(DType::bfloat8_b, {64, 2.5, 3.5, 2.5F + 0x1p-18F, 2.5F + 0x1p-17F, 127.9, -0.4});
  CHECK(eight == BfpWords{bits_of(64), bits_of(2), bits_of(4), bits_of(2), bits_of(3), bits_of(127), 0});
  const BfpWords four = through_host(DType::bfloat4_b, {4, 2.5, 3.5, 7.9, -1.6});
  CHECK(four == BfpWords{bits_of(4), bits_of(2), bits_of(4), bits_of(7), bits_of(-2)});
}

TEST_CASE("the vector FPU is the scalar one", "[datapath]") {
  std::mt19937 random(1);
  for (const Arch arch : all_archs) {
    for (const bool fp32_dest : {false, true}) {
      check_fpu(random, FpuOp::add, {arch, fp32_dest});
      check_fpu(random, FpuOp::sub, {arch, fp32_dest});
      for (const Fidelity fidelity : fidelities) check_fpu(random, FpuOp::mul, {arch, fp32_dest, fidelity});
    }
  }
}

TEST_CASE("the vector product is the scalar one for every pair of bf16 significands and signs", "[datapath]") {
  WordList a;
  WordList b;
  for (uint32_t i = 0; i < 1 << 15; ++i) {
    a.push_back(bits_of(1) | (i & 127) << 16 | (i >> 14) << 31);
    b.push_back(bits_of(1) | (i >> 7 & 127) << 16);
  }
  for (const Fidelity fidelity : fidelities) {
    const FpuSetup setup{Arch::wormhole, false, fidelity};
    WordList product(a.size());
    fpu_words(FpuOp::mul, setup, a, b, product);
    check_each(product, [&](size_t i) { return fpu(FpuOp::mul, a[i], b[i], setup); });
  }
}

TEST_CASE("the vector unpacker is the scalar one", "[datapath]") {
  std::mt19937 random(2);
  for (const DType dtype : {DType::bfloat16, DType::float32, DType::bfloat8_b, DType::int32}) {
    const WordList in = awkward_words(random, 4096, is_32_bit(dtype) ? ~0U : bf16_mask);
    for (const Unpacking& how : std::initializer_list<Unpacking>{{dtype, UnpackPath::src, false},
                                                                 {dtype, UnpackPath::src, true},
                                                                 {dtype, UnpackPath::mova2d, false},
                                                                 {dtype, UnpackPath::mova2d, false, true},
                                                                 {dtype, UnpackPath::elwadd, false},
                                                                 {dtype, UnpackPath::elwadd, true},
                                                                 {dtype, UnpackPath::to_dest, true}}) {
      CAPTURE(name(dtype), how.path, how.fp32_dest, how.keep_denormals);
      WordList out(in.size());
      unpack_words(how, in, out);
      check_each(out, [&](size_t i) { return unpack(in[i], how); });
    }
  }
}

TEST_CASE("the vector packer is the scalar one", "[datapath]") {
  std::mt19937 random(3);
  for (const Arch arch : all_archs) {
    for (const DType dtype : float_dtypes) {
      for (const int mode : {0, 1, 2, 3}) {
        const Packing how = packing_for(arch, dtype, mode % 2 == 1, mode >= 2);
        CAPTURE(name(arch), name(dtype), how.fp32_dest, name(how.intermediate));
        const WordList in = awkward_words(random, 2048, how.fp32_dest ? ~0U : bf16_mask);
        WordList out(in.size());
        pack_words(how, in, out);
        check_each(out, [&](size_t i) { return pack(row_of(in, i), how)[i % bfp_block_size]; });
      }
    }
  }
}

TEST_CASE("the host's vector conversions are the scalar ones", "[datapath]") {
  std::mt19937 random(4);
  const WordList in = awkward_words(random, 8192);
  WordList out(in.size());
  host_convert_words(DType::bfloat16, in, out);
  check_each(out, [&](size_t i) { return round_to_bf16(in[i]); });
  for (const DType dtype : {DType::bfloat8_b, DType::bfloat4_b}) {
    host_convert_words(dtype, in, out);
    check_each(out,
               [&](size_t i) { return decode_block(host_block(row_of(in, i), dtype), dtype)[i % bfp_block_size]; });
  }
}
