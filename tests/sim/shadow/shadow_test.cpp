// The expected values are by hand, or from the same arithmetic in doubles.
#include "sim/tensix/shadow/shadow.hpp"

#include <random>

#include "tests/sim/fpu/fpu_bench.hpp"
#include "tests/sim/pack/pack_bench.hpp"
#include "tests/support/catch.hpp"

namespace sfpusim::tensix::shadow {
namespace {

using config::DataFormat;
using fpu_test::chips;

struct ShadowedFpu : fpu_test::FpuBench {
  CellMemory memory;
  Shadow shadow{memory, 0};
  bool wide;

  ShadowedFpu(Arch arch, bool wide_dst) : FpuBench(arch, DataFormat::bf16, wide_dst), wide(wide_dst) {}

  void replay(Opcode opcode, uint32_t phases = 1) {
    for (rwc.fidelity = 0; rwc.fidelity < phases; ++rwc.fidelity) {
      shadow.before(fpu_test::word_of(opcode), context());
      run(opcode);
      shadow.after(context());
    }
    REQUIRE(shadow.findings.problem.empty());
  }

  [[nodiscard]] Cell cell(uint32_t row = 0, uint32_t column = 0) const {
    return shadow.in_dst(dst, wide ? dst.wide(row) : dst.narrow(row), column, wide);
  }
};

/// The stage alone turns the one value into the other.
void check_only(const Cell& cell, Rung stage, double before, double after) {
  for (size_t rung = 0; rung < rung_count; ++rung) CHECK(cell.rungs[rung] == (rung < stage ? before : after));
}

Cell rounded_to(double exact, double on_card) {
  Cell cell = Cell::constant(exact);
  cell.change(pack_rounding, on_card);
  return cell;
}

}  // namespace

TEST_CASE("each of the matrix unit's errors appears on its own rung") {
  for (const Arch arch : chips) {
    ShadowedFpu low(arch, true);
    low.put_factors({1 + 0x1p-7}, {1});
    low.replay(Opcode::mvmul);
    check_only(low.cell(), fidelity, 1 + 0x1p-7, 1);

    ShadowedFpu aligned(arch, true);
    aligned.put_factors({1024, 0.25}, {1, 1});
    aligned.replay(Opcode::mvmul, 4);
    check_only(aligned.cell(), fpu_rounding, 1024.25, 1024);

    ShadowedFpu stalled(arch, false);
    stalled.put_bf16(0, 1024);
    stalled.put_factors({1}, {1});
    for (int i = 0; i < 100; ++i) stalled.replay(Opcode::mvmul);
    check_only(stalled.cell(), accumulation, 1124, 1024);

    ShadowedFpu cancelled(arch, true);
    cancelled.put_word(0, 0xbf80'0001);
    cancelled.put_factors({1}, {1});
    cancelled.replay(Opcode::mvmul);
    check_only(cancelled.cell(), erratum, -0x1p-23, arch == Arch::wormhole ? -16 : -0x1p-23);
  }
}

TEST_CASE("with no stage on a product is exact, and with all on it has the card's bits") {
  std::mt19937 random(1);
  std::normal_distribution<float> normal;
  for (uint32_t trial = 0; trial < 16; ++trial) {
    ShadowedFpu core(chips[trial % 2], trial / 2 % 2 != 0);
    for (const int src : {src_a, src_b}) {
      for (SrcBank::Row& row : core.rows(src))
        std::ranges::generate(row, [&] { return bits_of(normal(random)) & bf16_mask; });
    }
    core.replay(Opcode::mvmul, 1 + trial / 4);
    const uint32_t row = random() % 8;
    const uint32_t column = random() % 16;
    double exact = 0;
    for (size_t k = 0; k < 16; ++k) exact += double{float_of(core.a()[k][column])} * float_of(core.b()[row][k]);
    CHECK(std::abs(core.cell(row, column).rungs[all_off] - exact) < 1e-12);
    CHECK(core.cell(row, column).all_on() == (core.wide ? core.fp32(row, column) : core.bf16(row, column)));
  }
}

TEST_CASE("the replay follows any bits through the matrix unit, and changes none") {
  std::mt19937 random(2);
  for (uint32_t trial = 0; trial < 8; ++trial) {
    ShadowedFpu core(chips[trial % 2], trial / 2 % 2 != 0);
    core.fill_at_random(random);
    fpu_test::FpuBench plain(core.registers.arch);
    plain.registers = core.registers;
    for (const Opcode opcode : {Opcode::mvmul, Opcode::elwmul, Opcode::gapool, Opcode::elwsub, Opcode::gmpool}) {
      core.replay(opcode, 4);
      plain.run_phases(opcode, 4);
      CHECK(core.dst.rows == plain.dst.rows);
    }
  }
}

TEST_CASE("a replay that misses the card's bits says so") {
  ShadowedFpu core(Arch::wormhole, false);
  core.put_factors({2}, {3});
  core.shadow.before(fpu_test::word_of(Opcode::mvmul), core.context());
  core.put_bf16(0, 7);
  core.shadow.after(core.context());
  CHECK(core.shadow.findings.problem == "the replay missed the matrix unit's bits");
}

TEST_CASE("the packer's rounding and a shared exponent are told apart") {
  for (const Arch arch : chips) {
    const auto packed = [&](DataFormat format, uint32_t offset, double on_card) {
      pack_test::PackBench bench(arch, true, DataFormat::bf16, format);
      CellMemory memory;
      Shadow shadow(memory, 0);
      bench.packers.watch(&shadow);
      pack_test::Words words(16, bits_of(1024));
      words[0] = bits_of(1 + 0x1p-10F);
      bench.convert(words);
      return memory.read(CellMemory::place_of(0, pack_test::tile_address + offset), bench.bits, on_card);
    };
    check_only(packed(DataFormat::bf16, 0, 1), pack_rounding, 1 + 0x1p-10, 1);
    check_only(packed(DataFormat::bfp8, 64, 0), shared_exponent, 1 + 0x1p-10, 0);
  }
}

TEST_CASE("cells follow any copies of their bytes") {
  constexpr uint32_t size = 96;
  std::mt19937 random(3);
  CellMemory memory;
  std::array<double, size> expected{};
  for (int step = 1; step < 200; ++step) {
    const uint32_t count = 1 + random() % 16;
    const uint64_t from = random() % (size - count);
    const uint64_t to = random() % (size - count);
    if (step % 3 == 0) {
      memory.write(16 * to, 16, std::vector(count, rounded_to(step, 0)));
      std::fill_n(&expected[to], count, step);
    } else {
      memory.copy(16 * from, 16 * to, uint64_t{16} * count);
      std::ranges::copy(std::vector(&expected[from], &expected[from + count]), &expected[to]);
    }
    std::array<double, size> found{};
    for (uint64_t i = 0; i < size; ++i) found[i] = memory.read(16 * i, 16, 0).rungs[all_off];
    REQUIRE(found == expected);
  }
}

TEST_CASE("cells follow a copy in pieces of any size") {
  for (const uint32_t bits : {16, 32}) {
    for (const uint32_t piece : {8, 16, 32}) {
      CellMemory memory;
      memory.write(64, bits, std::vector{rounded_to(1, 0), rounded_to(2, 0), rounded_to(3, 0), rounded_to(4, 0)});
      for (uint32_t done = 0; done < 2 * bits; done += piece) memory.copy_piece(64 + bits + done, 1024 + done, piece);
      const auto exact = [&](uint32_t i) { return memory.read(1024 - bits + i * bits, bits, 0).rungs[all_off]; };
      CHECK(std::array{exact(0), exact(1), exact(2), exact(3)} == std::array<double, 4>{0, 2, 3, 0});
    }
  }
}

TEST_CASE("a value that something else has replaced is an input") {
  CellMemory memory;
  memory.write(0, 16, std::vector{rounded_to(1.25, 1)});
  CHECK(memory.read(0, 16, 1).rungs[all_off] == 1.25);
  CHECK(memory.read(0, 16, 2).rungs[all_off] == 2);
  CHECK(memory.read(0, 32, 1).rungs[all_off] == 1);
}

TEST_CASE("labels are in the signs of the datums that have cells") {
  CellMemory memory;
  memory.write(16, 16, std::vector(3, Cell{}));
  std::vector<Cell> numbered;
  std::array<uint8_t, 8> bytes{};
  memory.label(64, bytes, 1, numbered);
  CHECK(bytes == std::array<uint8_t, 8>{});
  memory.label(0, bytes, 1, numbered);
  CHECK(numbered.size() == 3);
  CHECK(bytes == std::array<uint8_t, 8>{0x77, 0x77, 0x77, 0x77, 0x77, 0xf7, 0x77, 0xf7});
}

}  // namespace sfpusim::tensix::shadow
