#include <memory>
#include <random>

#include "arch/config/pack.hpp"
#include "sim/tensix/tensix.hpp"
#include "tests/support/bench_core.hpp"
#include "tests/support/catch.hpp"

namespace sfpusim::tensix {
namespace {

constexpr uint32_t word_of(Opcode opcode, uint32_t fields = 0) { return static_cast<uint32_t>(opcode) << 24 | fields; }

/// Random data and address modifiers, and a packer that takes bf16 rows.
struct Filled : CycleSink {
  BenchCore core;
  BlockCache cache;
  Tensix tensix;
  int64_t cycles = 0;

  Filled(Arch arch, uint32_t seed) : core(arch), cache(arch, false), tensix(arch, core.l1, {}, core, cache) {
    std::mt19937 random(seed);
    Registers& r = core.registers;
    const auto value = [&] { return (random() & 0x807f'0000) | (120 + random() % 12) << 23; };
    for (Src& src : r.src) {
      for (SrcBank& bank : src.banks) {
        bank.data_valid = true;
        for (SrcBank::Row& row : bank.rows) std::ranges::generate(row, value);
      }
    }
    r.dst.valid.fill(true);
    for (uint32_t i = 0; i < 8; ++i) {
      core.set(config::src_modifier, random(), arch == Arch::wormhole ? 2 * i : i);
      core.set(config::dst_modifier, random(), i);
      core.set(config::pack::modifier, std::array<uint32_t, 4>{4, 4, 0x1020, 5}[i % 4], i % 4);
    }
    core.set(config::keeps_data_valid, 3);
    constexpr auto bf16 = static_cast<uint32_t>(config::DataFormat::bf16);
    for (const auto& field :
         {config::pack::intermediate_format, config::pack::input_format, config::pack::output_format})
      core.set(field, bf16);
    core.set(config::pack::uncompressed, 1);
    core.set(config::pack::edge_mask, 0xffff);
    core.set(config::pack::input_y_stride, 32);
    core.set(config::pack::input_z_stride, 512);
    r.threads[1].adc[packer_adc][1].set(AdcChannel::x, 15);
    tensix.registers = r;
    tensix.cycle_sink = this;
  }

  void ran(uint32_t /*thread*/, uint32_t /*word*/, TensixUnit /*unit*/, Ran ran) override { cycles += ran.cycles; }
  void ran_block(uint32_t /*thread*/, Cycles more) override { cycles += more; }
};

std::vector<Pushed> random_runs(std::mt19937& random) {
  using enum Opcode;
  std::vector<Pushed> words;
  const auto add = [&](uint32_t word) { words.push_back({word, static_cast<uint32_t>(4 * words.size() + 4)}); };
  while (words.size() < 200) {
    const uint32_t kind = random() % 6;
    const uint32_t length = 1 + random() % 12;
    const Opcode arithmetic = std::array{mvmul, mvmul, elwadd, elwmul, gapool}[random() % 5];
    const uint32_t copy = word_of(mova2d, random() & 0x79'a038);
    if (kind == 4) add(word_of(replay, 28 << 14 | length << 4 | 1 | (random() & 2)));
    for (uint32_t i = 0; i < length; ++i) {
      if (kind <= 1) add(word_of(arithmetic, random() & (random() % 8 == 0 ? 0xf9'c078 : 0x1'8078)));
      if (kind == 2) add(copy);
      if (kind == 3) add(word_of(pacr, (random() % 4 == 0 ? random() & 3 << 15 : 0) | (random() % 16 == 0 ? 1 : 0)));
      if (kind >= 4)
        add(std::array{word_of(sfploadi, random() % 0x4000), word_of(sfpstore, random() % 64 & ~1U), word_of(sfpnop),
                       copy}[random() % 7 / 2]);
    }
    for (uint32_t i = 0; kind == 4 && i < 2; ++i) add(word_of(replay, 28 << 14 | length << 4));
  }
  return words;
}

}  // namespace

TEST_CASE("words that are pushed together do what they do one at a time") {
  std::mt19937 random(4);
  for (uint32_t trial = 0; trial < 24; ++trial) {
    const Arch arch = trial % 2 == 0 ? Arch::wormhole : Arch::blackhole;
    const std::vector<Pushed> words = random_runs(random);
    const auto together = std::make_unique<Filled>(arch, trial);
    const auto singly = std::make_unique<Filled>(arch, trial);
    REQUIRE(together->tensix.push(1, words) == words.size());
    // A word that waits in the queue is expanded by itself.
    for (const Pushed& word : words) singly->tensix.frontend(1).enqueue({&word, 1}), singly->tensix.advance(1);
    for (Filled* each : {together.get(), singly.get()}) each->tensix.settle(1);
    CAPTURE(trial);
    CHECK((together->tensix.registers.dst.rows == singly->tensix.registers.dst.rows));
    CHECK((together->tensix.registers.threads[1].rwc == singly->tensix.registers.threads[1].rwc));
    CHECK((together->core.l1 == singly->core.l1 && together->core.warnings == singly->core.warnings));
    CHECK(together->cycles == singly->cycles);
  }
}

}  // namespace sfpusim::tensix
