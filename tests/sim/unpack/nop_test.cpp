#include "tests/sim/unpack/unpack_bench.hpp"

namespace sfpusim::tensix::unpack_test {
namespace {

using Writes = std::map<uint32_t, uint32_t>;

TEST_CASE("UNPACR_NOP clears a whole bank, or both") {
  struct Clearing {
    Arch arch;
    uint32_t bits;
    uint32_t value;
    bool both = false;
  };
  constexpr Arch wormhole = Arch::wormhole;
  constexpr Arch blackhole = Arch::blackhole;
  for (const Clearing& clearing : std::vector<Clearing>{{wormhole, 0x1, 0},
                                                        {wormhole, 0x5, 0xffff'e000},
                                                        {wormhole, to_b | 0x5, 0},
                                                        {wormhole, 0x9, 0, true},
                                                        {blackhole, 0x1, 0},
                                                        {blackhole, to_b | 0x5, 0xffff'e000},
                                                        {blackhole, to_b | 0x11, 0, true},
                                                        {blackhole, 0x09, 0x0780'0000},
                                                        {blackhole, 0x49, 0x3f80'0000},
                                                        {blackhole, 0x89, 0x0800'2000},
                                                        {blackhole, to_b | 0xd, 0xc000'0000}}) {
    CAPTURE(clearing.arch, clearing.bits);
    UnpackBench core(clearing.arch);
    core.set(cfg::clear_value, 0x4'0080, cfg::clear_value_words);
    const int which = UnpacrWord{clearing.bits}.unpacker();
    for (SrcBank& bank : core.registers.src[which].banks) {
      for (SrcBank::Row& row : bank.rows) row.fill(1 << 20);
    }
    CHECK(core.run(unpacr_nop | clearing.bits) > 0);
    CHECK(core.words(which, 0, 1024) == WordRun(1024, clearing.value));
    CHECK(core.bank(which, 1).rows[63][15] == (clearing.both ? clearing.value : 1 << 20));
    CHECK(core.bank(which).version == 1);
    CHECK_FALSE(core.bank(which).data_valid);
  }
}

TEST_CASE("A clear waits for the matrix unit's bank, unless it is told to wait for its own") {
  const auto [arch, own] = GENERATE(std::pair{Arch::wormhole, 0x10}, std::pair{Arch::blackhole, 0x20});
  UnpackBench core(arch);
  core.run(unpacr | flip);
  CHECK(core.run(unpacr_nop | 1) == blocked);
  CHECK(core.bank(src_a, 1).version == 0);
  CHECK(core.run(unpacr_nop | 1 | own) > 0);
  core.run(unpacr | flip);
  CHECK(core.run(unpacr_nop | 1 | own) == blocked);
  CHECK(core.run(unpacr_nop | 2) > 0);
}

TEST_CASE("UNPACR_NOP can give a bank to the matrix unit") {
  const auto [arch, bits, clears] =
      GENERATE(std::tuple{Arch::wormhole, 0x7, false}, std::tuple{Arch::wormhole, 0x41, true},
               std::tuple{Arch::blackhole, 0x121, true}, std::tuple{Arch::blackhole, 0xc9, false});
  UnpackBench core(arch, DataFormat::bfp8);
  core.bank(src_b).rows[0][0] = 1 << 20;
  core.registers.threads[0].src_row[src_b] = 32;
  core.run(unpacr_nop | to_b | bits);
  CHECK(core.bank(src_b).data_valid);
  CHECK(core.bank(src_b).format == DataFormat::bfp8);
  CHECK((core.bank(src_b).rows[0][0] == 0) == clears);
  CHECK(core.registers.src[src_b].unpacker_bank == 1);
  CHECK(core.registers.threads[0].src_row[src_b] == (arch == Arch::blackhole ? 32 : 0));
  CHECK(core.warnings.empty());
}

TEST_CASE("Giving a bank twice is a hazard") {
  UnpackBench core(Arch::wormhole);
  for (int i = 0; i < 3; ++i) core.run(unpacr_nop | 7);
  REQUIRE(core.warnings.size() == 1);
  CHECK(core.warnings[0].kind == Diagnostic::Kind::hazard);
}

TEST_CASE("Giving SrcA straight after an unpack to Dst is an erratum, which the library's ways round avoid") {
  const Arch arch = GENERATE(Arch::wormhole, Arch::blackhole);
  const uint32_t give = unpacr_nop | (arch == Arch::wormhole ? 0x7 : 0xc9);
  UnpackBench core(arch, DataFormat::fp32);
  core.set(cfg::tile_address.of(0), (core.l1.size() - 4096) / 16 - 1);
  core.aim_at_dst(0);
  for (int face = 0; face < 4; ++face) core.run(unpacr | next_in_z | next_out_z);
  SECTION("with nothing between") {
    core.run(give);
    REQUIRE(core.warnings.size() == 1);
    CHECK(core.warnings[0].kind == Diagnostic::Kind::erratum);
  }
  SECTION("with the way round") {
    if (arch == Arch::wormhole) {
      // The counters are still past the tile, and the formats are still those for Dst.
      core.set(cfg::context_to_dst.of(0), 0);
      core.set(config::src_a_set_by_address, 1);
      core.select(0, 15);
      core.run(unpacr | all_zero);
      core.run(give);
    } else {
      core.run(unpacr_nop | 0x121);
    }
    CHECK(core.bank(src_a).data_valid);
    CHECK(core.warnings.empty());
  }
}

TEST_CASE("UNPACR_NOP frees a message of an overlay stream") {
  const auto [arch, offset] = GENERATE(std::pair{Arch::wormhole, 4 * 22U}, std::pair{Arch::blackhole, 4 * 266U});
  UnpackBench core(arch);
  core.set(cfg::overlay_stream, 9, 1);
  core.run(unpacr_nop | to_b);
  core.run(unpacr_nop | 5 << 16 | 1 << 12 | 3);
  CHECK(core.mapped == Writes{{0xffb4'9000 + offset, 1}, {0xffb4'5000 + offset, 1}});
}

TEST_CASE("UNPACR_NOP writes a value, or a running sum, to a register") {
  const auto [arch, mode] = GENERATE(std::pair{Arch::wormhole, 4}, std::pair{Arch::blackhole, 7});
  UnpackBench core(arch);
  constexpr uint32_t bases = 1 << 20 | 3;
  core.mapped[0xffb1'1024] = bases << 8;
  core.set(cfg::register_bases, bases);
  const auto written = [&, mode = mode](uint32_t value, uint32_t accumulates) {
    core.run(unpacr_nop | 2 << 16 | value << 4 | accumulates << 3 | mode);
    return core.mapped[0xffb4'200c];
  };
  CHECK(WordRun{written(7, 0), written(5, 1), written(6, 1), written(0, 1), written(2, 1)} == WordRun{7, 5, 11, 11, 2});
}

}  // namespace
}  // namespace sfpusim::tensix::unpack_test
