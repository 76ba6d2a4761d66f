// The vector unit of the card, on examples.
#include <bit>

#include "sim/tensix/sfpu/block_store.hpp"
#include "tests/sim/sfpu/rig.hpp"
#include "tests/support/catch.hpp"

using namespace sfpusim;
using namespace sfpusim::tensix;

namespace {

using Kind = Diagnostic::Kind;

struct Fresh {
  BlockCache cache;
  SfpuRig rig;

  explicit Fresh(Arch arch = Arch::wormhole, bool wide = false, bool ignore_hazards = false)
      : cache(arch, ignore_hazards), rig(cache, arch, wide) {}
};

std::string each_row(std::string_view body) {
  return fmt::format(
      ".rept 32\nSFPLOAD L0, 0, 0, 0\n{}\nSFPSTORE 0, L0, 0, 0; TTINCRWC 0, 2, 0, 0\n.endr\n"
      "TTSETRWC 0, 0, 0, 0, 0, 4",
      body);
}

std::vector<uint32_t> tile_of(float value) { return std::vector(tile_elements, bits_of(value)); }

/// Macro 0 doubles what it loads, and stores it back three cycles later.
std::string doubling_macro(int misc) {
  return fmt::format(
      "SFPMULI L12, bf16(2), 0; SFPLOADI L0, 0x0400, 2; SFPLOADI L0, 0x1300, 8; SFPCONFIG 4, 0, 0\n"
      "SFPCONFIG 8, {}, 1; SFPNOP",
      misc);
}

const std::string early_store = "SFPLOAD L0, 0, 0, 0\nSFPMULI L0, bf16(3), 0\nSFPSTORE 0, L0, 0, 0";

}  // namespace

TEST_CASE("one block serves every tile and every core") {
  for (const bool wide : {false, true}) {
    Fresh core(Arch::wormhole, wide);
    const std::string triple = each_row("SFPMULI L0, bf16(3), 0; SFPNOP");
    for (const uint32_t base : {0, 64, 192, 512, 576}) {
      SfpuRig rig(core.cache, Arch::wormhole, wide);
      rig.fill(base, 1.5F);
      rig.set(config::math_dst_offset, base);
      CHECK(rig.run(triple) == 32 * 5 + 1);
      CHECK((rig.read(base) == tile_of(4.5F)));
      CHECK(rig.warnings.empty());
    }
    CHECK(core.cache.misses() == 1);
  }
}

TEST_CASE("a full store of blocks lets the old ones go") {
  Fresh core;
  sfpu::BlockStore store(Arch::wormhole, false, 32 << 10);
  sfpu::UnitState state;
  state.known.fill({0, true});
  const Context context = core.rig.context();
  std::vector<std::weak_ptr<const sfpu::Block>> made;
  for (int i = 0; i < 200; ++i) {
    const std::vector<Pushed> words = pushed(fmt::format("SFPMULI L0, {}, 0", 0x4000 + i), Arch::wormhole);
    const sfpu::Call call(words, 0, state, context);
    made.push_back(store.find(call, hash_of(call)));
  }
  size_t bytes = 0;
  for (const auto& block : made) bytes += block.expired() ? 0 : block.lock()->bytes();
  CHECK(made.front().expired());
  CHECK((bytes > 0 && bytes <= 32 << 10));
}

TEST_CASE("immediates and registers that keep changing become inputs") {
  Fresh core(Arch::blackhole, true);
  for (int k = 1; k <= 60; ++k) {
    core.rig.fill(0, 2);
    core.rig.run(fmt::format("SFPLOADI L0, bf16({}), 0; SFPCONFIG 12, 0, 0", k));
    core.rig.run(each_row(fmt::format("SFPLOADI L1, bf16({}), 0; SFPMAD L0, L0, L12, L1, 0", 100 - k)));
    REQUIRE((core.rig.read(0) == tile_of(static_cast<float>(2 * k + 100 - k))));
  }
  CHECK(core.cache.misses() <= 12);
}

TEST_CASE("loads and stores follow the address modifiers, the base and the format of SrcB") {
  Fresh core;
  SfpuRig& rig = core.rig;
  rig.set(config::dst_modifier, 4, 6);
  rig.set(config::upper_address_modifiers, 1);
  rig.set(config::dst_base, 16);
  rig.run("SFPSTORE 0, L10, 0, 2; SFPSTORE 0, L11, 0, 2");
  CHECK((std::array{rig.at(16), rig.at(20), rig.at(20, 1)} == std::array{1.0F, -1.0F, 0.0F}));
  CHECK(rig.registers.threads[0].rwc.dst.value == 8);

  rig.set(config::sfpu::src_b_format, static_cast<uint32_t>(config::DataFormat::fp16));
  rig.run("SFPSTORE 0, L10, 0, 0");
  CHECK(rig.registers.dst.held(24, 0) == 15);  // An fp16's exponent is held last.
}

TEST_CASE("the two views of Dst overlap") {
  Fresh core(Arch::wormhole, true);
  for (const uint32_t base : {0, 64}) {
    core.rig.write(base, std::vector<uint32_t>(dst_columns, 0x1234'5678));
    core.rig.set(config::math_dst_offset, base);
    core.rig.run(fmt::format("SFPLOAD L0, {}, 6, 0; SFPSTORE 4, L0, 4, 0", base + low_half));
    CHECK(core.rig.read(base + 4, 1)[0] == 0x5678);
  }
}

TEST_CASE("a row that is not valid loads as zero, until a store to any of its lanes") {
  Fresh core;
  SfpuRig& rig = core.rig;
  rig.fill(0, 5);
  std::fill_n(rig.registers.dst.valid.begin(), 4, false);
  // Only lane 0 is enabled for the store.
  rig.run(
      "SFPLOAD L0, 0, 0, 0; SFPSTORE 4, L0, 0, 0; SFPSETCC L15, 0, 6; SFPSTORE 0, L10, 0, 0; SFPENCC 0, 0\n"
      "SFPLOAD L0, 0, 0, 0; SFPSTORE 8, L0, 0, 0");
  CHECK((std::array{rig.at(4), rig.at(8), rig.at(8, 2), rig.at(9)} == std::array{0.0F, 1.0F, 5.0F, 0.0F}));
  CHECK(rig.registers.dst.valid[0]);
  CHECK_FALSE(rig.registers.dst.valid[1]);
}

TEST_CASE("a write stays in flight from one call to the next, until time passes") {
  const std::vector<Pushed> words = pushed(early_store, Arch::wormhole);
  for (const uint32_t idle : {0, 1}) {
    Fresh core;
    core.rig.fill(0, 2);
    core.rig.run(std::span(words).first(2));
    core.rig.unit.idle(idle, core.rig.context());
    core.rig.run(std::span(words).last(1));
    CHECK(core.rig.at(0) == (idle == 0 ? 2 : 6));
    REQUIRE(core.rig.warnings.size() == 1 - idle);
    if (idle != 0) continue;
    const auto& [kind, pc, message, related_pc] = core.rig.warnings[0];
    CHECK((kind == Kind::hazard && pc == 3 && related_pc == 2));
  }
}

TEST_CASE("a RISC-V bubble, or ignoring hazards, gives the new value") {
  std::vector<Pushed> words = pushed(early_store, Arch::wormhole);
  for (const bool ignore_hazards : {false, true}) {
    Fresh core(Arch::wormhole, false, ignore_hazards);
    for (const uint16_t gap : {0, 1, 0}) {
      words[2].gap = gap;
      core.rig.fill(0, 2);
      core.rig.run(words);
      CHECK(core.rig.at(0) == (ignore_hazards || gap != 0 ? 6 : 2));
    }
    CHECK(core.rig.warnings.size() == (ignore_hazards ? 0 : 3));
  }
}

TEST_CASE("a load macro's store goes to the tile that it loaded from, as time passes") {
  for (const Arch arch : card_archs) {
    Fresh core(arch);
    SfpuRig& rig = core.rig;
    rig.run(doubling_macro(0));
    rig.fill(64, 3);
    rig.set(config::math_dst_offset, 64);
    rig.run("SFPLOADMACRO 0, 0, 0, 0");
    rig.set(config::math_dst_offset, 0);
    rig.unit.idle(2, rig.context());
    CHECK((rig.unit.busy() && rig.at(64) == 3));
    rig.unit.idle(1, rig.context());
    CHECK((!rig.unit.busy() && rig.at(64) == 6 && rig.at(0) == 0));
    CHECK(rig.warnings.empty());
  }
}

TEST_CASE("STALLWAIT waits for load macros, and reports those that count instructions") {
  for (const Arch arch : card_archs) {
    for (const int misc : {0, 0x800}) {
      Fresh core(arch);
      core.rig.run(doubling_macro(misc));
      core.rig.fill(0, 3);
      const int vector_unit = arch == Arch::wormhole ? 0x4000 : 0x800;
      CHECK(core.rig.run(fmt::format("SFPLOADMACRO 0, 0, 0, 0; TTSTALLWAIT 2, {}", vector_unit)) == 5);
      CHECK(core.rig.at(0) == 6);
      CHECK(core.rig.warnings.size() == (misc == 0 ? 0 : 1));
    }
  }
}

TEST_CASE("a load macro's configuration may come from data, if it is the same in every lane") {
  Fresh core;
  core.rig.run(doubling_macro(0));
  core.rig.fill(0, 3);
  core.rig.fill(64, float_of(0x1300'0000));  // The store alone.
  core.rig.run(
      "SFPLOAD L0, 64, 0, 0; SFPCONFIG 5, 0, 0; SFPNOP; SFPLOADMACRO 4, 0, 0, 0; SFPMOV L0, L10, 0; SFPNOP; SFPNOP");
  CHECK(core.rig.at(0) == 1);
}

TEST_CASE("what an earlier kernel left is reported where it is read, once it is stored") {
  Fresh core(Arch::blackhole);
  SfpuRig& rig = core.rig;
  const std::string init = "SFPLOADI L0, bf16(2), 0; SFPCONFIG 12, 0, 0";
  const auto scale = [&] {
    rig.fill(0, 3);
    rig.run("SFPLOAD L0, 0, 0, 0; SFPMOV L1, L5, 0\n\nSFPMUL L0, L0, L12, L9, 0");
    CHECK(rig.warnings.empty());
    rig.run("SFPSTORE 0, L0, 0, 0");
    CHECK(rig.at(0) == 6);
  };
  rig.run(init);
  scale();
  CHECK(rig.warnings.empty());
  rig.unit.begin_kernel();
  scale();
  REQUIRE(rig.warnings.size() == 1);
  const auto [kind, pc, message, related_pc] = rig.warnings[0];
  CHECK((kind == Kind::uninitialized && pc == 3 && related_pc == 1 && message.starts_with("L12")));

  rig.warnings.clear();
  rig.run("SFPLOADI L2, 1, 10; SFPLOADI L2, 1, 8; SFPXOR L3, L3; SFPSTORE 0, L2, 0, 0; SFPSTORE 0, L3, 0, 0");
  CHECK(rig.warnings.empty());
}

TEST_CASE("a seed starts lane n 96 - 2n steps on, and each rounding takes a step") {
  const auto step = [](uint32_t state) {
    return state >> 1 | (std::popcount(state & 0x8020'0003) % 2 == 0 ? sign_mask : 0);
  };
  Fresh core(Arch::wormhole, true);
  core.rig.unit.seed(1234);
  core.rig.run(each_row("SFPSTOCHRND L0, L0, L0, 1, 0, 0") + "\nSFPMOV L0, L9, 8; SFPSTORE 0, L0, 4, 0");
  const std::vector<uint32_t> words = core.rig.read(0);
  for (size_t lane = 0; lane < 32; ++lane) {
    uint32_t state = 1234;
    for (size_t i = 0; i < 96 - 2 * lane + 32; ++i) state = step(state);
    CHECK(words[2 * lane] == state);
  }
}

TEST_CASE("a register keeps the last value that a predicated write gave each lane") {
  for (const int sense : {0, 4}) {
    Fresh core(Arch::wormhole, true);
    std::vector<uint32_t> in(tile_elements);
    for (uint32_t i = 0; i < in.size(); ++i) in[i] = bits_of(static_cast<float>(i)) | (i * i % 97 < 3 ? 0 : sign_mask);
    core.rig.write(0, in);
    core.rig.run("SFPLOADI L1, 0, 0");
    core.rig.run(each_row(fmt::format("SFPSETCC L0, 0, {}; SFPMOV L1, L0, 0; SFPENCC 0, 0", sense)));
    core.rig.run("SFPSTORE 64, L1, 0, 0");
    std::vector<uint32_t> expected(64);
    for (uint32_t first = 0; first < in.size(); first += 64) {
      for (uint32_t i = 0; i < 64; ++i) {
        const uint32_t word = in[first + i % 32 * 2 + i / 32];
        if (((word & sign_mask) != 0) == (sense == 0)) expected[i % 32 * 2] = word;
      }
    }
    CHECK((core.rig.read(64, 64) == expected));
  }
}

TEST_CASE("an error names its word, and the words before it have run") {
  Fresh core;
  uint32_t pc = 0;
  try {
    core.rig.run("SFPNOP\nSFPSTORE 0, L10, 0, 0\nSFPPOPC\nSFPSTORE 0, L11, 0, 0");
  } catch (const ErrorAt& error) {
    pc = error.pc;
    CHECK(std::string(error.what()).starts_with("SFPPOPC pops"));
  }
  CHECK((pc == 3 && core.rig.at(0) == 1));
}

TEST_CASE("Blackhole's stack counter is set by SETRWC, and steps in format 10") {
  Fresh core(Arch::blackhole, true);
  core.rig.set(config::sfpu::stack_step, 4);
  core.rig.run(".ttinsn 0x37000410");
  core.rig.run("SFPSTORE 0, L10, 10, 0; SFPSTORE 0, L11, 10, 0; SFPLOAD L0, 0, 10, 0; SFPLOAD L1, 0, 10, 0");
  core.rig.run("SFPSTORE 64, L0, 0, 0; SFPSTORE 68, L1, 0, 0");
  CHECK((std::array{core.rig.at(64), core.rig.at(68)} == std::array{-1.0F, 1.0F}));
}
