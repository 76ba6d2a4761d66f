// Expected values are from arch/conversion.hpp, which the conformance vectors pin, or worked out from the ISA pages.
#include "arch/conversion.hpp"

#include "tests/sim/pack/pack_bench.hpp"
#include "tests/support/catch.hpp"

namespace sfpusim::tensix::pack_test {
namespace {

DataFormat format_for(DType dtype) {
  return std::array{bf16, fp32, bfp8, bfp4, int32, int32, int16}.at(static_cast<size_t>(dtype));
}

/// The word with which `fill` makes Dst hold an fp16.
uint32_t fp16_in_dst(uint32_t half) {
  return uint32_t{held_to_bf16((half & 0x8000) | (half & 0x3ff) << 5 | (half >> 10 & 31))} << 16;
}

Words converted(bool wide, DataFormat intermediate, DataFormat output, const Words& words,
                std::initializer_list<config::Field> flags = {}, Arch arch = Arch::wormhole) {
  PackBench bench(arch, wide, intermediate, output);
  for (const config::Field& flag : flags) bench.set(flag, 1);
  Words result = bench.convert(words);
  CHECK(bench.warnings.empty());
  return result;
}

Words from_fp16(DataFormat intermediate, DataFormat output, Words halves,
                std::initializer_list<config::Field> flags = {}) {
  for (uint32_t& half : halves) half = fp16_in_dst(half);
  return converted(false, intermediate, output, halves, flags);
}

Words summed(Arch arch, DataFormat format, const Words& old, Words datums, bool is_unsigned = false) {
  const bool wide = format != bf16 && format != fp16;
  PackBench bench(arch, wide, format, format);
  bench.set(field::accumulates, 1);
  bench.set(field::reads_raw, 1);
  bench.set(field::reads_unsigned, is_unsigned);
  bench.write(tile_address, old, bench.bits);
  for (uint32_t& datum : datums) datum = wide ? datum : format == fp16 ? fp16_in_dst(datum) : datum << 16;
  datums.resize(16);
  Words sums = bench.convert(datums);
  sums.resize(old.size());
  return sums;
}

}  // namespace

TEST_CASE("PACR packs a tile as the conversions are defined") {
  const Arch arch = GENERATE(Arch::wormhole, Arch::blackhole);
  const bool by_datum = GENERATE(false, true);
  std::mt19937 random(1);
  std::vector<Packing> packings{{arch, true, DType::int32, DType::int32}, {arch, false, DType::uint16, DType::uint16}};
  for (const bool wide : {false, true}) {
    for (const DType dtype : {DType::bfloat16, DType::float32, DType::bfloat8_b, DType::bfloat4_b}) {
      packings.push_back(packing_for(arch, dtype, wide));
      if (is_block_float(dtype)) packings.push_back(packing_for(arch, dtype, wide, true));
    }
  }
  for (const Packing& how : packings) {
    CAPTURE(name(arch), by_datum, how.fp32_dest, name(how.intermediate), name(how.dtype));
    PackBench bench(arch, how.fp32_dest, format_for(how.intermediate), format_for(how.dtype));
    bench.set(field::counts_exponents, by_datum);
    Words words = awkward_words(random, 1024);
    for (uint32_t& word : words) word &= how.fp32_dest ? ~0U : bf16_mask;
    bench.fill(words);
    bench.pack_tile();

    Words expected;
    Words exponents;
    for (size_t first = 0; first < words.size(); first += 16) {
      BfpWords row;
      for (size_t i = 0; i < 16; ++i) {
        const uint32_t word = words[first + i];
        row[i] = pack_intermediate(how.dtype == DType::uint16 ? dst_to_uint16(word) : word, how);
      }
      const BfpBlock block = packer_block(row, is_block_float(how.dtype) ? how.dtype : DType::bfloat8_b);
      exponents.push_back(block.exponent);
      for (size_t i = 0; i < 16; ++i) {
        expected.push_back(is_block_float(how.dtype) ? block.codes[i]
                                                     : row[i] >> (how.dtype == DType::bfloat16 ? 16 : 0));
      }
    }
    CHECK(bench.datums(1024) == expected);
    if (is_block_float(how.dtype)) CHECK(bench.read(tile_address, 64, 8) == exponents);
    CHECK(bench.l1[tile_address - 1] == untouched);
    CHECK(bench.l1[tile_address + 128 * bench.bits + (is_block_float(how.dtype) ? 64 : 0)] == untouched);
    CHECK(bench.warnings.empty());
  }
}

TEST_CASE("The early conversion rounds or truncates as it is set to") {
  const Words words{0x3f80'9000, 0x8000'0000, 0x7fc0'0001, 0x0001'0000};
  CHECK(converted(true, tf32, tf32, words) == Words{0x3f80'a000, 0, 0x7f80'0000, 0});
  CHECK(converted(true, fp32, fp32, words, {field::rounds_to_10_bits}) == Words{0x3f80'a000, 0, 0x7f80'0000, 0});
  CHECK(converted(true, fp32, fp32, words, {field::rounds_to_10_bits, field::reads_raw}) == words);
  CHECK(converted(true, bf16, bf16, words) == Words{0x3f81, 0, 0x7f80, 0});
  CHECK(converted(true, bf16, bf16, words, {field::reads_raw}) == Words{0x3f80, 0x8000, 0x7fc0, 0x0001});
  CHECK(converted(true, fp32, bf16, {0x3f80'9000, 0x7f80'0001, 0x0001'0000}) == Words{0x3f80, 0x7f80, 0});

  PackBench bench(Arch::wormhole, true, fp32, bf16);
  CHECK(bench.convert({0x3f80'9000}) == Words{0x3f80});
  bench.set(field::forced_format, static_cast<uint32_t>(bf16));
  bench.set(field::forces_format, 1);
  CHECK(bench.convert({0x3f80'9000}) == Words{0x3f81});
}

TEST_CASE("Formats with a 5-bit exponent") {
  CHECK(from_fp16(fp16, fp16, {0x3c01, 0x8001, 0xffff}) == Words{0x3c01, 0, 0xffff});
  CHECK(from_fp16(fp16, fp16, {0x8001}, {field::reads_raw}) == Words{0x8001});
  CHECK(from_fp16(fp16, fp32, {0xbe00, 0x7c00}) == Words{bits_of(-1.5F), bits_of(65536.0F)});
  CHECK(from_fp16(fp16, bf16, {0x3c0f}) == Words{0x3f81});
  CHECK(from_fp16(fp8, fp8, {0x3dff, 0xc000}, {field::reads_raw}) == Words{0x3d, 0xc0});
  const Words singles{bits_of(1.0F) + 0x3fff, bits_of(-1e9F), bits_of(1e-9F), 0x7fc0'0000};
  CHECK(converted(true, fp32, fp16, singles) == Words{0x3c01, 0xffff, 0, 0x7fff});
  CHECK(converted(true, bf16, fp16, singles, {field::rounds_to_10_bits}) == Words{0x3c02, 0xffff, 0, 0x7fff});
  const Words for_e4m3{bits_of(1.9375F), bits_of(-448.0F), bits_of(512.0F), bits_of(0.015625F), bits_of(0.01F)};
  for (const bool wide : {false, true}) {
    CHECK(converted(wide, fp16, fp8, for_e4m3, {field::rounds_to_10_bits, field::fp8_is_e4m3}, Arch::blackhole) ==
          Words{0x3f, 0xfe, 0x7f, 0x08, 0});
  }
}

TEST_CASE("Block floats of each size share an exponent, and have no negative zero") {
  const Words values{bits_of(3.0F), bits_of(-1.0F), bits_of(-0.25F), bits_of(-2.0F)};
  const auto [format, exponent, codes] = GENERATE(table<DataFormat, uint32_t, Words>({{bfp8, 128, {96, 160, 136, 192}},
                                                                                      {bfp4, 128, {6, 10, 0, 12}},
                                                                                      {bfp2, 128, {1, 0, 0, 3}},
                                                                                      {bfp8a, 16, {96, 160, 136, 192}},
                                                                                      {bfp4a, 16, {6, 10, 0, 12}},
                                                                                      {bfp2a, 16, {1, 0, 0, 3}}}));
  PackBench bench(Arch::wormhole, true, fp32, format);
  CHECK(bench.convert(values) == codes);
  CHECK(bench.read(tile_address, 2, 8) == Words{exponent, 0});
}

TEST_CASE("An fp16 rounds to six bits without overflow on its way to a block float") {
  CHECK(from_fp16(bfp8a, bfp8a, {0x3c08, 0x3c07}) == Words{65, 64});
  CHECK(from_fp16(bfp8a, bfp8a, {0xffff}) == Words{255});
}

TEST_CASE("Integers are shifted, rounded and saturated to eight bits") {
  const Words words{5, sign_mask | 6, 200, 1000};
  CHECK(converted(true, int8, int8, words) == Words{5, 0x86, 127, 127});
  CHECK(converted(true, int8, int8, words, {field::reads_unsigned}) == Words{5, 0, 200, 255});
  CHECK(converted(true, int8, int8, words, {field::reads_raw}) == Words{5, 0x86, 200 % 128, 1000 % 128});
  CHECK(converted(true, int8, int8, words, {field::descales, field::descale_shifts}) == Words{3, 0x83, 100, 127});

  PackBench narrow(Arch::wormhole, false, int8, int8);
  narrow.set(field::reads_raw, 1);
  CHECK(narrow.convert({0xffff'0000, 0x7fff'0000}) == Words{0x80, 0});
  REQUIRE(narrow.warnings.size() == 1);
  CHECK_THAT(narrow.warnings[0].message, mentions("all but their signs"));
}

TEST_CASE("ReLU and the exponent threshold") {
  const Words words{bits_of(-3.0F), bits_of(0.5F), bits_of(2.0F), bits_of(6.0F)};
  PackBench bench(GENERATE(Arch::wormhole, Arch::blackhole), false, bf16, bf16);
  bench.set(field::relu_threshold, 0x4000);
  bench.set(field::relu_mode, 1);
  CHECK(bench.convert(words) == Words{0, 0x3f00, 0x4000, 0x40c0});
  bench.set(field::relu_mode, 2);
  CHECK(bench.convert(words) == Words{0, 0, 0, 0x40c0});
  bench.set(field::relu_mode, 3);
  CHECK(bench.convert(words) == Words{0, 0x3f00, 0x4000, 0x4000});
  bench.set(field::relu_mode, 0);
  bench.set(field::applies_exponent_threshold, 1);
  bench.set(field::exponent_threshold, 128);
  CHECK(bench.convert(words) == Words{0xc040, 0, 0x4000, 0x40c0});
}

TEST_CASE("L1 adds floats") {
  const Arch arch = GENERATE(Arch::wormhole, Arch::blackhole);
  CHECK(summed(arch, fp32, {bits_of(1.5F), 0x7f80'0000, 0x8000'0001, 0x8080'0001},
               {bits_of(2.0F), 0xff80'0000, 0x8000'0002, 0x0080'0000}) ==
        Words{bits_of(3.5F), 0x7fc0'0000, sign_mask, sign_mask});
  CHECK(summed(arch, bf16, {0x3f80, 0x3f81, 0x7f7f, 0x8081}, {0x3b80, 0x3b80, 0x7f7f, 0x0080}) ==
        Words{0x3f80, 0x3f82, 0x7f80, 0x8000});
  CHECK(summed(arch, bf16, {0x7f80, 0xffc0, 0xffc0, 0xff7f, 0x3f81}, {0xff80, 0x3f80, 0x7f80, 0x7f81, 0x3b80}) ==
        Words{0x7fc0, 0xff80, 0x7f80, 0x7c40, 0x3f82});
  CHECK(summed(arch, fp16, {0x3c01, 0x7fff, 0x7800, 0x3c00, 0x0401, 0x8600},
               {0x1000, 0x7fff, 0xf800, 0xbc00, 0x8400, 0x0400}) == Words{0x3c02, 0x7fff, 0x7fff, 0, 0x7fff, 0x8000});
}

TEST_CASE("L1 adds integers, and the chips saturate differently") {
  const Words old{5, 0x7fff'ffff, 0xc000'0000, 0x7000'0000};
  const Words datums{sign_mask | 7, sign_mask | 1, 0xc000'0000, 0x7000'0000};
  CHECK(summed(Arch::wormhole, int32, old, datums) == Words{sign_mask | 2, 0x7fff'fffe, 0, 0x7fff'ffff});
  CHECK(summed(Arch::blackhole, int32, old, datums) == Words{sign_mask | 2, 0x7fff'ffff, ~0U, 0x7fff'ffff});
  CHECK(summed(Arch::blackhole, int8, {5, 127, 100}, {sign_mask | 7, sign_mask | 1, 100}) == Words{0x82, 127, 127});
  CHECK(summed(Arch::blackhole, int8, {100, 200}, {100, 100}, true) == Words{200, 255});
}

TEST_CASE("A setting whose bits may differ on a card gives a warning, and a result") {
  PackBench bench(Arch::wormhole, true, bf16, bf16);
  const auto [setting, value, words] = GENERATE(table<config::Field, uint32_t, std::string>(
      {{field::stochastic_early, 1, "stochastically"}, {field::output_format, 9, "no conversion"}}));
  bench.set(setting, value);
  CHECK(bench.convert({0x3f80'9000}) == Words{0x3f81});
  REQUIRE(bench.warnings.size() == 1);
  CHECK_THAT(bench.warnings[0].message, mentions(words));
}

}  // namespace sfpusim::tensix::pack_test
