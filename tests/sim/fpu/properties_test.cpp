#include <memory>

#include "sim/tensix/fpu/apply.hpp"
#include "sim/tensix/fpu/resolve.hpp"
#include "tests/sim/fpu/fpu_bench.hpp"
#include "tests/support/catch.hpp"

namespace sfpusim::tensix::fpu_test {
namespace {

/// Values round one exponent. Short fractions and few exponents make ties and cancellations common.
struct Population {
  int exponent;
  int spread;
  uint32_t bits;
  uint32_t zeros_in_16;

  Population(std::mt19937& random, int centre) : exponent(centre) {
    spread = std::array{0, 1, 3, 8, 16, 40}[random() % 6];
    bits = std::array{0x8000'0000, 0x8041'0000, 0x8060'2001, 0x807f'ffff, 0x807f'ffff, 0x007f'ffffU}[random() % 6];
    zeros_in_16 = std::array{0, 0, 0, 1, 8, 14, 15, 16}[random() % 8];
  }

  uint32_t draw(std::mt19937& random) const {
    const int field = std::clamp(exponent + static_cast<int>(random() % (2 * spread + 1)) - spread, 0, 255);
    return (random() & bits) | (random() % 16 < zeros_in_16 ? 0 : field << 23);
  }
};

int some_exponent(std::mt19937& random) {
  return random() % 2 == 0 ? 127 : std::array{1, 12, 48, 64, 90, 170, 184, 228, 242, 255}[random() % 10];
}

void refill(FpuBench& core, int src, const Population& values, std::mt19937& random) {
  for (SrcBank::Row& row : core.rows(src)) {
    for (uint32_t& word : row) word = values.draw(random) & 0xffff'e000;
  }
}

}  // namespace

TEST_CASE("the vector code is the scalar definition") {
  std::mt19937 random(6);
  size_t errata = 0;
  for (uint32_t trial = 0; trial < 400; ++trial) {
    const bool wide = trial / 2 % 2 == 0;
    FpuBench core(chips[trial % 2], DataFormat::bf16, wide);
    const auto split = std::make_unique<matrix::SplitOperands>();
    const Opcode opcode = std::array{mvmul, mvmul, gapool, elwmul, elwadd, elwsub, gmpool}[trial % 7];
    const Population a(random, some_exponent(random));
    const Population b(random, some_exponent(random));
    const bool sums = opcode == elwadd || opcode == elwsub;
    const int of_term = sums ? std::max(a.exponent, b.exponent) : a.exponent + b.exponent - 127;
    const Population old(random, of_term + std::array{0, 0, 2, 13, -10}[random() % 5]);
    refill(core, src_a, a, random);
    refill(core, src_b, b, random);
    core.dst.remapped = core.dst.swizzled = trial % 6 == 1;
    core.set(field::keeps_denormals, trial % 5 == 0);
    for (uint32_t i = 0; i < 64 * 16; ++i) {
      const uint32_t word = old.draw(random);
      core.dst.rows[i / 16][i % 16] = word >> 16;
      if (wide) core.dst.set_word(core.dst.wide(i / 16), i % 16, word);
    }
    for (uint32_t index = 0; index < 128; ++index) core.dst.valid[index] = random() % 8 != 0;

    // What was split for one instruction has to serve the next, or be made anew.
    const auto expected = std::make_unique<Registers>(core.registers);
    for (uint32_t step = 0; step < 12; ++step) {
      if (step % 5 == 4) refill(core, trial / 4 % 2, trial / 4 % 2 == src_a ? a : b, random);
      if (step == 7) core.registers.src[trial / 8 % 2].matrix_bank ^= 1;
      if (step % 6 == 0) {
        const std::array formats{DataFormat::bf16, DataFormat::tf32};
        core.set_formats(formats[random() % 2], formats[random() % 2]);
      }
      core.rwc.src[src_a].set(random() % 8 == 0 ? random() : random() & 48);
      core.rwc.src[src_b].set(random() & 35);
      if (opcode == gmpool && step % 4 != 0)
        core.b()[core.rwc.src[src_b].value & 56].fill(b.draw(random) & 0xffff'e000);
      core.rwc.fidelity = sums ? 0 : random() % 4;
      const uint32_t fields = (opcode == mvmul ? 0 : random() & 7 << 19) | random() % 64;
      const matrix::Arithmetic op = matrix::resolve_arithmetic(word_of(opcode, fields), core.context());
      expected->src = core.registers.src;
      const matrix::Erratum erratum = matrix::apply_scalar(op, *expected, matrix::all_quads(op));
      errata += erratum.wrong != 0 ? 1 : 0;
      CAPTURE(trial, step, mnemonic(opcode));
      REQUIRE(matrix::apply(op, core.registers, *split) == erratum);
      REQUIRE((core.dst.rows == expected->dst.rows && core.dst.valid == expected->dst.valid));
    }
  }
  CHECK(errata > 0);
}

TEST_CASE("MVMUL sees what the unit's own instructions write to a bank") {
  const std::map<Opcode, uint32_t> writers{{movd2a, 0},   {movd2b, src_row(16)}, {movb2a, 0},   {shiftxa, 2},
                                           {shiftxb, 16}, {zerosrc, 9},          {trnspsrcb, 0}};
  std::mt19937 random(7);
  for (const auto& [opcode, fields] : writers) {
    FpuBench core(Arch::wormhole, DataFormat::bf16, true);
    for (const int src : {src_a, src_b}) {
      for (SrcBank::Row& row : core.rows(src)) {
        for (uint32_t& word : row) word = bits_of(1 + random() % 15);
      }
    }
    core.put_word(0, bits_of(20));
    const auto product = [&](uint32_t row) {
      core.rwc.src[src_b].set(16);
      core.run(mvmul, row);
      core.rwc = {};
      return core.word(row);
    };
    const uint32_t before = product(8);
    core.run(opcode, fields);
    const uint32_t after = product(16);
    core.unit = {};
    CAPTURE(mnemonic(opcode));
    CHECK(after != before);
    CHECK(after == product(24));
  }
}

TEST_CASE("any word on any configuration is carried out, and leaves Src with 19 bits") {
  std::mt19937 random(8);
  const auto few_bits = [&] {
    const uint32_t half = random();
    return half & random();
  };
  for (const Arch arch : chips) {
    FpuBench core(arch);
    core.fill_at_random(random);
    for (int trial = 0; trial < 20'000; ++trial) {
      const uint32_t word = random();
      if (tensix_units(arch)[word >> 24] != TensixUnit::matrix || opcode_of(word) == clrexphist) continue;
      for (uint16_t& value : core.registers.threads[0].config) value = few_bits();
      for (const uint32_t index : {0, 1, 2, 6, 220}) core.context().bank()[index] = few_bits();
      core.dst.remapped = random() % 2 == 0;
      core.dst.swizzled = random() % 2 == 0;
      core.dst.narrow_is_wide = random() % 2 == 0;
      for (Src& src : core.registers.src) {
        src.for_matrix_unit().data_valid = true;
        src.for_matrix_unit().format = static_cast<DataFormat>(random() % 16);
      }
      REQUIRE(core.unit.execute(word, core.context()) > 0);
      if (trial % 64 != 0) continue;
      uint32_t stray = 0;
      for (const int src : {src_a, src_b}) {
        for (const SrcBank::Row& row : core.rows(src)) {
          for (const uint32_t value : row) stray |= value & 0x1fff;
        }
      }
      REQUIRE(stray == 0);
      core.fill_at_random(random);
    }
  }
}

}  // namespace sfpusim::tensix::fpu_test
