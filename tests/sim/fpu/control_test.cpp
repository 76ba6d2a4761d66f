// Waiting for the Src banks, giving them back, the counters, and Dst's valid bits.
#include "tests/sim/fpu/fpu_bench.hpp"
#include "tests/support/catch.hpp"

namespace sfpusim::tensix::fpu_test {
namespace {

using Ranges = std::vector<std::pair<uint32_t, uint32_t>>;

/// The runs of rows that a ZEROACC leaves undefined, each as its first and its last.
Ranges cleared_by(FpuBench& core, uint32_t fields) {
  core.dst.valid.fill(true);
  core.run(zeroacc, fields);
  Ranges runs;
  for (uint32_t index = 0; index < dst_rows; ++index) {
    if (core.dst.valid[index]) continue;
    if (runs.empty() || runs.back().second + 1 != index) runs.emplace_back(index, index);
    runs.back().second = index;
  }
  return runs;
}

constexpr uint32_t clear_face = 1 << 19;
constexpr uint32_t clear_half = 2 << 19;
constexpr uint32_t clear_all = 3 << 19;

}  // namespace

TEST_CASE("an instruction waits for the banks that it reads, and changes nothing meanwhile") {
  const std::map<Opcode, uint32_t> reads{
      {mvmul, 3},   {dotpv, 3},     {gapool, 3},    {gmpool, 3},    {elwadd, 3},  {elwsub, 3}, {elwmul, 3},
      {conv3s1, 3}, {mpool3s2, 3},  {mova2d, 1},    {shiftxa, 1},   {movb2d, 2},  {movb2a, 2}, {shiftxb, 2},
      {movd2a, 0},  {trnspsrcb, 2}, {movdbga2d, 0}, {movdbgb2d, 0}, {zerosrc, 0}, {movd2b, 0}, {zeroacc, 0}};
  for (const auto& [opcode, needed] : reads) {
    for (uint32_t valid = 0; valid < 4; ++valid) {
      FpuBench core(Arch::blackhole);
      core.set(config::dst_modifier, 8);
      for (const int src : {src_a, src_b}) core.registers.src[src].banks[0].data_valid = (valid >> src & 1) != 0;
      const bool waits = (needed & ~valid) != 0;
      CAPTURE(mnemonic(opcode), valid);
      CHECK((core.run(opcode, flip_a) == blocked) == waits);
      if (!waits) continue;
      CHECK((core.rwc == Rwc{} && core.dst.valid == Dst{}.valid && core.warnings.empty()));
      CHECK(core.registers.src[src_a].matrix_bank == 0);
    }
  }
}

TEST_CASE("banks go back to the unpackers") {
  FpuBench core(Arch::wormhole);
  auto& [a, b] = core.registers.src;
  SECTION("after arithmetic or SETRWC") {
    core.run(mvmul, flip_a);
    CHECK((a.matrix_bank == 1 && !a.banks[0].data_valid && b.matrix_bank == 0 && b.banks[0].data_valid));
    core.run(setrwc, flip_b | 5 << 14 | 4);
    CHECK((b.matrix_bank == 1 && !b.banks[0].data_valid && core.rwc.dst.value == 5));
    core.run(incrwc, 2 << 14);
    CHECK(core.rwc.dst.value == 7);
  }
  SECTION("only by CLEARDVALID if the thread keeps them") {
    core.set(config::keeps_data_valid, 3);
    core.run(elwadd, flip_a);
    CHECK((a.matrix_bank == 1 && a.banks[0].data_valid));
    core.run(cleardvalid, flip_a);
    CHECK((a.matrix_bank == 0 && !a.banks[1].data_valid));
    core.run(cleardvalid, flip_b | 2);
    CHECK((b.matrix_bank == 0 && !b.banks[0].data_valid));
  }
  SECTION("all at once") {
    a.matrix_bank = b.unpacker_bank = 1;
    core.run(cleardvalid, 1);
    CHECK((a.matrix_bank == 0 && b.unpacker_bank == 0 && !a.banks[0].data_valid && !b.banks[1].data_valid));
  }
}

TEST_CASE("each chip has AddrMod in its own place") {
  const auto step = [](Arch arch, Opcode opcode, uint32_t fields) {
    FpuBench core(arch);
    for (uint32_t i = 0; i < 8; ++i) core.set(config::dst_modifier, 10 + i, i);
    core.run(opcode, fields);
    return core.rwc.dst.value;
  };
  for (const Opcode opcode : {mvmul, elwmul, mova2d, movb2d, movd2a, movd2b, movb2a, shiftxb, zeroacc}) {
    CHECK(step(Arch::wormhole, opcode, 3 << 15) == 13);
    CHECK(step(Arch::blackhole, opcode, 5 << 14) == 15);
  }
  for (const Opcode opcode : {gapool, gmpool}) CHECK(step(Arch::blackhole, opcode, 5 << 15) == 15);
  CHECK(step(Arch::wormhole, zeroacc, clear_half) == 0);
  CHECK(step(Arch::wormhole, trnspsrcb, 0) == 0);
}

TEST_CASE("Wormhole's ZEROACC") {
  FpuBench core(Arch::wormhole);
  core.set(config::math_dst_offset, 512);
  CHECK(cleared_by(core, 9) == Ranges{{521, 521}});
  CHECK(cleared_by(core, clear_face | 3) == Ranges{{48, 63}});
  CHECK(cleared_by(core, 1 << 21 | clear_face | 3) == Ranges{{96, 103}, {112, 119}});
  CHECK(cleared_by(core, clear_face | 0xff).empty());
  CHECK(cleared_by(core, clear_half | 1) == Ranges{{512, 1023}});
  CHECK(cleared_by(core, clear_all) == Ranges{{0, 1023}});
  core.set(field::fp32_dst, 1);
  CHECK(cleared_by(core, 9) == Ranges{{529, 529}});
  CHECK(core.warnings.empty());
}

TEST_CASE("Blackhole's ZEROACC counts faces within a half, follows the remapping, and can be undone") {
  constexpr uint32_t wide = 1 << 18;
  FpuBench core(Arch::blackhole);
  core.set(config::math_dst_offset, 512);
  CHECK(cleared_by(core, clear_face | 3) == Ranges{{560, 575}});
  CHECK(cleared_by(core, wide | clear_face | 3) == Ranges{{608, 615}, {624, 631}});
  core.run(zeroacc, 1 << 17 | wide | clear_face | 3);
  CHECK(std::ranges::count(core.dst.valid, false) == 0);
  core.set(field::zeroacc_is_absolute, 1);
  CHECK(cleared_by(core, clear_face | 3) == Ranges{{48, 63}});
  core.dst.remapped = true;
  CHECK(cleared_by(core, clear_face | 1) == Ranges{{8, 15}, {40, 47}});
  CHECK(core.warnings.empty());
}

TEST_CASE("an undefined row reads as zero, unless Blackhole is told to read what it holds") {
  for (const Arch arch : chips) {
    for (const uint32_t reads : {0, 1}) {
      FpuBench core(arch);
      core.set(field::reads_undefined_dst, reads);
      core.put_factors({2}, {3});
      core.put_bf16(0, 10);
      core.run(zeroacc);
      core.run(mvmul);
      CHECK(core.bf16(0) == (arch == Arch::blackhole && reads != 0 ? 16 : 6));
    }
  }
}

TEST_CASE("what is left of Grayskull's convolutions adds nothing, and warns") {
  FpuBench core(Arch::wormhole);
  core.put_factors({2}, {3});
  core.put_bf16(0, 10);
  core.run(conv3s1, flip_a);
  CHECK(core.bf16(0) == 10);
  CHECK(core.registers.src[src_a].matrix_bank == 1);
  CHECK(core.warnings.size() == 1);
}

}  // namespace sfpusim::tensix::fpu_test
