// Worked examples of the matrix unit's arithmetic. Their values are from the ISA documentation, from ttsim or by hand.
#include <cmath>

#include "arch/matrix.hpp"
#include "tests/sim/fpu/fpu_bench.hpp"
#include "tests/support/catch.hpp"

namespace sfpusim::tensix::fpu_test {

TEST_CASE("a group of products keeps ten bits below its largest, even for a 32-bit Dst") {
  for (const Arch arch : chips) {
    FpuBench core(arch, DataFormat::bf16, true);
    core.put_factors({1024, 0.25, 0.25, 0.25, 0.25, -1024, 0, 0, 0.25}, {1, 1, 1, 1, 1, 1, 1, 1, 1});
    CHECK(core.run(mvmul) == 1);
    CHECK(core.fp32(0) == 0.25);
  }
}

TEST_CASE("a term is rounded twice on its way to a 16-bit Dst") {
  FpuBench core(Arch::blackhole);
  core.put_bf16(0, 16384);
  core.put_factors({1.5, 1.5, 1.5, 1.25, -0x1p-10, 0, 0, 0, 48}, {1.5, 1.5, 1.5, 1, 1, 0, 0, 0, 1});
  core.run(mvmul);
  CHECK(core.bf16(0) == 16512);
}

TEST_CASE("infinities and NaNs are large numbers") {
  const auto dot = [](std::initializer_list<float> a, std::initializer_list<float> b) {
    FpuBench core(Arch::blackhole);
    core.put_factors(a, b);
    core.run(mvmul);
    return core.bf16(0);
  };
  CHECK(dot({INFINITY, 3}, {0, 1}) == 3);
  CHECK(dot({INFINITY, -INFINITY}, {1, 1}) == 0);
  CHECK(dot({NAN}, {0.25}) == 0x1.8p126F);
  CHECK(dot({-0x1p100F}, {0x1p100F}) == -INFINITY);
}

TEST_CASE("Wormhole's erratum gives its wrong value and a warning that has both values") {
  for (const Opcode opcode : {mvmul, gapool, elwmul, elwadd}) {
    for (const Arch arch : chips) {
      FpuBench core(arch, DataFormat::bf16, true);
      core.put_word(0, 0xbf80'0001);
      core.put_factors({1}, {opcode == elwadd ? 0.0F : 1.0F});
      core.run(opcode, opcode == elwadd ? add_dst : 0);
      CHECK(core.fp32(0) == (arch == Arch::wormhole ? -16 : -0x1p-23F));
      REQUIRE(core.warnings.size() == (arch == Arch::wormhole ? 1 : 0));
      if (arch != Arch::wormhole) continue;
      CHECK(core.warnings[0].kind == Diagnostic::Kind::erratum);
      CHECK(core.warnings[0].message.find("wrote -16 to Dst where the sum is -1.19209e-07") != std::string::npos);
    }
  }
  FpuBench core(Arch::wormhole, DataFormat::bf16, true);
  core.put_word(0, 0x3f80'0001);
  core.put_factors({-1}, {1});
  core.run(mvmul);
  CHECK(core.fp32(0) == 0x1p-23F);
  CHECK(core.warnings.empty());
}

TEST_CASE("MVMUL and its relatives multiply the rows that the counters name") {
  std::mt19937 random(1);
  for (const Opcode opcode : {mvmul, dotpv, gapool}) {
    for (const uint32_t a_first : {16, 8, 56}) {
      FpuBench core(Arch::wormhole, DataFormat::bf16, true);
      for (const int src : {src_a, src_b}) {
        for (SrcBank::Row& row : core.rows(src)) {
          for (uint32_t& value : row) value = bits_of(static_cast<int>(random() % 31) - 15.0F);
        }
      }
      core.rwc.src[src_a].set(a_first + 3);
      core.rwc.src[src_b].set(45);
      core.rwc.dst.set(8);
      core.set(config::math_dst_offset, 64);
      core.set(config::dst_base, 16);
      core.run(opcode, 5);
      const uint32_t rows = opcode == gapool ? 4 : 8;
      CHECK(std::ranges::count(core.dst.valid, true) == rows);
      for (uint32_t i = 0; i < rows * 16; ++i) {
        float sum = 0;
        for (uint32_t k = 0; k < 16; ++k) {
          sum += float_of(core.b()[40 + i / 16][k]) * float_of(core.a()[(a_first + k) % 64][i % 16]);
        }
        REQUIRE(core.fp32(96 - rows + i / 16, i % 16) == sum);
      }
    }
  }
}

TEST_CASE("a broadcast MVMUL adds one row's product to every other row") {
  FpuBench core(Arch::wormhole);
  core.a()[0][0] = bits_of(3);
  core.b()[5][0] = bits_of(2);
  core.rwc.src[src_b].set(5);
  core.run(mvmul, mvmul_broadcast | 11);
  for (uint32_t row = 8; row < 16; ++row) CHECK(core.bf16(row) == (row % 2 == 1 ? 6 : 0));
}

TEST_CASE("the phase is the counter plus its base, and each format has its own bits") {
  const auto product = [](Arch arch, DataFormat a_format, DataFormat b_format, uint32_t base) {
    FpuBench core(arch, DataFormat::bf16, true);
    core.set_formats(a_format, b_format);
    core.set(field::first_phase, base);
    core.rwc.fidelity = 2;
    core.put_factors({1 + 0x1p-7F + 0x1p-9F + 0x1p-10F}, {1 + 0x1p-7F + 0x1p-10F});
    core.run(mvmul);
    return core.fp32(0);
  };
  for (const Arch arch : chips) {
    using enum DataFormat;
    CHECK(product(arch, tf32, tf32, 2) == 1);
    CHECK(product(arch, tf32, bf16, 3) == 0x1p-7F + 0x1p-9F);
    CHECK(product(arch, fp32, tf32, 3) == 0x1p-7F);
    CHECK(product(arch, bf16, tf32, 0) == 0x1p-7F + 0x1p-10F);
    CHECK(product(arch, tf32, bfp8, 0) == 0x1p-7F);
  }
}

TEST_CASE("a configured format counts on Blackhole once the implied one is off, and an override comes first") {
  FpuBench core(Arch::blackhole, DataFormat::bf16, true);
  core.put_factors({1 + 0x1p-10F}, {0});
  const auto sum = [&] {
    core.run(elwadd);
    return core.fp32(0);
  };
  core.set(field::src_a_format.configured, static_cast<uint32_t>(DataFormat::tf32));
  CHECK(sum() == 1);
  core.set(field::src_a_format.not_implied, 1);
  CHECK(sum() == 1 + 0x1p-10F);
  core.set(field::src_a_format.override_value, static_cast<uint32_t>(DataFormat::bf16));
  core.set(field::src_a_format.overridden, 1);
  CHECK(sum() == 1);
}

TEST_CASE("element-wise instructions broadcast SrcB") {
  for (const uint32_t broadcast : {0U, broadcast_row, broadcast_column, broadcast_row | broadcast_column}) {
    FpuBench core(Arch::blackhole, DataFormat::bf16, true);
    for (uint32_t i = 0; i < 256; ++i) {
      core.a()[i / 16][i % 16] = bits_of(3);
      core.b()[i / 16][i % 16] = bits_of(i);
    }
    core.rwc.src[src_b].set(11);
    core.run(elwsub, broadcast);
    core.run(elwadd, broadcast | add_dst);
    core.run_phases(elwmul, 4, broadcast);
    for (uint32_t i = 0; i < 128; ++i) {
      const uint32_t row = (broadcast & broadcast_row) != 0 ? 11 : 8 + i / 16;
      const uint32_t b = 16 * row + ((broadcast & broadcast_column) != 0 ? 0 : i % 16);
      REQUIRE(core.fp32(i / 16, i % 16) == 6 + 3 * b);
    }
  }
}

TEST_CASE("one product, through its phases, is the launch path's ELWMUL") {
  std::mt19937 random(2);
  for (uint32_t trial = 0; trial < 2000; ++trial) {
    const bool wide = trial % 2 == 0;
    MatrixLine a{};
    MatrixLine b{};
    const uint32_t k = trial % 16;
    a[k] = random() & 0xffff'e000;
    b[k] = random() & 0xffff'e000;
    uint32_t result = 0;
    for (uint8_t phase = 0; phase < 4; ++phase) {
      result = matrix_dot(a, b, result, {.dst = wide ? DstFormat::fp32 : DstFormat::bf16, .phase = phase}).word;
    }
    REQUIRE(result == fpu(FpuOp::mul, a[k], b[k], {Arch::wormhole, wide}));
  }
}

TEST_CASE("a sum in a later phase is scaled down, with a warning") {
  FpuBench core(Arch::wormhole);
  core.put_factors({24}, {8});
  core.rwc.fidelity = 1;
  core.run(elwadd);
  CHECK(core.bf16(0) == 1);
  CHECK(core.warnings.size() == 1);
}

TEST_CASE("a denormal of SrcB that is kept has a hidden one") {
  for (const uint32_t keeps : {0, 1}) {
    FpuBench core(Arch::blackhole);
    core.set(field::keeps_denormals, keeps);
    core.put_factors({0x1p-126F}, {0x1p-127F});
    core.run(elwadd);
    CHECK(core.bf16(0) == (keeps != 0 ? 0x1.cp-126F : 0x1p-126F));
    core.put_factors({0}, {0x1p-127F});
    core.run(elwadd, add_dst);
    CHECK(core.bf16(0) == (keeps != 0 ? 0x1.4p-125F : 0x1p-126F));
    core.set_formats(DataFormat::tf32, DataFormat::tf32);
    core.b()[0][0] = 0x007f'e000;
    core.run(elwadd);
    CHECK(core.bf16(0) == 0);
    CHECK(matrix_element(FpuOp::add, 0, 0x007f'e000, 0, {.keeps_denormals = true}).word == 0);
  }
}

TEST_CASE("fp16 has its own bias, and saturates in a 16-bit Dst") {
  const auto result = [](Opcode opcode, uint32_t a, uint32_t b, bool wide) {
    FpuBench core(Arch::wormhole, DataFormat::fp16, wide);
    core.a()[0][0] = src_fp16(a);
    core.b()[0][0] = src_fp16(b);
    core.run_phases(opcode, opcode == elwadd ? 1 : 4);
    return wide ? core.word(0) : core.dst.held(0, 0);
  };
  for (const Opcode opcode : {mvmul, elwmul}) {
    CHECK(result(opcode, 0x4200, 0xc500, false) == held_fp16(0xcb80));  // 3 x -5
    CHECK(result(opcode, 0x3c00, 0x3c01, false) == held_fp16(0x3c01));
    CHECK(result(opcode, 0x7800, 0x4000, false) == held_fp16(0x7c00));  // 65536 is a number.
    CHECK(result(opcode, 0x7800, 0x4400, false) == held_fp16(0x7fff));
    CHECK(result(opcode, 0x7800, 0xc400, true) == bits_of(-131072));
  }
  CHECK(result(elwadd, 0x4200, 0xc500, false) == held_fp16(0xc000));
  CHECK(result(elwadd, 0x4200, 0xc500, true) == bits_of(-2));
}

TEST_CASE("int8 is exact in four phases, and saturates") {
  FpuBench core(Arch::blackhole, DataFormat::int8);
  core.a()[0][0] = src_int8(-255);
  core.a()[9][0] = src_int8(256 + 100);
  core.b()[0][0] = src_int8(1023);
  core.b()[0][9] = src_int8(-7);
  core.run_phases(mvmul, 4);
  CHECK(core.word(0) == (sign_mask | (255 * 1023 + 700)));
  core.run(elwsub);
  CHECK(core.word(0) == (sign_mask | 1278));
  core.put_word(0, 0xffff'fff0);
  core.run_phases(elwmul, 4);
  CHECK(core.word(0) == 0xffff'ffff);
  core.run(elwadd, add_dst);
  CHECK(core.word(0) == 0xffff'ffff - 768);
}

TEST_CASE("GMPOOL starts from the least value in an undefined row, and scales by SrcB's exponents") {
  FpuBench core(Arch::wormhole);
  for (uint32_t k = 0; k < 16; ++k) core.a()[k].fill(bits_of(-20.0F + k));
  core.b()[0].fill(bits_of(1));
  core.put_bf16(1, 9);
  core.put_bf16(4, 0);
  core.run(gmpool);
  core.run(gmpool, 4);
  CHECK(core.bf16(0) == -5);
  CHECK(core.bf16(1) == 0);
  CHECK(core.bf16(4) == 0);
  core.b()[0][15] = 0;
  core.run(gmpool, 8);
  CHECK(core.bf16(8) == -6);
  core.b()[0][0] = bits_of(-0.1875);
  core.run(gmpool, 8);
  CHECK(core.bf16(8) == -2.5);
}

TEST_CASE("GMPOOL's index names the instruction and the row that won") {
  constexpr std::array<uint32_t, 8> scrambled{0, 3, 6, 1, 4, 7, 2, 5};
  for (uint32_t row = 0; row < 8; ++row) {
    FpuBench core(Arch::wormhole, DataFormat::bf16, true);
    core.b()[0].fill(bits_of(1));
    core.a()[row][0] = bits_of(2);
    core.run(gmpool, argmax);
    CHECK(core.word(0) == (bits_of(2) | scrambled[row]));
    core.a()[7 - row][0] = bits_of(3);
    core.run(gmpool, argmax);
    CHECK(core.word(0) == (bits_of(3) | 0x110 | scrambled[7 - row]));
    CHECK(core.word(1) == 0x100);
  }
}

TEST_CASE("GMPOOL takes fp16 and int8") {
  FpuBench halves(Arch::blackhole, DataFormat::fp16);
  halves.b()[0].fill(src_fp16(0x3c00));
  halves.a()[3][0] = src_fp16(0x4201);
  halves.a()[4][0] = src_fp16(0xc400);
  halves.run(gmpool);
  CHECK(halves.dst.held(0, 0) == held_fp16(0x4201));

  FpuBench integers(Arch::wormhole, DataFormat::int8);
  integers.b()[0].fill(src_int8(1));
  for (int k = 0; k < 16; ++k) integers.a()[k][0] = src_int8(-100 - k);
  integers.run(gmpool);
  CHECK(integers.word(0) == (sign_mask | 100));
}

}  // namespace sfpusim::tensix::fpu_test
