// What software can learn from the packers, and PACR_SETREG.
#include "tests/sim/pack/pack_bench.hpp"
#include "tests/support/catch.hpp"

namespace sfpusim::tensix::pack_test {
namespace {

constexpr uint32_t read_signals(uint32_t source, uint32_t size, uint32_t to_half, uint32_t from_half = 0) {
  return 0x4500'0080 | size << 22 | source << 11 | from_half << 8 | to_half;
}

}  // namespace

TEST_CASE("Tile sizes are summed and queued") {
  PackBench bench = numbered_bench(Arch::wormhole);
  bench.set_own(field::queues_sizes, 1, 1);
  bench.set_own(field::counts_header[1], 1, 1);
  bench.pack_tile();
  bench.pack_tile();
  const auto& gpr = bench.registers.threads[0].gpr;
  bench.run(read_signals(0, 2, 8));
  CHECK(Words(&gpr[4], &gpr[8]) == Words{0x40'0020, 0x42'0020, 0x40'0020, 0x40'0020});
  bench.run(read_signals(0, 0, 8, 3));
  CHECK(gpr[4] == 0x40'0042);
  bench.run(read_signals(2, 3, 8));
  CHECK(Words(&gpr[4], &gpr[8]) == Words{0x40'0021, 0x15'0020, 0, 0x40'0020});

  Packers& packers = bench.packers;
  CHECK(packers.read_tdma_register(0xffb1'1118) == 32);
  CHECK(packers.read_tdma_register(0xffb1'1158) == 0);
  CHECK(packers.read_tdma_register(0xffb1'111c) == 66);
  CHECK(packers.read_tdma_register(0xffb1'1038) == 0b01'01'00'01);
  CHECK(packers.read_tdma_register(0xffb1'1130) == 32);
  packers.read_tdma_register(0xffb1'1134);
  packers.write_tdma_register(0xffb1'1134, 0);
  CHECK(packers.read_tdma_register(0xffb1'1038) == 0b01'01'01'01);
  CHECK(packers.read_tdma_register(0xffb1'2118) == 0);
  bench.run(read_signals(8, 1, 0) | 0b0010 << 15);
  CHECK(packers.read_tdma_register(0xffb1'111c) == 0);
  CHECK(packers.read_tdma_register(0xffb1'101c) == 64);
}

TEST_CASE("Exponents are counted until CLREXPHIST") {
  PackBench bench(Arch::wormhole, false, bf16, bf16);
  const auto& gpr = bench.registers.threads[0].gpr;
  bench.set(field::counts_exponents, 1);
  bench.convert({bits_of(2.0F), bits_of(-3.0F), bits_of(4.0F), bits_of(1.0F)});
  bench.run(read_signals(6, 1, 0));
  bench.run(read_signals(7, 1, 2, 6));
  bench.run(read_signals(9, 1, 4));
  CHECK(Words(&gpr[0], &gpr[3]) == Words{0x0102, 0x0100'0000, 129});
  bench.run(0x2100'0000);
  bench.run(read_signals(6, 1, 0));
  bench.run(read_signals(9, 1, 4));
  CHECK((gpr[0] | gpr[2]) == 0);
}

TEST_CASE("PACR_SETREG flushes, and writes a register") {
  const Arch arch = GENERATE(Arch::wormhole, Arch::blackhole);
  PackBench bench = numbered_bench(arch);
  bench.packers.write_tdma_register(0xffb1'1038, 1 << 22 | 4 << 10);
  bench.packers.write_tdma_register(0xffb1'103c, 129 << 9);
  bench.run(pacr | selecting(1));
  if (arch == Arch::wormhole) {
    bench.run(0x4a80'0f02 | 1 << 22 | 3 << 12 | 8 << 2);
  } else {
    bench.run(0x4a40'0000 | 0x3003 << 3);
    bench.run(0x4a40'0004 | 0x18 << 3);
    bench.run(0x4a80'0002 | 1 << 8 | 8 << 2);
  }
  CHECK(bench.mapped == std::map<uint32_t, uint32_t>{{0xffb4'8010, 3 * 129 << 12 | 3}});
  CHECK(bench.datums(2) == Words{0x1000, 0});
}

}  // namespace sfpusim::tensix::pack_test
