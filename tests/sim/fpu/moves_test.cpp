// Moves between the registers. The expected values are worked out in the hardware's own order of bits.
#include "tests/sim/fpu/fpu_bench.hpp"
#include "tests/support/catch.hpp"

namespace sfpusim::tensix::fpu_test {
namespace {

constexpr std::array move_formats{DataFormat::bf16, DataFormat::fp16, DataFormat::tf32};

uint32_t exponent_bits(DataFormat format) { return format == DataFormat::fp16 ? 0x1f : 0xff; }

uint32_t nineteen_to_sixteen(uint32_t held, DataFormat format) {
  return (held >> 3 & ~exponent_bits(format)) | (held & exponent_bits(format));
}
uint32_t sixteen_to_nineteen(uint32_t held, DataFormat format) {
  return (held & ~exponent_bits(format)) << 3 | (held & exponent_bits(format));
}

void scramble_addresses(FpuBench& core, std::mt19937& random) {
  core.dst.remapped = core.dst.swizzled = core.registers.arch == Arch::blackhole && random() % 2 == 0;
  core.rwc.dst.set(random());
  for (auto& counter : core.rwc.src) counter.set(random());
}

}  // namespace

TEST_CASE("moves to Dst") {
  std::mt19937 random(3);
  for (const Arch arch : chips) {
    FpuBench core(arch);
    core.fill_at_random(random);
    for (int trial = 0; trial < 150; ++trial) {
      const DataFormat format = move_formats[random() % 3];
      const int src = random() % 2;
      const bool keeps = random() % 2 == 0;
      const bool low = format != DataFormat::tf32 && random() % 2 == 0;
      const uint32_t mode = src == src_a ? random() % 2 * 2 : random() % 6;
      const uint32_t count = (mode & 2) != 0 ? 8 : (mode & 4) != 0 ? 4 : 1;
      const bool one_row = src == src_b && count == 8;
      core.set_formats(format, format);
      core.set(field::keeps_denormals, keeps);
      scramble_addresses(core, random);
      const uint32_t from = (core.rwc.src[src].value + 5) % 64 & ~(one_row ? 0 : count - 1);
      const uint32_t to = (core.rwc.dst.value + 700) % 1024 & ~(count - 1);

      Dst expected = core.dst;
      for (uint32_t row = 0; row < count; ++row) {
        const uint32_t index = low || format == DataFormat::tf32 ? expected.wide(to + row) : expected.narrow(to + row);
        if (low && !expected.valid[index]) expected.rows[index] = {};
        expected.valid[index] = true;
        for (uint32_t column = 0; column < 16; ++column) {
          uint32_t held = src_to_held(core.rows(src)[from + (one_row ? 0 : row)][(mode & 1) != 0 ? 0 : column]);
          if (!keeps && (held & 0xff) == 0) held = 0;
          expected.set_held(index + (low ? 8 : 0), column, nineteen_to_sixteen(held, format));
          if (format == DataFormat::tf32) expected.set_held(index + 8, column, (held >> 8 & 7) << 13);
        }
      }
      const int place = src == src_b && arch == Arch::blackhole ? 11 : 12;
      core.run(src == src_a ? mova2d : movb2d, (low ? low_32 : 0) | src_row(5) | mode << place | 700);
      REQUIRE((core.dst.rows == expected.rows && core.dst.valid == expected.valid));
    }
    CHECK(core.warnings.empty());
  }
}

TEST_CASE("moves from Dst") {
  std::mt19937 random(4);
  for (const Arch arch : chips) {
    FpuBench core(arch);
    core.fill_at_random(random);
    for (int trial = 0; trial < 150; ++trial) {
      const DataFormat format = move_formats[random() % 3];
      const int src = random() % 2;
      const bool wide = format == DataFormat::tf32 || random() % 2 == 0;
      const bool low = wide && random() % 2 == 0;
      const bool reads_undefined = random() % 4 == 0;
      const uint32_t count = random() % 2 == 0 ? 4 : 1;
      core.set_formats(format, format);
      core.set(field::fp32_dst, wide);
      core.set(field::reads_undefined_dst, reads_undefined);
      scramble_addresses(core, random);
      const uint32_t to = (core.rwc.src[src].value + 5) % 64 & ~(count - 1);
      const uint32_t from = (core.rwc.dst.value + 700) % 1024 & ~(count - 1);

      auto expected = core.rows(src);
      for (uint32_t i = 0; i < 16 * count; ++i) {
        const uint32_t index = wide ? core.dst.wide(from + i / 16) : core.dst.narrow(from + i / 16);
        uint32_t held = sixteen_to_nineteen(core.dst.held(index + (low ? 8 : 0), i % 16), format);
        if (format == DataFormat::tf32) {
          const uint32_t bottom = core.dst.held(index + 8, i % 16);
          held = low ? bottom & 0x1fff : held | bottom >> 13 << 8;
        }
        expected[to + i / 16][i % 16] = core.dst.valid[index] || reads_undefined ? held_to_src(held) : 0;
      }
      core.run(src == src_a ? movd2a : movd2b, (low ? low_32 : 0) | src_row(5) | (count == 4 ? many_rows : 0) | 700);
      REQUIRE(core.rows(src) == expected);
    }
    CHECK(core.warnings.empty());
  }
}

TEST_CASE("moves between SrcB and Dst go by the format configured for SrcA") {
  for (const Arch arch : chips) {
    FpuBench core(arch, DataFormat::bf16, true);
    core.set(field::src_a_format.not_implied, 1);
    core.set(field::src_a_format.configured, static_cast<uint32_t>(DataFormat::tf32));
    core.put_word(0, 0x3f81'ffff);
    core.put_word(1, 0x1234'5678);
    core.run(movd2b);
    CHECK(core.b()[0][0] == 0x3f81'e000);
    core.run(movb2d, 1);
    CHECK(core.word(1) == 0x3f81'0000);  // All 32 bits are written, though SrcB's own format is bf16.
  }
}

TEST_CASE("forcing fp16 moves an int8 from a 16-bit row, whatever the configuration") {
  FpuBench core(Arch::blackhole, DataFormat::int8);
  core.set(field::forces_fp16, 1);
  core.dst.set_held(8, 0, 0x8000 | 77 << 5 | 16);
  core.dst.valid[8] = true;
  core.run(movd2b, 8);
  CHECK(core.b()[0][0] == src_int8(-77));
}

TEST_CASE("undefined moves warn") {
  FpuBench core(Arch::wormhole, DataFormat::tf32);
  core.run(mova2d, low_32);
  core.run(movd2a);
  CHECK(core.warnings.size() == 2);
}

TEST_CASE("moves within the Src registers") {
  std::mt19937 random(5);
  FpuBench core(Arch::wormhole);
  core.fill_at_random(random);
  const auto a = core.a();
  const auto b = core.b();

  SECTION("MOVB2A flushes") {
    core.rwc.src[src_b].set(60);
    core.run(movb2a, src_row(9) | many_rows | 22);
    for (uint32_t i = 0; i < 64; ++i) {
      const uint32_t word = b[16 + i / 16][i % 16];
      REQUIRE(core.a()[8 + i / 16][i % 16] == (exponent_field(word) == 0 ? 0 : word));
    }
    CHECK(core.a()[12] == a[12]);
  }
  SECTION("TRNSPSRCB") {
    core.run(trnspsrcb);
    for (uint32_t i = 0; i < 256; ++i) REQUIRE(core.b()[16 + i / 16][i % 16] == b[16 + i % 16][i / 16]);
    CHECK(core.b()[0] == b[0]);
  }
  SECTION("SHIFTXB") {
    CHECK(core.run(shiftxb, 3) == 2);
    core.run(shiftxb, 1 << 10 | 4);
    for (uint32_t column = 0; column < 16; ++column) {
      CHECK(core.b()[3][column] == b[3][(column + 1) % 16]);
      CHECK(core.b()[4][column] == (column == 15 ? 0 : b[4][column + 1]));
    }
  }
  SECTION("SHIFTXA reads the rows that the last instruction read") {
    core.run(mova2d, src_row(37));
    core.run(shiftxa, 2);
    for (uint32_t i = 0; i < 256; ++i) {
      REQUIRE(core.a()[i / 16][i % 16] == (i % 16 == 0 ? 0 : a[32 + i / 16][i % 16 - 1]));
    }
    core.run(shiftxa, 3);
    CHECK(core.a()[2][0] == a[34][1]);
  }
}

TEST_CASE("ZEROSRC fills the banks that it names") {
  FpuBench core(Arch::wormhole);
  auto& [a, b] = core.registers.src;
  a.unpacker_bank = 1;
  for (SrcBank& bank : b.banks) bank.rows[63][15] = bits_of(1);
  core.run(zerosrc, 0x11);
  CHECK(src_to_held(a.banks[1].rows[63][15]) == 0x7'ffff);
  CHECK(a.banks[0].rows[63][15] == 0);
  core.run(zerosrc, 0x1a);
  CHECK(b.banks[0].rows[63][15] == 0);
  CHECK(b.banks[1].rows[63][15] == bits_of(1));
  core.run(zerosrc, 0x7);
  CHECK(a.banks[1].rows[63][15] == 0);
  CHECK(b.banks[1].rows[63][15] == 0);
}

}  // namespace sfpusim::tensix::fpu_test
