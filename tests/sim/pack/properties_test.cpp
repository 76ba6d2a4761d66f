// Seeded properties of the packers.
#include <algorithm>

#include "base/error.hpp"
#include "tests/sim/pack/pack_bench.hpp"
#include "tests/support/catch.hpp"

namespace sfpusim::tensix::pack_test {

TEST_CASE("Vectors pack what single datums do") {
  // Counting exponents changes no output, and only the path for single datums can do it.
  constexpr std::array formats{fp32, tf32, bf16, bfp8, bfp4, int32, int16, int8};
  std::mt19937 random(2);
  for (int trial = 0; trial < 300; ++trial) {
    CAPTURE(trial);
    const DataFormat output = formats[random() % formats.size()];
    const DataFormat intermediate = random() % 2 == 0 ? output : formats[random() % formats.size()];
    PackBench bench(trial % 2 == 0 ? Arch::wormhole : Arch::blackhole, random() % 2 == 0, intermediate, output);
    for (const config::Field& flag :
         {field::reads_raw, field::reads_unsigned, field::rounds_to_10_bits, field::accumulates}) {
      bench.set(flag, random() % 3 == 0);
    }
    bench.set(field::relu_mode, random() % 2 == 0 ? 0 : random());
    bench.set(field::relu_threshold, 0x3c00 + random() % 0x400);
    bench.set(field::row_set, random() % 2 == 0 ? 0 : sparse_word(random));
    bench.set(field::edge_mask, random(), 1);
    bench.registers.dst.remapped = bench.registers.dst.swizzled = trial % 4 == 1;
    Words words = awkward_words(random, 128);
    for (uint32_t& word : words) word &= output == int8 && random() % 2 == 0 ? sign_mask | 0x1ff : ~0U;
    bench.fill(words);
    bench.registers.dst.valid[random() % 8] = false;
    Words old = awkward_words(random, 128);
    for (uint32_t& word : old) word >>= bench.bits == 16 ? 16 : 0;
    bench.write(tile_address, old, bench.bits == 16 ? 16 : 32);
    bench.set_columns(0, bench.arch == Arch::wormhole ? 63 : 15);

    PackBench by_datum = bench;
    by_datum.set(field::counts_exponents, 1);
    for (PackBench* each : {&bench, &by_datum}) {
      each->run(pacr | with_modifier(1));
      each->run(pacr | last);
      each->run(0x4540'4880);  // SETDMAREG: the largest exponent, to GPR 0.
    }
    REQUIRE((bench.l1 == by_datum.l1));
    REQUIRE(bench.registers.threads[0].gpr[0] == by_datum.registers.threads[0].gpr[0]);
  }
}

TEST_CASE("Compressed rows expand to what was packed") {
  std::mt19937 random(3);
  for (uint32_t trial = 0; trial < 12; ++trial) {
    CAPTURE(trial);
    constexpr uint32_t rows = 4;
    PackBench bench(trial % 2 == 0 ? Arch::wormhole : Arch::blackhole, true, int32, int32);
    bench.set(field::uncompressed, 0);
    bench.set(field::row_starts_size, 1);
    Words words(128 * rows);
    for (size_t i = 128; i < words.size(); ++i) words[i] = random() % (1 + 3 * trial) == 0 || i % 128 == 9 ? i : 0;
    bench.fill(words);
    bench.set_columns(0, bench.arch == Arch::wormhole ? 63 : 15);
    for (uint32_t row = 1; row <= rows; ++row) {
      bench.run(pacr | with_modifier(1) | concat);
      bench.run(pacr | with_modifier(1) | (row == rows ? last : 0));
    }

    const Words starts = bench.read(tile_address, rows + 1, 16);
    Words expanded;
    for (uint32_t row = 0; row < rows; ++row) {
      for (uint32_t run = starts[row]; run < starts[row + 1]; ++run) {
        const uint32_t group = tile_address + 16 + run / 32 * (128 + 16);
        const uint32_t zeros = bench.read(group + 128, 32, 4)[run % 32];
        expanded.push_back(bench.read(group + run % 32 * 4, 1, 32)[0]);
        expanded.resize(expanded.size() + zeros);
        if (run + 1 == starts[row + 1]) CHECK(zeros == 0);
      }
      CHECK(expanded.size() == 128 * (row + 1));
    }
    CHECK(expanded == words);
    CHECK(starts[1] == 128 / 16 + 1);
    CHECK(bench.packers.read_tdma_register(0xffb1'1020) == 1);
  }
}

TEST_CASE("Random words on random configuration leave Dst alone, and fail only outside L1") {
  std::mt19937 random(4);
  PackBench bench = numbered_bench(GENERATE(Arch::wormhole, Arch::blackhole));
  const Dst before = bench.registers.dst;
  int finished = 0;
  for (int trial = 0; trial < 400; ++trial) {
    for (uint32_t& word : bench.registers.config[0]) word = trial % 2 == 0 ? random() : sparse_word(random);
    for (uint32_t i = 0; i < 4; ++i) bench.set(field::modifier, random(), i);
    for (uint32_t thread = 0; thread < thread_count; ++thread) {
      for (uint32_t axis = 0; axis < 8; ++axis) bench.adc(thread)[axis / 4].set(axis % 4, random() % 40);
    }
    if (trial % 4 != 0) {
      // Else nearly every address would be outside L1.
      for (const config::Field& zero : {field::output_base, field::output_y_stride, field::output_z_stride,
                                        field::output_w_stride, field::input_w_stride, field::input_base}) {
        bench.set(zero, 0);
      }
      for (const config::Field& small : {field::l1_destination, field::row_starts_size, field::exponents_size}) {
        bench.set_all(small, random() % 300);
      }
      for (const config::Field& zero : {field::adds_offset, field::l1_source}) bench.set_all(zero, 0);
      for (uint32_t i = 0; i < 4; ++i) bench.set(field::ring_size, 0, field::section(i & 2, bench.arch) + i % 2 * 2);
    }
    bench.registers.dst.remapped = trial % 3 == 0;
    bench.packers.write_tdma_register(0xffb1'1000 + random() % 0x120 * 4, random());
    bench.packers.read_tdma_register(0xffb1'1000 + random() % 0x120 * 4);
    for (const uint32_t opcode : {0x41, 0x41, 0x45, 0x41, 0x4a}) {
      try {
        finished += bench.packers.execute(opcode << 24 | random() >> 8, bench.context(random() % 3)) > 0 ? 1 : 0;
      } catch (const Error& error) {
        CHECK_THAT(error.what(), mentions("outside L1"));
        if (random() % 2 == 0) bench.packers = {};
      }
    }
  }
  CHECK(finished > 1200);
  CHECK((bench.registers.dst.rows == before.rows));
}

}  // namespace sfpusim::tensix::pack_test
