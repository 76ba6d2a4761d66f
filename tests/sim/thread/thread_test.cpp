#include <random>

#include "sim/tensix/tensix.hpp"
#include "sim/tensix/thread/settings.hpp"
#include "tests/support/bench_core.hpp"
#include "tests/support/catch.hpp"

using namespace sfpusim;
using namespace sfpusim::tensix;

namespace {

constexpr uint32_t op(Opcode opcode, uint32_t fields = 0) { return static_cast<uint32_t>(opcode) << 24 | fields; }
constexpr uint32_t set_low_half(uint32_t gpr, uint32_t value) { return op(Opcode::setdmareg, value << 8 | 2 * gpr); }
constexpr uint32_t add_to(uint32_t gpr, uint32_t amount) {
  return op(Opcode::adddmareg, 1 << 23 | gpr << 12 | amount << 6 | gpr);
}
constexpr uint32_t nop = op(Opcode::nop);

struct Coprocessor {
  BenchCore core;
  BlockCache cache;
  Tensix tensix;

  explicit Coprocessor(Arch arch = Arch::wormhole)
      : core(arch), cache(arch, false), tensix(arch, core.l1, {}, core, cache) {}

  void push(uint32_t thread, std::initializer_list<uint32_t> words) {
    for (const uint32_t word : words) {
      const Pushed pushed{word};
      REQUIRE(tensix.push(thread, {&pushed, 1}) == 1);
    }
  }
  uint32_t gpr(uint32_t thread, uint32_t index) { return tensix.registers.threads[thread].gpr[index]; }
};

std::vector<uint32_t> expansion(const MopExpander& mop, uint32_t word, Arch arch = Arch::wormhole) {
  std::vector<uint32_t> words;
  mop.expand(word, arch, [&](uint32_t each) { words.push_back(each); });
  return words;
}

}  // namespace

TEST_CASE("MOP's two templates expand as the manual has them") {
  using Words = std::vector<uint32_t>;
  CHECK(expansion({{0, 3, 20, 10, 11, 12, 13, 30, 31}}, 1 << 16 | 0b10) == Words{10, 11, 12, 13, 20, 30, 31});
  CHECK(expansion({{2, 2, 1, 8, 9, 3, 4, 6, 5}}, 1 << 23) == Words{1, 3, 4, 3, 5, 8, 9, 1, 3, 4, 3, 6, 8, 9});
  CHECK(expansion({{1, 3, nop, nop, 9, 3, nop, 6, 5}}, 1 << 23) == Words{3, 3, 6});
  CHECK(expansion({{1, 3, nop, nop, 9, 3, nop, 6, 5}}, 1 << 23 | 2 << 10 | 1, Arch::blackhole) == Words{5, 6});
  CHECK(expansion({{1, 0, nop, 8, nop, 3, nop, 6, 5}}, 1 << 23).size() == 129);
}

TEST_CASE("a MOP can play the replay buffer, which wraps round") {
  Coprocessor c;
  c.push(1, {op(Opcode::replay, 31 << 14 | 2 << 4 | 1), add_to(0, 1), add_to(0, 10)});
  CHECK(c.gpr(1, 0) == 0);
  const uint32_t play = op(Opcode::replay, 31 << 14 | 2 << 4);
  c.tensix.frontend(1).mop.config = {1, 3, nop, nop, nop, play, nop, play, play};
  c.push(1, {op(Opcode::mop, 1 << 23)});
  CHECK(c.gpr(1, 0) == 33);
}

TEST_CASE("SEMWAIT holds up only the units that it names, and all that follows them") {
  Coprocessor c;
  const uint32_t semaphore = 1 << (2 + 3);
  c.push(2, {op(Opcode::semwait, 0x20 << 15 | semaphore | 1), op(Opcode::setc16, 1 << 16 | 7), set_low_half(4, 5),
             op(Opcode::setc16, 1 << 16 | 8)});
  CHECK(c.tensix.registers.threads[2].config[1] == 7);
  CHECK_FALSE(c.tensix.advance(2));
  CHECK(c.tensix.wait_of(2).what == "Tensix semaphore 3 to rise above 0, before SETDMAREG");
  c.push(0, {op(Opcode::sempost, semaphore)});
  CHECK(c.tensix.advance(2));
  CHECK(c.gpr(2, 4) == 5);
  CHECK(c.tensix.registers.threads[2].config[1] == 8);
}

TEST_CASE("a mutex lets one thread through at a time") {
  Coprocessor c;
  c.push(0, {op(Opcode::atgetm, 2)});
  c.push(1, {op(Opcode::atgetm, 2), set_low_half(0, 1)});
  CHECK(c.gpr(1, 0) == 0);
  c.push(0, {op(Opcode::atrelm, 2)});
  c.tensix.advance(1);
  CHECK(c.gpr(1, 0) == 1);
}

TEST_CASE("the release of a Src bank waits for the bank, unless nothing else can move") {
  Coprocessor c;
  const uint32_t release_b = op(Opcode::setrwc, 2 << 22);
  c.push(1, {release_b});
  CHECK_FALSE(c.tensix.is_idle(1));
  c.push(0, {op(Opcode::setdvalid, 2)});
  CHECK(c.tensix.advance(1));
  CHECK_FALSE(c.tensix.registers.src[src_b].banks[0].data_valid);
  c.push(1, {release_b});
  CHECK(c.tensix.advance_regardless());
  CHECK(c.tensix.is_idle(1));
}

TEST_CASE("scalar instructions move words between registers, L1 and the configuration") {
  Coprocessor c(Arch::blackhole);
  c.push(0,
         {set_low_half(1, 0x10), set_low_half(2, 0xbeef), set_low_half(3, 4),
          op(Opcode::storeind, 1 << 23 | 1 << 21 | 6 << 14 | 2 << 12 | 2 << 6 | 1),
          op(Opcode::atincget, 31 << 14 | 1 << 12 | 3 << 6 | 1), op(Opcode::wrcfg, 2 << 16 | 209),
          op(Opcode::rmwcib1, 0x0f << 16 | 0x35 << 8 | 209), op(Opcode::cfgshiftmask, 1 << 23 | 3 << 20 | 7 << 15 | 70),
          op(Opcode::rdcfg, 5 << 16 | 70), op(Opcode::storereg, 5 << 18 | 0x4'0010 / 4)});
  CHECK(c.core.l1[0x104] == 0xef + 8);  // The store stepped its offset to 8, which was then added.
  CHECK(c.gpr(0, 3) == 0xbeef);
  CHECK(c.tensix.registers.config[1][209] == 0xb5ef);  // It is global, so both banks have it.
  CHECK(c.core.mapped[0xffb4'0010] == 0xef);
}

TEST_CASE("address counters are set, stepped and returned") {
  Coprocessor c;
  c.push(0, {op(Opcode::setadczw, 4 << 21 | 3 << 18 | 5 << 12 | 0b0100),
             op(Opcode::incadczw, 4 << 21 | 3 << 18 | 2 << 12)});
  const AdcChannel& channel = c.tensix.registers.threads[2].adc[packer_adc][1];
  CHECK(channel.value[AdcChannel::z] == 7);
  c.push(2, {op(Opcode::addrcrzw, 4 << 21 | 1 << 12 | 0b0100)});
  CHECK(channel.value[AdcChannel::z] == 6);
}

TEST_CASE("a setting that is applied at once does what pushing it does") {
  using enum Opcode;
  const Arch arch = GENERATE(Arch::wormhole, Arch::blackhole);
  Coprocessor pushed(arch);
  Coprocessor applied(arch);
  std::mt19937 random(17);
  std::array<int, 2> ways{};
  for (int i = 0; i < 6000; ++i) {
    const uint32_t thread = random() % thread_count;
    const Opcode opcode = std::array{setc16, setdmareg, rmwcib0, rmwcib1, rmwcib2, rmwcib3}[random() % 6];
    const uint32_t word = op(opcode, random() & (opcode == setc16 ? 0x7f'ffff : 0xff'ffff));
    pushed.push(thread, {word});
    const bool at_once = apply_setting(word, *applied.tensix.open_to_settings(thread));
    if (!at_once) applied.push(thread, {word});
    ++ways[at_once];
    const Registers& ours = applied.tensix.registers;
    const Registers& theirs = pushed.tensix.registers;
    CAPTURE(word);
    REQUIRE((ours.config == theirs.config && ours.threads[thread].config == theirs.threads[thread].config &&
             ours.threads[thread].gpr == theirs.threads[thread].gpr));
  }
  CHECK(applied.core.warnings == pushed.core.warnings);
  CHECK(std::ranges::min(ways) > 1000);
}

TEST_CASE("a thread that waits or records is not open to settings") {
  Coprocessor c;
  c.push(0, {op(Opcode::semwait, 0x20 << 15 | 1 << 2 | 1)});
  c.push(1, {op(Opcode::replay, 2 << 4 | 1)});
  CHECK(c.tensix.open_to_settings(0) == nullptr);
  CHECK(c.tensix.open_to_settings(1) == nullptr);
  CHECK(c.tensix.open_to_settings(2) != nullptr);
}

TEST_CASE("after any random words, and their faults, a coprocessor can be put back to work") {
  const Arch arch = GENERATE(Arch::wormhole, Arch::blackhole);
  Coprocessor c(arch);
  std::mt19937 random(13);
  c.tensix.begin_kernel();
  int faults = 0;
  for (int i = 0; i < 12'000; ++i) {
    const uint32_t thread = random() % thread_count;
    // Sparse operands reach further than dense ones, which are mostly out of range.
    const auto kept = random();
    const Pushed word{static_cast<uint32_t>(random() % 0xba << 24 | (random() & kept & 0xff'ffff))};
    try {
      if (c.tensix.push(thread, {&word, 1}) == 0 || i % 64 == 0) c.tensix.abandon_kernel();
      c.tensix.advance((thread + 1) % thread_count);
    } catch (const Error&) {
      ++faults;
      c.tensix.abandon_kernel();
    }
  }
  CHECK(faults > 0);
  c.tensix.abandon_kernel();
  c.push(0, {set_low_half(0, 3), add_to(0, 4)});
  CHECK(c.gpr(0, 0) == 7);
}
