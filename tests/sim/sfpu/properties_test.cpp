// Seeded properties of blocks: neither cutting a stream, nor folding its rows, nor what the cache holds changes
// anything.
#include <random>
#include <thread>

#include "arch/isa.hpp"
#include "sim/launch/core_group.hpp"
#include "tests/sim/sfpu/rig.hpp"
#include "tests/support/catch.hpp"

using namespace sfpusim;
using namespace sfpusim::tensix;

namespace {

using Stream = std::vector<Pushed>;

/// Random code that no card would refuse, with hazards and unset registers left in.
class StreamMaker {
 public:
  StreamMaker(uint32_t seed, Arch arch) : random_(seed), arch_(arch) {}

  uint32_t below(uint32_t limit) { return random_() % limit; }

  Stream init() {
    for (int lreg = pick({0, 0, 2}); lreg < 8; ++lreg)
      add({.opcode = Opcode::sfploadi, .vd = lreg, .imm = 0x3e00 + any(0x300)});
    macros_ = below(3) == 0;
    if (macros_) configure_macros();
    // Index tracking, the column and operand exchanges, and the row mask.
    if (below(4) == 0) add({.opcode = Opcode::sfpconfig, .vd = 15, .mod = 1, .imm = any(0x10000) & 0x31cd});
    add({.opcode = Opcode::sfpnop});
    return std::exchange(words_, {});
  }

  /// `rows` repeats of one body. With `roams`, loads and stores use any format and address.
  Stream tile(int rows, bool roams) {
    roams_ = roams;
    add({.opcode = Opcode::sfpload, .vd = 0});
    add_block(0);
    add({.opcode = Opcode::sfpstore, .vd = any(3)});
    add({.opcode = Opcode::incrwc, .dst = 2});
    const Stream body = std::exchange(words_, {});
    for (int row = 0; row < rows; ++row) words_.insert(words_.end(), body.begin(), body.end());
    for (int i = 0; i < 10; ++i) add({.opcode = Opcode::sfpnop});
    add({.opcode = Opcode::setrwc, .mask = 4});
    return std::exchange(words_, {});
  }

  std::vector<uint32_t> values(size_t count, bool wide) {
    std::vector<uint32_t> words(count);
    for (uint32_t& word : words) {
      word = below(8) == 0 ? random_() : (random_() & 0x83ff'ffff) + 0x3e00'0000;
      word &= wide ? ~0U : bf16_mask;
    }
    return words;
  }

 private:
  int any(uint32_t limit) { return static_cast<int>(below(limit)); }
  int pick(std::initializer_list<int> choices) { return choices.begin()[below(choices.size())]; }
  int source() { return pick({0, 0, 1, 2, any(8), any(16)}); }
  void add(const Instruction& instruction) { words_.push_back({encode(instruction, arch_), ++pc_}); }

  void configure_macros() {
    add({.opcode = Opcode::sfpmad, .va = source(), .vb = source(), .vc = source(), .vd = 12});
    add({.opcode = below(2) == 0 ? Opcode::sfpswap : Opcode::sfpabs, .vc = any(8), .vd = 13, .mod = 1});
    add({.opcode = Opcode::sfpstochrnd, .vd = 14, .mod = 1, .rounding = any(2)});
    for (int macro = 0; macro < 4; ++macro) {
      const auto byte = [&](int choice) { return below(4) == 0 ? 0 : (any(32) << 3 & 0xf8) | choice; };
      add({.opcode = Opcode::sfploadi, .mod = 10, .imm = byte(4) << 8 | byte(5)});
      add({.opcode = Opcode::sfploadi, .mod = 8, .imm = byte(3) << 8 | byte(6)});
      add({.opcode = Opcode::sfpconfig, .vd = 4 + macro});
    }
    if (below(8) != 0) add({.opcode = Opcode::sfpconfig, .vd = 8, .mod = 1, .imm = any(256) << 4});
  }

  void add_block(int depth) {
    for (int count = 1 + any(5); count > 0; --count) {
      if (depth == 2 || below(4) != 0) {
        add_operation();
        continue;
      }
      // A load macro may have one of these discarded, which would unbalance the stack.
      add({.opcode = macros_ ? Opcode::sfpnop : Opcode::sfppushc});
      add({.opcode = Opcode::sfpsetcc, .vc = source(), .mod = pick({0, 2, 4, 6})});
      add_block(depth + 1);
      if (below(2) == 0) {
        add({.opcode = Opcode::sfpcompc});
        add_block(depth + 1);
      }
      add({.opcode = macros_ ? Opcode::sfpencc : Opcode::sfppopc});
    }
  }

  void add_operation() {
    using enum Opcode;
    const std::span<const InstructionForm> forms = instruction_forms();
    const std::array opcodes{sfpmad, sfpstochrnd, sfploadi, below(2) == 0 ? sfpload : sfpstore,
                             macros_ ? sfploadmacro : sfpmad};
    const Opcode opcode = below(2) == 0 ? opcodes[below(opcodes.size())] : forms[below(forms.size())].opcode;
    if (!is_sfpu(opcode) || find_form(opcode, arch_) == nullptr || opcode == sfppushc || opcode == sfppopc) return;
    if (opcode == sfploadmacro && !macros_) return;
    Instruction in{.opcode = opcode,
                   .va = source(),
                   .vb = source(),
                   .vc = source(),
                   .vd = any(5),
                   .mod = pick({0, any(16)}),
                   .imm = any(0x10000),
                   .rounding = pick({0, 0, 1})};
    if (opcode == sfploadi) in.mod = pick({0, 1, 2, 4, 8, 10});
    if (opcode == sfpload || opcode == sfpstore || opcode == sfploadmacro) {
      in = {.opcode = opcode, .vd = in.vd % 4, .index = any(4)};
      in.imm = roams_ ? pick({0, 2, 8, 256, any(1024)}) : pick({0, 64});
      in.mod = roams_ ? pick({0, 0, 0, any(16)}) : 0;
    }
    if (opcode == sfpshft2) in.mod %= 7;
    if (opcode == sfpconfig) in.vd = 11 + any(4);
    add(in);
    if (roams_ && below(8) == 0) words_.back().gap = 1;
    if (roams_ && below(8) == 0) words_.back().expanded = true;
  }

  std::mt19937 random_;
  Arch arch_;
  bool macros_ = false;
  bool roams_ = false;
  uint32_t pc_ = 0;
  Stream words_;
};

Cycles run_in_pieces(SfpuRig& rig, std::span<const Pushed> words, StreamMaker& maker, uint32_t longest) {
  Cycles cycles = 0;
  while (!words.empty()) {
    const size_t count = std::min<size_t>(1 + maker.below(longest), words.size());
    cycles += rig.run(words.first(count));
    words = words.subspan(count);
  }
  return cycles;
}

/// Makes the registers and the PRNG show in Dst.
const std::string reveal = R"(
  SFPENCC 0, 0
  SFPSTORE 200, L0, 4, 0; SFPSTORE 202, L1, 4, 0; SFPSTORE 204, L2, 4, 0; SFPSTORE 206, L3, 4, 0
  SFPSTORE 208, L4, 4, 0; SFPSTORE 210, L5, 4, 0; SFPSTORE 212, L6, 4, 0; SFPSTORE 214, L7, 4, 0
  SFPMOV L0, L9, 8; SFPSTORE 216, L0, 4, 0)";

void require_same(SfpuRig& a, SfpuRig& b) {
  REQUIRE((a.registers.dst.rows == b.registers.dst.rows));
  REQUIRE((a.registers.dst.valid == b.registers.dst.valid));
  REQUIRE((a.registers.threads[0].rwc == b.registers.threads[0].rwc));
  for (size_t i = 0; i < std::min(a.warnings.size(), b.warnings.size()); ++i) {
    INFO(a.warnings[i].message << " | " << b.warnings[i].message);
    if (a.warnings[i] != b.warnings[i]) FAIL("warning " << i << " differs");
  }
  REQUIRE(a.warnings.size() == b.warnings.size());
}

constexpr uint32_t block_trials = 120;

}  // namespace

TEST_CASE("where a stream is cut changes no bit, cycle or warning") {
  size_t warned = 0;
  for (uint32_t seed = 0; seed < 2 * block_trials; ++seed) {
    INFO("seed " << seed);
    const Arch arch = card_archs[seed % 2];
    StreamMaker maker(seed, arch);
    BlockCache cache(arch, seed % 16 >= 14);
    SfpuRig whole(cache, arch, seed % 4 < 2);
    Dst& dst = whole.registers.dst;
    whole.write(0, maker.values(4 * tile_elements, whole.is_wide()));
    if (maker.below(2) == 0) std::ranges::generate(dst.valid, [&] { return maker.below(2) == 0; });
    if (maker.below(4) == 0) std::fill_n(dst.valid.begin(), 64, false);
    dst.remapped = dst.swizzled = arch == Arch::blackhole && maker.below(4) == 0;
    dst.narrow_is_wide = maker.below(8) == 0;
    whole.set(config::sfpu::stack_step, 4);
    whole.unit.seed(seed);
    SfpuRig cut = whole;

    Stream words = maker.init();
    const Stream tile = maker.tile(6, true);
    words.insert(words.end(), tile.begin(), tile.end());
    for (const uint32_t offset : {0U, 64U, 2 * maker.below(512)}) {
      for (SfpuRig* rig : {&whole, &cut}) rig->set(config::math_dst_offset, offset);
      REQUIRE(whole.run(words) == run_in_pieces(cut, words, maker, seed % 3 == 0 ? 2 : 40));
      words = tile;
    }
    warned += whole.warnings.empty() ? 0 : 1;
    for (SfpuRig* rig : {&whole, &cut}) rig->run(reveal);
    require_same(whole, cut);
  }
  CHECK(warned > block_trials / 2);
}

TEST_CASE("blocks give the bits and cycles of a launch") {
  for (uint32_t seed = 0; seed < block_trials; ++seed) {
    INFO("seed " << seed);
    const Arch arch = card_archs[seed % 2];
    const bool wide = seed % 4 < 2;
    StreamMaker maker(seed + 1000, arch);
    const Stream init = maker.init();
    const Stream tile = maker.tile(32, false);
    auto program = std::make_shared<Program>(Program{arch});
    for (const Pushed& word : init) program->init.push_back({.word = word.word});
    for (const Pushed& word : tile) program->tile.push_back({.word = word.word});
    const Schedule schedule = resolve({arch, wide ? DstFormat::fp32 : DstFormat::bf16, {{program, 0}}, 2});
    CoreGroup launch(schedule, 1);
    launch.init();

    BlockCache cache(arch, false);
    SfpuRig rig(cache, arch, wide);
    rig.run(init);
    for (const uint32_t base : {0, 128, 512}) {
      std::vector<uint32_t> words = maker.values(2 * tile_elements, wide);
      rig.set(config::math_dst_offset, base);
      rig.write(base, words);
      launch.write(0, 0, words);
      launch.run(0, 1);
      launch.read(0, 0, words);
      const Cycles cycles = base == 128 ? run_in_pieces(rig, tile, maker, 200) : rig.run(tile);
      REQUIRE(cycles == static_cast<Cycles>(schedule.timelines[0].tile.cycles));
      REQUIRE((rig.read(base, words.size()) == words));
    }
  }
}

TEST_CASE("a block that takes immediates and registers as inputs computes what one that knows them does") {
  for (uint32_t seed = 0; seed < block_trials / 4; ++seed) {
    INFO("seed " << seed);
    const Arch arch = card_archs[seed % 2];
    StreamMaker maker(seed + 2000, arch);
    Stream init = maker.init();
    Stream tile = maker.tile(8, false);
    BlockCache shared(arch, false);
    for (uint32_t core = 0; core < 7; ++core) {
      const auto vary = [&](Pushed& word) { word.word ^= opcode_of(word.word) == Opcode::sfploadi ? core << 5 : 0; };
      std::ranges::for_each(std::span(init).first(4), vary);
      std::ranges::for_each(tile, vary);
      BlockCache own(arch, false);
      std::array rigs{SfpuRig(shared, arch, true), SfpuRig(own, arch, true)};
      const std::vector<uint32_t> words = maker.values(tile_elements, true);
      for (SfpuRig& rig : rigs) {
        rig.write(0, words);
        rig.run(init);
        rig.run(tile);
        rig.run(reveal);
      }
      require_same(rigs[0], rigs[1]);
    }
  }
}

TEST_CASE("any words run or are refused at their own pc") {
  std::mt19937 random(5);
  size_t refused = 0;
  for (const Arch arch : card_archs) {
    BlockCache cache(arch, false);
    for (int trial = 0; trial < 100; ++trial) {
      SfpuRig rig(cache, arch, false);
      std::ranges::generate(rig.registers.threads[0].config, std::ref(random));
      std::ranges::generate(rig.registers.config[0], std::ref(random));
      for (int call = 0; call < 8; ++call) {
        Stream words(1 + random() % 8);
        for (Pushed& word : words) word = {static_cast<uint32_t>(0x7000'0000 + random() % 0x2a00'0000), 4};
        try {
          const Cycles cycles = rig.run(words);
          REQUIRE(cycles >= static_cast<Cycles>(words.size()));
          rig.unit.idle(random() % 3, rig.context());
        } catch (const ErrorAt& error) {
          REQUIRE(error.pc == 4);
          ++refused;
        }
      }
    }
  }
  CHECK(refused > 0);
}

TEST_CASE("host threads can share a cache") {
  StreamMaker maker(3, Arch::wormhole);
  const Stream init = maker.init();
  const Stream tile = maker.tile(32, false);
  BlockCache cache(Arch::wormhole, false);
  SfpuRig alone(cache, Arch::wormhole, true);
  alone.write(0, maker.values(tile_elements, true));
  std::vector<SfpuRig> rigs(3, alone);
  const auto work = [&](SfpuRig& rig, uint32_t seed) {
    StreamMaker cutter(seed, Arch::wormhole);
    rig.run(init);
    for (int i = 0; i < 3; ++i) run_in_pieces(rig, tile, cutter, 60);
  };
  {
    std::vector<std::jthread> threads;
    for (uint32_t i = 0; i < rigs.size(); ++i) threads.emplace_back(work, std::ref(rigs[i]), i / 2);
  }
  work(alone, 9);
  for (SfpuRig& rig : rigs) require_same(rig, alone);
}
