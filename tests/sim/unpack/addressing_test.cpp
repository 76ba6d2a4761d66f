#include "tests/sim/unpack/unpack_bench.hpp"

namespace sfpusim::tensix::unpack_test {
namespace {

TEST_CASE("UNPACR fills both banks in turn, and then waits with nothing changed") {
  UnpackBench core(GENERATE(Arch::wormhole, Arch::blackhole), DataFormat::int16);
  const int which = GENERATE(src_a, src_b);
  const uint32_t word = unpacr | which * to_b | next_in_z | flip;
  core.store_counting();
  core.run(word);
  core.run(word);
  CHECK(core.run(word) == blocked);
  CHECK(core.adc(which, 0).value[AdcChannel::z] == 2);
  for (const uint32_t bank : {0, 1}) {
    CHECK(core.bank(which, bank).data_valid);
    CHECK(core.bank(which, bank).version == 1);
    CHECK(core.bank(which, bank).format == DataFormat::int16);
    CHECK(src_to_held(core.bank(which, bank).rows[0][0]) == (bank << 11 | 1));
  }
  core.context().flip_src(1 << which);
  CHECK(core.run(word) > 0);
  CHECK(src_to_held(core.bank(which).rows[0][0]) == (2 << 11 | 1));
}

TEST_CASE("The counters and the tile's dimensions choose the datums and their rows") {
  UnpackBench core(GENERATE(Arch::wormhole, Arch::blackhole));
  core.store_counting();
  core.set_both(cfg::x_dim, 32);
  core.set(cfg::context_x_dim.of(0), 48);
  core.set_both(cfg::y_dim, 3);
  core.set_both(cfg::digest_size, 1);
  core.set_both(cfg::tile_offset.of(0), 2);
  core.select(5, 24);
  for (const auto& [which, x_dim] : {std::pair{src_a, 48}, {src_b, 32}}) {
    core.adc(which, 0).value = {5, 2, 3, 1};
    core.adc(which, 1).value = {24, 3, 2, 0};
    core.run(unpacr | which * to_b | next_in_y | 2 * next_in_z | 3 * next_out_y | next_out_z);
    CHECK(core.halves(which, 35, 20) == counting(1 + 3 * 8 + ((4 + 3) * 3 + 2) * x_dim + 5, 20));
    CHECK(core.bank(which).rows[36][4] == 0);
    CHECK(core.adc(which, 0).value == std::array<uint32_t, 4>{5, 3, 5, 1});
    CHECK(core.adc(which, 1).value == std::array<uint32_t, 4>{24, 6, 3, 0});
  }
  CHECK(core.warnings.empty());
}

TEST_CASE("A context has its own address and formats, and may borrow another thread's counters") {
  UnpackBench core(GENERATE(Arch::wormhole, Arch::blackhole), DataFormat::fp32);
  const uint32_t context = GENERATE(3, 6);
  core.store_counting();
  core.set(cfg::context_offsets, 2);
  core.set(cfg::formats_by_context, 1);
  core.set(cfg::context_in_format.of(context), 5);
  core.set(cfg::context_out_format.of(context), 5);
  core.set(cfg::context_uncompressed.of(context), 1);
  core.set(cfg::tile_address.of(context), tile / 16 + 9);
  core.set(cfg::context_x_dim.of(context), 100);
  core.set(cfg::context_out_address.of(context), 64 + 32);
  Adc& borrowed = core.registers.threads[2].adc[src_a];
  borrowed[0].value[AdcChannel::y] = 2;
  borrowed[1].value[AdcChannel::x] = 15;
  core.run(unpacr | (context - 2) << 10 | 2 << 8 | next_in_y);
  CHECK(core.halves(src_a, 2, 16) == counting(1 + 80 + 200, 16));
  CHECK(core.halves(src_a, 3, 16) == WordRun(16));
  CHECK(borrowed[0].value[AdcChannel::y] == 3);
  CHECK(core.warnings.empty());
}

TEST_CASE("Fields of later contexts are where cfg_defines.h has them") {
  const auto at = [](const config::Field& field) { return std::pair{field.wormhole.word, field.wormhole.mask}; };
  CHECK(at(cfg::context_to_dst.of(5)) == std::pair{61U, 0x20'0000U});
  CHECK(at(cfg::tile_address.of(7)) == std::pair{71U, ~0U});
  CHECK(at(cfg::context_x_dim.of(3)) == std::pair{75U, 0xffff'0000U});
  CHECK(at(cfg::context_out_format.of(6)) == std::pair{82U, 0xf000'0000U});
}

TEST_CASE("The context counter goes round, with or without unpacking") {
  UnpackBench core(Arch::blackhole);
  core.store_counting();
  core.set(cfg::log2_contexts, 1);
  core.set(cfg::tile_offset.of(1), 64);
  for (int face = 0; face < 3; ++face) core.run(unpacr | 0x8 | next_out_z);
  CHECK(tabulate(3, [&](uint32_t face) { return core.halves(src_a, 16 * face, 1)[0]; }) == WordRun{1, 513, 1});

  core.set(cfg::uses_last_context, 1);
  core.set(cfg::last_context, 2);
  core.bank(src_a).data_valid = true;
  CHECK(tabulate(4, [&](uint32_t) {
          core.run(0x4200'2000);
          return core.registers.threads[0].unpack_context[src_a];
        }) == WordRun{2, 0, 1, 2});
  CHECK(core.run(0x4200'0002) > 0);
  CHECK(core.bank(src_a).version == 3);
}

TEST_CASE("Without contexts, the row pointer can advance a face at a time") {
  UnpackBench core(Arch::wormhole);
  core.store_counting();
  core.set_both(cfg::uncompressed, 1);
  core.set_both(cfg::advances_src_row, 1);
  core.set(config::src_a_set_by_address, 0);
  core.set(cfg::out_base, 2 * 64);
  for (const int which : {src_a, src_b}) {
    for (int face = 0; face < 3; ++face) core.run(0x4200'0000 | which * to_b | next_in_z | (face == 2 ? flip : 0));
    CHECK(core.halves(which, 0, 768) == counting(1, 768));
    CHECK(core.registers.threads[0].src_row[which] == 0);
  }
  CHECK(core.warnings.empty());
}

TEST_CASE("Tilize mode strides after 16 datums on Wormhole, and 32 on Blackhole") {
  const auto [arch, width] = GENERATE(std::pair{Arch::wormhole, 16U}, std::pair{Arch::blackhole, 32U});
  UnpackBench core(arch);
  core.store_counting();
  core.set(cfg::tilize, 1);
  core.set(cfg::tilize_stride, 2 * 136 / 16);
  core.run(unpacr);
  CHECK(core.halves(src_a, 0, 256) ==
        tabulate(256, [width = width](uint32_t i) { return 1 + i / width * 136 + i % width; }));
  CHECK(core.warnings.empty());
}

TEST_CASE("Haloize mode transposes each face of SrcA, and a part of one fills columns") {
  UnpackBench core(Arch::wormhole);
  core.store_counting();
  core.set(cfg::haloize, 1);
  const uint32_t count = GENERATE(1024, 256 + 32, 7);
  core.select(0, count - 1);
  core.run(unpacr);
  CHECK(core.halves(src_a, 0, 1024) == tabulate(1024, [&](uint32_t i) {
          const uint32_t from = i / 256 * 256 + i % 16 * 16 + i / 16 % 16;
          return from < count ? from + 1 : 0;
        }));
}

TEST_CASE("A column shift drops the first columns, and upsampling spreads the datums") {
  UnpackBench core(Arch::wormhole);
  core.store_counting();
  core.bank(src_a).rows[0].fill(99 << 16);
  SECTION("shift") {
    core.set(cfg::column_shift.of(0), 13);
    core.run(unpacr);
    CHECK(core.halves(src_a, 0, 4) == WordRun{14, 15, 16, 99});
    CHECK(core.halves(src_a, 1, 4) == WordRun{30, 31, 32, 0});
  }
  SECTION("upsampling") {
    const uint32_t interleaves = GENERATE(0, 1);
    core.set(cfg::log2_upsampling, 2);
    core.set(cfg::interleaves, interleaves);
    core.select(0, 1);
    core.run(unpacr);
    const uint32_t gap = 99 * interleaves;
    CHECK(core.halves(src_a, 0, 9) == WordRun{1, gap, gap, gap, 2, gap, gap, gap, 99});
  }
}

TEST_CASE("Rows past SrcA's last wrap round, which only Blackhole defines") {
  const Arch arch = GENERATE(Arch::wormhole, Arch::blackhole);
  UnpackBench core(arch);
  core.store_counting();
  core.adc(src_a, 1).set(AdcChannel::y, 56);
  core.run(unpacr);
  CHECK(core.halves(src_a, 0, 128) == counting(129, 128));
  CHECK(core.warnings.size() == (arch == Arch::wormhole ? 1 : 0));
}

TEST_CASE("Addresses past the limit go back by the FIFO's size") {
  UnpackBench core(Arch::wormhole);
  core.store_counting();
  core.set(cfg::fifo_limit, (tile + 128) / 16 - 1);
  core.set(cfg::fifo_size, 128 / 16);
  core.run(unpacr);
  CHECK(core.halves(src_a, 0, 256) == tabulate(256, [](uint32_t i) { return 1 + i % 64; }));
}

TEST_CASE("A row search takes whole blobs") {
  UnpackBench core(Arch::wormhole);
  core.store_counting();
  core.set_both(cfg::blobs_per_plane, 3);
  core.set_both(cfg::low_blob_starts, 0x520);
  core.set(cfg::context_blob_starts, 0xc30);
  core.adc(src_a, 0).value = {2, 2, 0, 0};
  core.adc(src_b, 0).value = {1, 1, 0, 0};
  core.run(unpacr | row_search);
  core.run(unpacr | row_search | to_b);
  CHECK(core.halves(src_a, 0, 80) == tabulate(80, [](uint32_t i) { return i < 64 ? 193 + i : 0; }));
  CHECK(core.halves(src_b, 0, 80) == tabulate(80, [](uint32_t i) { return i < 48 ? 33 + i : 0; }));
}

TEST_CASE("Decompression restores the zeros, for a row, a part of one, or several") {
  // Four rows of 64, in which each stored datum is followed by 0, 1, 2 or 9 zeros: 16 datums to a row.
  constexpr std::array<uint32_t, 4> runs{0, 1, 2, 9};
  UnpackBench core(Arch::wormhole);
  core.set(cfg::context_uncompressed.of(0), 0);
  core.set(cfg::context_x_dim.of(0), 64);
  core.set(cfg::y_dim, 4);
  core.set(cfg::z_dim, 1);
  core.store(tile, {0, 16, 32, 48, 64}, 16);
  for (const uint32_t group : {0, 1}) {
    core.store(tile + 16 + 80 * group, counting(1 + 32 * group, 32), 16);
    core.store(tile + 16 + 80 * group + 64, tabulate(32, [&](uint32_t i) { return runs[i % 4]; }), 4);
  }
  WordRun plain;
  for (uint32_t i = 0; i < 64; ++i) {
    plain.push_back(i + 1);
    plain.resize(plain.size() + runs[i % 4]);
  }
  const auto [x, y, last, search, first, count] =
      GENERATE(std::array<uint32_t, 6>{0, 3, 63, 0, 192, 64}, std::array<uint32_t, 6>{2, 2, 39, 0, 130, 38},
               std::array<uint32_t, 6>{2, 1, 0, row_search, 64, 128});
  for (SrcBank::Row& row : core.bank(src_a).rows) row.fill(99 << 16);
  core.select(x, last);
  core.adc(src_a, 0).set(AdcChannel::y, y);
  core.run(unpacr | search);
  WordRun expected(plain.begin() + first, plain.begin() + first + count);
  expected.push_back(99);
  CHECK(core.halves(src_a, 0, count + 1) == expected);
  CHECK(core.warnings.empty());
}

TEST_CASE("Blackhole can broadcast a row of SrcB to eight") {
  UnpackBench core(Arch::blackhole);
  core.store_counting();
  core.select(0, 15);
  core.run(unpacr | to_b | 0x20);
  CHECK(core.halves(src_b, 0, 144) == tabulate(144, [](uint32_t i) { return i < 128 ? 1 + i % 16 : 0; }));
}

TEST_CASE("An address outside L1 is an error, but the last face in it can be read") {
  UnpackBench core(GENERATE(Arch::wormhole, Arch::blackhole));
  core.l1.back() = 0x3f;
  core.set(cfg::tile_address.of(0), (core.l1.size() - 512) / 16 - 1);
  core.run(unpacr | next_in_z);
  CHECK(core.bank(src_a).rows[15][15] == 0x3f00'0000);
  CHECK_THROWS_WITH(core.run(unpacr), mentions("outside L1"));
}

TEST_CASE("An UNPACR takes as long as its bytes need at the throttle's speed") {
  using enum DataFormat;
  const auto cycles = [](Arch arch, DataFormat format, uint32_t throttle, uint32_t last = 255) {
    UnpackBench core(arch, format, format == fp32 ? tf32 : format);
    core.set(cfg::throttle, throttle);
    core.select(0, last);
    return core.run(unpacr);
  };
  CHECK(cycles(Arch::wormhole, bf16, 2) == 8);
  CHECK(cycles(Arch::wormhole, bf16, 0) == 32);
  CHECK(cycles(Arch::wormhole, fp32, 2) == 16);
  CHECK(cycles(Arch::wormhole, bfp8, 2) == 4);
  CHECK(cycles(Arch::wormhole, bfp2, 2) == 4);
  CHECK(cycles(Arch::wormhole, bf16, 2, 0) == 2);
  CHECK(cycles(Arch::blackhole, bf16, 0) == 4);
}

}  // namespace
}  // namespace sfpusim::tensix::unpack_test
