#include "sim/card/noc.hpp"
#include "sim/tensix/registers/debug_reads.hpp"
#include "tests/support/bench_core.hpp"
#include "tests/support/catch.hpp"

namespace sfpusim::card::debug_test {
namespace {

TEST_CASE("The threads' registers follow two banks of configuration on Wormhole, and three on Blackhole") {
  tensix::BenchCore wormhole(Arch::wormhole);
  tensix::BenchCore blackhole(Arch::blackhole);
  for (tensix::BenchCore* core : {&wormhole, &blackhole}) {
    core->registers.config[0][5] = 10;
    core->registers.config[1][5] = 11;
    core->registers.threads[2].config[3] = 12;
  }
  CHECK(read_config_window(wormhole.registers, 188 + 5) == 11);
  CHECK(read_config_window(wormhole.registers, 2 * 188 + 4 * (2 * 57 + 3)) == 12);
  CHECK_FALSE(read_config_window(wormhole.registers, 2 * 188 + 4 * 3 * 57));
  CHECK(read_config_window(blackhole.registers, 224 + 5) == 11);
  CHECK(read_config_window(blackhole.registers, 2 * 224 + 5) == 10);
  CHECK(read_config_window(blackhole.registers, 3 * 224 + 2 * 68 + 3) == 12);
  CHECK_FALSE(read_config_window(blackhole.registers, 3 * 224 + 3 * 68));
}

TEST_CASE("A debug read of Dst gives two values, each as sign, mantissa and exponent") {
  tensix::BenchCore core(GENERATE(Arch::wormhole, Arch::blackhole));
  core.registers.dst.rows[700][6] = 0x3fc0;  // 1.5
  core.registers.dst.rows[700][7] = 0xc000;  // -2
  const uint32_t command = 2 << 16 | 3 << 12 | 700;
  CHECK(read_debug_array(core.registers, command) == (core.registers.arch == Arch::wormhole ? 0 : 0x8080'407f));
  core.registers.dst.valid[700] = true;
  CHECK(read_debug_array(core.registers, command) == 0x8080'407f);
  CHECK_FALSE(read_debug_array(core.registers, 1 << 16));
}

TEST_CASE("A core's debug registers show its configuration, and say what they cannot show") {
  const Arch arch = GENERATE(Arch::wormhole, Arch::blackhole);
  tensix::BlockCache cache(arch, false);
  Noc noc({arch}, cache);
  Core& core = *noc.cores[0];
  const auto write = [&](uint32_t address, uint32_t value) {
    core.write(address, {reinterpret_cast<const uint8_t*>(&value), 4});
  };
  const auto read = [&](uint32_t address) {
    uint32_t value = 0;
    core.read(address, {reinterpret_cast<uint8_t*>(&value), 4});
    return value;
  };
  write(0x24, 0xc0ffee);
  write(0xffb1'1010, 1U << 31 | 1 << 24 | 3 << 16 | 2 << 8 | 0x40);  // The mover: line 2 of L1 to words 12 to 15.
  write(0xffb1'2058, 13);
  CHECK(read(0xffb1'2078) == 0xc0ffee);
  CHECK(core.warnings.empty());
  CHECK(read(0xffb1'20b4) == 0);
  REQUIRE(core.warnings.size() == 1);
  CHECK(core.warnings[0].message.find("0xffb120b4") != std::string::npos);
}

}  // namespace
}  // namespace sfpusim::card::debug_test
