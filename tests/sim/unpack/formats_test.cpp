#include <cmath>
#include <random>

#include "arch/conversion.hpp"
#include "tests/sim/unpack/unpack_bench.hpp"

namespace sfpusim::tensix::unpack_test {
namespace {

using enum DataFormat;

/// One row with these datums at its start. Unpacking all 16 takes the vector path, and 15 the other.
WordRun unpacked_row(UnpackBench& core, const WordRun& datums, uint32_t bits, uint32_t address = tile) {
  core.store(address, datums, bits);
  core.select(0, 15);
  core.run(unpacr);
  core.select(0, 14);
  core.run(unpacr | to_b);
  CHECK(core.words(src_a, 0, 15) == core.words(src_b, 0, 15));
  CHECK(core.warnings.empty());
  return core.words(src_a, 0, datums.size());
}

constexpr uint32_t half_fields(uint32_t sign, uint32_t exponent, uint32_t mantissa) {
  return sign << 31 | exponent << 23 | mantissa << 13;
}

TEST_CASE("UNPACR of bf16 and fp32 gives what arch/conversion.hpp defines") {
  const Arch arch = GENERATE(Arch::wormhole, Arch::blackhole);
  std::mt19937 random(1);
  const WordRun words = tabulate(1024, [&](uint32_t i) {
    const auto word = static_cast<uint32_t>(random());
    return std::array{word, word, word & ~exponent_mask, word | exponent_mask, word & sign_mask}[i % 5];
  });
  for (const auto& [in, out] : {std::pair{bf16, bf16}, {fp32, bf16}, {fp32, tf32}}) {
    const Unpacking how{in == bf16 ? DType::bfloat16 : DType::float32, UnpackPath::src, out == tf32};
    const uint32_t dropped = 32 - datum_bits(in);
    UnpackBench core(arch, in, out);
    core.store(tile, tabulate(1024, [&](uint32_t i) { return words[i] >> dropped; }), datum_bits(in));
    const WordRun expected = tabulate(1024, [&](uint32_t i) { return unpack(words[i] >> dropped << dropped, how); });
    for (const int which : {src_a, src_b}) {
      for (int face = 0; face < 4; ++face) core.run(unpacr | which * to_b | next_in_z | next_out_z);
      CHECK(core.words(which, 0, 1024) == expected);
    }
    CHECK(core.warnings.empty());
  }
}

TEST_CASE("UNPACR of every block float code at every exponent gives what decode_block does") {
  const Arch arch = GENERATE(Arch::wormhole, Arch::blackhole);
  const DataFormat format = GENERATE(bfp8, bfp4, bfp2);
  const uint32_t bits = datum_bits(format);
  const WordRun codes = tabulate(256, [&](uint32_t i) { return (bits < 8 ? i + i / 16 : i) % (1 << bits); });
  UnpackBench core(arch, format);
  core.store(tile + 64 + 2 * 32 * bits, codes, bits);
  for (const int which : {src_a, src_b}) core.adc(which, 0).set(AdcChannel::z, 2);
  for (uint32_t start = 0; start < 256; ++start) {
    WordRun expected;
    for (uint32_t row = 0; row < 16; ++row) {
      BfpBlock block{core.l1[tile + 32 + row] = start + row};
      for (uint32_t i = 0; i < 16; ++i) block.codes[i] = codes[16 * row + i] << (bits == 2 ? 2 : 0);
      for (const uint32_t word : decode_block(block, bits == 8 ? DType::bfloat8_b : DType::bfloat4_b)) {
        expected.push_back(word);
      }
    }
    core.run(unpacr);
    unpack_by_datums(resolve_unpack({unpacr | to_b}, core.context()), core.context());
    REQUIRE(core.words(src_a, 0, 256) == expected);
    REQUIRE(core.words(src_b, 0, 256) == expected);
  }
  CHECK(core.warnings.empty());
}

TEST_CASE("UNPACR to Dst keeps every bit of 32-bit data, and makes its rows valid") {
  const Arch arch = GENERATE(Arch::wormhole, Arch::blackhole);
  const auto [in, out] = GENERATE(std::pair{fp32, fp32}, std::pair{fp32, tf32}, std::pair{int32, int32});
  std::mt19937 random(2);
  const WordRun words = tabulate(1024, [&](uint32_t) { return random(); });
  UnpackBench core(arch, in, out);
  Dst& dst = core.registers.dst;
  dst.remapped = dst.swizzled = arch == Arch::blackhole;
  core.aim_at_dst(128);
  core.store(tile, words, 32);
  for (int face = 0; face < 4; ++face) core.run(unpacr | next_in_z | next_out_z);
  CHECK(tabulate(1024, [&](uint32_t i) { return dst.word(dst.wide(128 + i / 16), i % 16); }) == words);
  CHECK(tabulate(64, [&](uint32_t row) { return dst.valid[dst.wide(128 + row)]; }) == WordRun(64, 1));
  CHECK(std::ranges::count(dst.valid, true) == 64);
  CHECK(core.words(src_a, 0, 1024) == WordRun(1024));
  CHECK(core.warnings.empty());
}

TEST_CASE("UNPACR to Dst puts the fields of 16-bit data in Dst's order") {
  const auto [format, held] = GENERATE(std::pair{bf16, 0xc980}, std::pair{fp16, 0x8930}, std::pair{int16, 0xc049},
                                       std::pair{int8, 0x49 << 5 | 16});
  const uint32_t last = GENERATE(0, 15);
  UnpackBench core(Arch::wormhole, format);
  core.aim_at_dst(700);
  core.store(tile, {0xc049}, 16);
  core.select(0, last);
  core.run(unpacr);
  CHECK(core.registers.dst.held(700, 0) == held);
  CHECK(core.registers.dst.valid[700]);
}

TEST_CASE("fp32 becomes fp16 by truncation and saturation") {
  UnpackBench core(Arch::wormhole, fp32, fp16);
  CHECK(unpacked_row(core, {0x3f80'3fff, bits_of(-65536), bits_of(1e9), 0xff80'0000, 0x3840'0000, bits_of(-1e-9)},
                     32) == WordRun{half_fields(0, 15, 1), half_fields(1, 31, 0), half_fields(0, 31, 0x3ff),
                                    half_fields(1, 31, 0x3ff), half_fields(0, 0, 0x200), sign_mask});
}

TEST_CASE("fp16 and 16-bit integers keep their bits in Src") {
  UnpackBench halves(Arch::wormhole, fp16);
  CHECK(unpacked_row(halves, {0x3c00, 0xfbff}, 16) == WordRun{half_fields(0, 15, 0), half_fields(1, 30, 0x3ff)});
  UnpackBench integers(Arch::wormhole, int16);
  CHECK(unpacked_row(integers, {0x00ff, 0xa501}, 16) == WordRun{held_to_src(0xff), held_to_src(0xa5 << 11 | 1)});
}

TEST_CASE("8-bit integers get a dummy exponent unless they are zero") {
  UnpackBench core(Arch::blackhole, int8);
  CHECK(unpacked_row(core, {0, 5, 0x80, 0xff}, 8) ==
        WordRun{0, half_fields(0, 16, 5), sign_mask, half_fields(1, 16, 127)});
  core.set(cfg::unsigned_int8, 2);
  core.select(0, 15);
  core.run(unpacr);
  core.run(unpacr | to_b);
  CHECK(core.bank(src_a).rows[0][3] == half_fields(1, 16, 127));
  CHECK(core.words(src_b, 0, 4) == WordRun{0, half_fields(0, 16, 5), half_fields(0, 16, 128), half_fields(0, 16, 255)});
}

TEST_CASE("fp8 widens to fp16, and Blackhole fills the largest value with ones") {
  const WordRun bytes{0x3d, 0xff, 0x03};
  UnpackBench wormhole(Arch::wormhole, fp8);
  CHECK(unpacked_row(wormhole, bytes, 8) ==
        WordRun{half_fields(0, 15, 0x100), half_fields(1, 31, 0x300), half_fields(0, 0, 0x300)});
  UnpackBench blackhole(Arch::blackhole, fp8);
  CHECK(unpacked_row(blackhole, bytes, 8)[1] == half_fields(1, 31, 0x3ff));
  blackhole.set_both(cfg::fp8_is_e4m3, 1);
  CHECK(unpacked_row(blackhole, bytes, 8) ==
        WordRun{half_fields(0, 15, 0x280), half_fields(1, 23, 0x3ff), half_fields(0, 0, 0x180)});
}

TEST_CASE("A block float with a 5-bit exponent has the value of its magnitude, scaled") {
  const DataFormat format = GENERATE(bfp8a, bfp4a, bfp2a);
  const int bits = static_cast<int>(datum_bits(format));
  UnpackBench core(Arch::wormhole, format);
  const WordRun codes = tabulate(256, [&](uint32_t i) { return i % (1 << bits); });
  core.store(tile, WordRun(16, 20), 8);
  core.store(tile + 64, codes, bits);
  core.run(unpacr);
  CHECK(core.words(src_a, 0, 256) == tabulate(256, [&](uint32_t i) {
          const uint32_t sign = codes[i] >> (bits - 1);
          const auto magnitude = static_cast<float>(codes[i] % (1 << (bits - 1)));
          if (magnitude == 0) return half_fields(sign, 31 * sign, 0);
          return sign << 31 | bits_of(std::ldexp(magnitude, 20 - 127 - (bits - 2)));
        }));
}

TEST_CASE("Blackhole fills the extremes of such a block with ones") {
  const auto extremes = [](DataFormat format, const WordRun& codes, bool slow) {
    UnpackBench core(Arch::blackhole, format);
    core.set(cfg::obeys_throttle, slow ? 1 : 0);
    core.set_both(cfg::throttle, 1);
    core.l1[tile] = 31;
    return unpacked_row(core, codes, datum_bits(format), tile + 64);
  };
  CHECK(extremes(bfp8a, {0x80, 0x7f, 0x7e}, false) ==
        WordRun{half_fields(1, 31, 0x3ff), half_fields(0, 31, 0x3ff), half_fields(0, 31, 0x3e0)});
  CHECK(extremes(bfp4a, {8, 7}, false) == WordRun{half_fields(1, 31, 0x380), half_fields(0, 31, 0x380)});
  CHECK(extremes(bfp4a, {8, 7}, true) == WordRun{half_fields(1, 31, 0x3ff), half_fields(0, 31, 0x3ff)});
}

TEST_CASE("A forced exponent takes the place of the tile's section of them") {
  const Arch arch = GENERATE(Arch::wormhole, Arch::blackhole);
  UnpackBench core(arch, bfp8);
  core.set_both(cfg::forces_exponent, 1);
  core.set(cfg::forced_exponent, 128);
  core.set(cfg::forced_exponent, 128, cfg::output_words(arch));
  CHECK(unpacked_row(core, {0x40, 0xa0}, 8) == WordRun{bits_of(2), bits_of(-1)});
}

TEST_CASE("Formats that do not go together are warned of") {
  const auto [in, out, part] = GENERATE(std::tuple{bf16, fp16, "cannot convert"}, std::tuple{int32, int32, "19 bits"},
                                        std::tuple{DataFormat{12}, DataFormat{12}, "names no format"});
  UnpackBench core(Arch::wormhole, in, out);
  core.run(unpacr);
  REQUIRE(core.warnings.size() == 1);
  CHECK_THAT(core.warnings[0].message, mentions(part));
}

}  // namespace
}  // namespace sfpusim::tensix::unpack_test
