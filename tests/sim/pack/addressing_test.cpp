// Which datums a PACR takes, and where it puts them.
#include <numeric>

#include "tests/sim/pack/pack_bench.hpp"
#include "tests/support/catch.hpp"

namespace sfpusim::tensix::pack_test {
namespace {

/// What `numbered_bench` holds in these rows.
Words numbered_rows(const Words& rows) {
  Words values;
  for (const uint32_t row : rows) {
    for (uint32_t column = 0; column < 16; ++column) values.push_back(0x1000 + 16 * row + column);
  }
  return values;
}

}  // namespace

TEST_CASE("Wormhole's four packers untilize a tile, eight rows each") {
  PackBench bench = numbered_bench(Arch::wormhole);
  for (uint32_t i = 0; i < 4; ++i) {
    bench.set(field::dst_offset, i / 2 * 32 + i % 2 * 8, i);
    bench.set_own(field::l1_destination, i, tile_address / 16 - 1 + 32 * i);
  }
  bench.set(field::modifier, 15, 0);
  bench.set(field::modifier, 1 << 4 | 1, 1);
  bench.set_columns(0, 15);
  for (int row = 0; row < 8; ++row) {
    bench.run(pacr | selecting(15));
    bench.adc()[0].add(AdcChannel::y, 1);
    bench.run(pacr | selecting(15) | with_modifier(1));
  }
  bench.run(pacr | selecting(15) | flush | last);
  Words rows;
  for (uint32_t i = 0; i < 64; ++i) rows.push_back(i / 32 * 32 + i % 2 * 16 + i % 32 / 2);
  CHECK(bench.datums(1024) == numbered_rows(rows));
}

TEST_CASE("Blackhole reads a row through each interface") {
  PackBench bench = numbered_bench(Arch::blackhole);
  bench.set_columns(0, 15);
  bench.adc()[0].set(AdcChannel::y, 4);
  for (const uint32_t interfaces : {0b0101, 0b1010, 0b0111}) bench.run(pacr | selecting(interfaces));
  bench.run(pacr | strided | last);
  CHECK(bench.datums(11 * 16) == numbered_rows({4, 6, 5, 7, 4, 5, 6, 4, 12, 20, 28}));
  CHECK(bench.warnings.empty());

  bench.set(field::stops_at_end_of_face, 1);
  bench.set(field::rows_per_face, 6);
  for (int i = 0; i < 3; ++i) bench.run(pacr | with_modifier(1));
  CHECK(bench.datums(10 * 16) == numbered_rows({4, 5, 6, 7, 8, 9, 12, 13, 14, 15}));
}

TEST_CASE("Blackhole untilizes with strided reads of a remapped Dst") {
  const bool wide = GENERATE(false, true);
  PackBench bench(Arch::blackhole, wide, bf16, bf16);
  bench.registers.dst.remapped = bench.registers.dst.swizzled = true;
  Words words(1024);
  for (uint32_t i = 0; i < words.size(); ++i) words[i] = (0x1000 + i) << 16;
  bench.fill(words);
  bench.set(field::input_z_stride, 32 * 32);
  bench.set(field::modifier, 1, 0);
  bench.set_columns(0, 15);
  Words rows;
  for (uint32_t i = 0; i < 32; ++i) {
    bench.run(pacr | strided | selecting(3) | with_modifier(i == 15 ? 2 : 0) | (i == 31 ? last : 0));
    rows.insert(rows.end(), {i / 16 * 32 + i % 16, i / 16 * 32 + i % 16 + 16});
  }
  CHECK(bench.datums(1024) == numbered_rows(rows));
}

TEST_CASE("Rows wrap round Dst, and a 16-bit read can be made to see the 32-bit rows") {
  PackBench bench = numbered_bench(GENERATE(Arch::wormhole, Arch::blackhole));
  bench.registers.dst.narrow_is_wide = true;
  bench.set(field::dst_offset, 1020);
  bench.adc()[0].set(AdcChannel::y, 12);
  bench.set_columns(0, bench.arch == Arch::wormhole ? 63 : 15);
  bench.run(pacr | last);
  CHECK(bench.datums(64) == numbered_rows({16, 17, 18, 19}));
}

TEST_CASE("Output is buffered in lines, and moves only after Last or Flush") {
  PackBench bench = numbered_bench(GENERATE(Arch::wormhole, Arch::blackhole));
  bench.set_columns(9, 13);
  bench.run(pacr | selecting(1));
  CHECK(bench.l1[tile_address] == untouched);
  bench.set(field::l1_destination, 0x1ff);
  bench.run(pacr | selecting(1) | zero_write);
  bench.run(pacr | selecting(1) | flush);
  Words expected{0x1009, 0x100a, 0x100b, 0x100c, 0x100d};
  expected.resize(16);
  expected.push_back(untouched * 0x101);
  CHECK(bench.datums(17) == expected);
  bench.run(pacr | selecting(1) | last);
  CHECK(bench.read(0x2000, 1, 16) == Words{0x1009});
}

TEST_CASE("The output address has counters, an offset and a ring") {
  const Arch arch = GENERATE(Arch::wormhole, Arch::blackhole);
  PackBench bench = numbered_bench(arch);
  bench.set_columns(0, 0);
  bench.set(field::l1_destination, 0x100);
  bench.set(field::omits_header, 1);
  bench.set(field::output_y_stride, 0x11);
  bench.set(field::modifier, 3 << 6, 0);
  bench.run(pacr | flush);
  bench.set(field::adds_offset, 1);
  bench.packers.write_tdma_register(0xffb1'101c, 1 << 16 | 5);
  bench.set(field::ring_limit, 0x80);
  bench.set(field::ring_size, 0x40);
  bench.run(pacr | selecting(1) | last);
  CHECK(bench.read(16 * (0x100 + (arch == Arch::wormhole ? 0x30 : 3) + 5 - 0x80), 1, 16) == Words{0x1000});
  CHECK(bench.adc()[1].value[AdcChannel::y] == 6);
}

TEST_CASE("PACR can use another thread's counters, and Blackhole's another context") {
  const Arch arch = GENERATE(Arch::wormhole, Arch::blackhole);
  PackBench bench = numbered_bench(arch);
  bench.set(field::adc_thread, 2);
  bench.adc(2)[0].set(AdcChannel::w, 1);
  bench.run(pacr | selecting(1) | other_thread | (arch == Arch::blackhole ? 2 << 13 : 0) | with_modifier(1) | last);
  CHECK(bench.datums(1) == Words{0x1400});
  CHECK(bench.adc(2)[0].value[AdcChannel::y] == 4);
  CHECK(bench.adc(0)[0].value[AdcChannel::y] == 0);
  if (arch == Arch::wormhole) return;
  bench.set_own(field::l1_destination, 3, 0x1ff);
  bench.run(pacr | selecting(1) | 3 << 21 | last);
  CHECK(bench.read(0x2000, 1, 16) == Words{0x1300});
}

TEST_CASE("Edge masks are chosen by face and row, and rows that ZEROACC cleared read as zero") {
  const Arch arch = GENERATE(Arch::wormhole, Arch::blackhole);
  const bool infinite = GENERATE(false, true);
  PackBench bench = numbered_bench(arch);
  bench.registers.dst.valid[40] = false;
  bench.set(field::masks_to_minus_infinity, infinite);
  bench.set(field::edge_mask, 0x00f1, 2);
  bench.set(field::row_set, 2 << 2 * 5 | 1 << 2 * 6, 3);
  if (arch == Arch::wormhole) {
    bench.set(field::row_set_selector, 3 << 2);
  } else {
    bench.set(field::masks_by_face, 1);
    bench.set(field::face_set, 3 << 2);
  }
  Words expected(1024);
  std::iota(expected.begin(), expected.end(), 0x1000);
  for (uint32_t column = 0; column < 16; ++column) {
    if ((0x00f1 >> column & 1) == 0) expected[16 * 21 + column] = infinite ? 0xff80 : 0;
    expected[16 * 22 + column] = infinite ? 0xff80 : 0;
    expected[16 * 40 + column] = 0;
  }
  for (int tile = 0; tile < 2; ++tile) {
    bench.pack_tile();
    CHECK(bench.datums(1024) == expected);
  }
}

TEST_CASE("Wormhole's masks and downsampling count datums, wherever in a row they start") {
  PackBench bench = numbered_bench(Arch::wormhole);
  bench.set(field::row_set, 1 << 2);
  bench.set(field::downsample_mask, 0x8101);
  bench.set_columns(5, 5 + 32);
  bench.run(pacr | last);
  CHECK(bench.datums(7) == Words{0x1005, 0x100d, 0x1014, 0, 0, 0, 0x1025});
}

TEST_CASE("Blackhole pads rows with zeros, and writes long runs of them") {
  PackBench bench = numbered_bench(Arch::blackhole);
  bench.set_columns(0, 1);
  bench.run(pacr | selecting(3) | 1 << 18);
  bench.run(pacr | selecting(3) | 5 << 18);
  bench.set_columns(0, 319);
  bench.run(pacr | zero_write | last);
  Words expected(48 + 320);
  expected[0] = expected[32] = 0x1000;
  expected[1] = expected[33] = 0x1001;
  expected[16] = expected[34] = 0x1010;
  expected[17] = expected[35] = 0x1011;
  expected.push_back(untouched * 0x101);
  CHECK(bench.datums(expected.size()) == expected);
}

TEST_CASE("The first packer can read L1") {
  PackBench bench(GENERATE(Arch::wormhole, Arch::blackhole), false, bf16, fp32);
  bench.set(field::reads_l1, 1);
  bench.set(field::input_base, 0x3000);
  bench.write(0x3000, {0x3f80, 0x7fc1, 0x8001}, 16);
  bench.set_columns(1, 2);
  bench.run(pacr | selecting(1) | last);
  CHECK(bench.datums(2) == Words{0x7fc1'0000, 0x8001'0000});
}

TEST_CASE("A tile that does not fit in L1 is an error") {
  PackBench bench = numbered_bench(GENERATE(Arch::wormhole, Arch::blackhole));
  bench.set(field::l1_destination, 1U << 31 | (bench.l1.size() / 16 - 100));
  CHECK_THROWS_WITH(bench.pack_tile(), mentions("outside L1"));
}

TEST_CASE("A tile takes a cycle for every 64 bytes") {
  CHECK(PackBench(Arch::wormhole, false, bf16, bf16).pack_tile() == 32);
  CHECK(PackBench(Arch::wormhole, true, fp32, fp32).pack_tile() == 64);
  CHECK(PackBench(Arch::blackhole, false, bf16, bf16).pack_tile() == 32);
}

}  // namespace sfpusim::tensix::pack_test
