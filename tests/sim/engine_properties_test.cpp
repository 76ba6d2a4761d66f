// Seeded properties: the vector MAD against its definition, and the optimiser and its proofs against plain execution.
#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <random>

#include "arch/isa.hpp"
#include "arch/mad.hpp"
#include "sim/assembly/assembler.hpp"
#include "sim/launch/core_group.hpp"
#include "sim/launch/switched/switched_launch.hpp"
#include "tests/support/catch.hpp"

using namespace sfpusim;

namespace {

constexpr size_t tile_words = 1024;
using Tiles = std::vector<uint32_t>;

struct Random {
  std::mt19937 engine;

  uint32_t word() { return engine(); }
  uint32_t below(uint32_t limit) { return engine() % limit; }
  int between(int low, int high) { return low + static_cast<int>(below(high - low + 1)); }
  template <class T>
  T one_of(std::initializer_list<T> choices) {
    return choices.begin()[below(choices.size())];
  }

  /// Fractions with long runs of ones or zeros make ties, carries and cancellation common.
  uint32_t with_exponent(int exponent) {
    const uint32_t run = (1U << below(24)) - 1;
    const auto fraction = one_of({word(), word(), word() | run, word() & ~run, word() | ~run, word() & run, run, ~run});
    return (word() & sign_mask) | std::clamp(exponent, 0, 255) << 23 | (fraction & fraction_mask);
  }
  uint32_t any_float() {
    return with_exponent(one_of({between(0, 255), between(120, 134), between(120, 134), 0, 255}));
  }
};

/// Each core runs `tiles` tiles in turn. `words` is every core's first tile, then every core's second.
Tiles run_tiles(const Schedule& schedule, size_t cores, size_t dst_tiles, Tiles words) {
  CoreGroup group(schedule, cores);
  group.init();
  const size_t size = dst_tiles * tile_words;
  for (size_t first = 0; first < words.size(); first += cores * size) {
    for (size_t core = 0; core < cores; ++core) group.write(core, 0, {&words[first + core * size], size});
    group.run(0, cores);
    for (size_t core = 0; core < cores; ++core) group.read(core, 0, {&words[first + core * size], size});
  }
  return words;
}

Workload workload_of(const Program& program, int dst_tiles = 1) {
  return {.arch = program.arch,
          .dst_format = program.arch == Arch::grayskull ? DstFormat::bf16 : DstFormat::fp32,
          .passes = {{std::make_shared<Program>(program), 0}},
          .dst_tiles = dst_tiles};
}

/// What the resolver can know about an operand of the MAD: that it is a constant, or that some bits are clear.
struct Knowledge {
  uint32_t mask = ~0U;
  std::optional<uint32_t> constant;

  [[nodiscard]] uint32_t of(uint32_t word) const { return constant.value_or(word & mask); }
  [[nodiscard]] std::string loading(int lreg) const {
    const std::string set = fmt::format("SFPLOADI L{0}, hi16({1}), 8; SFPLOADI L{0}, lo16({1}), 10\n",
                                        constant ? lreg : 7, constant.value_or(mask));
    return constant ? set : set + fmt::format("SFPLOAD L{0}, {1}, 4, 0; SFPAND L{0}, L7\n", lreg, lreg * 64);
  }
};

Knowledge random_knowledge(Random& random, uint32_t likely_constant) {
  const uint32_t narrow = ~0U << random.one_of({11, 12, 13, 16, 23});
  switch (random.below(8)) {
    case 0: return {.constant = likely_constant | (random.word() & sign_mask)};
    case 1: return {.constant = random.any_float()};
    case 2: return {.constant = random.with_exponent(random.between(120, 134)) & narrow};
    case 3:
    case 4: return {.mask = narrow};
    default: return {};
  }
}

/// Tiles of a, b and c. The product's size is alike all through, so that whole vectors stay on each fast path.
Tiles mad_inputs(Random& random, const std::array<Knowledge, 3>& known) {
  const int product = known[2].constant ? exponent_field(*known[2].constant) - random.between(-3, 3)
                                        : random.one_of({127, 127, -1, 0, 1, 2, 32, 37, 50, 75, 247, 251, 254});
  const int spread = random.one_of({0, 1, 3, 30});
  const int lift = random.one_of({0, 0, 1, 2, -3, 26, -26});
  const bool wild = random.below(8) == 0;
  Tiles words(3 * tile_words);
  for (size_t i = 0; i < tile_words; ++i) {
    const int first = known[1].constant ? product + 127 - exponent_field(*known[1].constant)
                                        : (product + 127) / 2 + random.between(-60, 60);
    const uint32_t a = known[0].of(wild ? random.any_float() : random.with_exponent(first));
    const uint32_t b = known[1].of(wild ? random.any_float() : random.with_exponent(product + 127 - exponent_field(a)));
    const uint32_t cancelling = (bits_of(float_of(a) * float_of(b)) ^ sign_mask) + random.between(-2, 2);
    const uint32_t c =
        wild ? random.any_float() : random.with_exponent(product + lift + random.between(-spread, spread));
    words[i] = a;
    words[tile_words + i] = b;
    words[2 * tile_words + i] = known[2].of(lift == 0 && random.below(4) == 0 ? cancelling : c);
  }
  return words;
}

/// Random but legal code, with hazards and unset registers left in.
class ProgramMaker {
 public:
  ProgramMaker(Random& random, Arch arch, bool crosses_lanes)
      : random_(random), arch_(arch), crosses_lanes_(crosses_lanes) {}

  Program make() {
    Program program{.arch = arch_};
    for (int lreg = random_.between(0, 2); lreg < registers(); ++lreg) {
      add({.opcode = Opcode::sfploadi, .vd = lreg, .imm = random_.between(0x3d00, 0x4100)});
    }
    program.init = std::exchange(steps_, {});
    add({.opcode = Opcode::sfpload, .vd = 0});
    add_block(0);
    add({.opcode = Opcode::sfpstore, .vd = random_.between(0, 2)});
    add({.opcode = Opcode::incrwc, .dst = arch_ == Arch::grayskull ? 4 : 2});
    for (int row = 0; row < (arch_ == Arch::grayskull ? 16 : 32); ++row) {
      program.tile.insert(program.tile.end(), steps_.begin(), steps_.end());
    }
    return program;
  }

 private:
  [[nodiscard]] int registers() const { return arch_ == Arch::grayskull ? 4 : 8; }
  void add(const Instruction& instruction) { steps_.push_back({.word = encode(instruction, arch_)}); }
  int source() { return random_.one_of({0, 0, 1, 2, random_.between(0, registers() - 1), random_.between(0, 14)}); }

  void add_block(int depth) {
    for (int count = random_.between(1, 5); count > 0; --count) {
      if (depth == 3 || random_.below(4) != 0) {
        add_operation(depth);
        continue;
      }
      add({.opcode = Opcode::sfppushc});
      add({.opcode = Opcode::sfpsetcc, .vc = source(), .mod = random_.one_of({0, 2, 4, 6})});
      add_block(depth + 1);
      if (random_.below(2) == 0) {
        add({.opcode = Opcode::sfpcompc});
        add_block(depth + 1);
      }
      add({.opcode = Opcode::sfppopc});
    }
  }

  void add_operation(int depth) {
    const std::span<const InstructionForm> forms = instruction_forms();
    using enum Opcode;
    const Opcode opcode = random_.one_of(
        {sfpmad, sfpmov, forms[random_.below(forms.size())].opcode, forms[random_.below(forms.size())].opcode});
    const bool moves = opcode == sfptransp || opcode == sfpshft2 || opcode == sfpswap || opcode == sfpconfig;
    if (!is_sfpu(opcode) || find_form(opcode, arch_) == nullptr || opcode == sfploadmacro) return;
    if (moves && !crosses_lanes_) return;
    Instruction in{.opcode = opcode,
                   .va = source(),
                   .vb = source(),
                   .vc = source(),
                   .vd = random_.between(0, 3),
                   .mod = random_.below(2) == 0 ? 0 : random_.between(0, 15),
                   .imm = random_.between(0, 0xffff),
                   .rounding = random_.between(0, 1)};
    if (opcode == sfploadi) in.mod = random_.one_of({0, 1, 2, 4, arch_ == Arch::grayskull ? 0 : 8});
    if (opcode == sfpload || opcode == sfpstore) in = {.opcode = opcode, .vd = in.vd};
    if (opcode == sfpshft2) in.mod %= 7;
    if (opcode == sfpconfig) in.vd = random_.between(11, 15);
    if (opcode == sfppushc && (arch_ != Arch::blackhole || depth == 0 || in.mod == 0)) return;
    if (opcode == sfppopc && (arch_ == Arch::grayskull || in.mod == 0)) return;
    add(in);
  }

  Random& random_;
  Arch arch_;
  bool crosses_lanes_;
  std::vector<Step> steps_;
};

Tiles random_tiles(Random& random, size_t count, Arch arch) {
  Tiles words(count * tile_words);
  for (uint32_t& word : words) word = random.any_float() & (arch == Arch::grayskull ? bf16_mask : ~0U);
  return words;
}

template <class Check>
void for_random_programs(uint32_t count, bool crosses_lanes, Check check) {
  for (uint32_t seed = 0; seed < count; ++seed) {
    Random random{std::mt19937(seed)};
    const Program program = ProgramMaker(random, all_archs[seed % 3], crosses_lanes).make();
    INFO("seed " << seed);
    check(program, random);
  }
}

constexpr uint32_t trials = 150;

}  // namespace

TEST_CASE("every vector form of SFPMAD is the scalar one", "[engine]") {
  for (uint32_t seed = 0; seed < 2 * trials; ++seed) {
    Random random{std::mt19937(seed)};
    const Arch arch = seed % 2 == 0 ? Arch::wormhole : Arch::blackhole;
    const std::array known{random_knowledge(random, bits_of(1)), random_knowledge(random, bits_of(0.25F)),
                           random_knowledge(random, 0)};
    const bool predicated = seed % 8 < 2;
    const std::string text = fmt::format(
        ".rept 32\n{}{}{}{}\nSFPMAD L2, L0, L1, L2, 0; SFPENCC 0, 0; SFPSTORE 0, L2, 4, 0; TTINCRWC 0, 2, 0, 0\n.endr",
        known[0].loading(0), known[1].loading(1), known[2].loading(2), predicated ? "SFPSETCC L0, 0, 0" : "");
    const Schedule schedule = resolve(workload_of(assemble({"mad.s", text}, arch), 3));
    for (int tile = 0; tile < 4; ++tile) {
      const Tiles in = mad_inputs(random, known);
      const Tiles out = run_tiles(schedule, 1, 3, in);
      for (size_t i = 0; i < tile_words; ++i) {
        const auto [a, b, c] = std::tuple(in[i], in[tile_words + i], in[2 * tile_words + i]);
        const uint32_t expected = predicated && (a & sign_mask) == 0 ? c : mad(a, b, c, arch);
        if (out[i] == expected) continue;
        FAIL(fmt::format("seed {}: {:08x} * {:08x} + {:08x} is {:08x}, not {:08x}", seed, a, b, c, expected, out[i]));
      }
    }
  }
}

TEST_CASE("SFPMAD takes no short cut just outside the cases where one is right", "[engine]") {
  struct Edge {
    std::string_view why;
    std::array<Knowledge, 3> known;
    std::array<uint32_t, 3> operands;
    uint32_t wormhole;
    uint32_t blackhole;
  };
  const Knowledge bf16{.mask = bf16_mask};
  const Knowledge power_of_two{.mask = ~fraction_mask};
  const Knowledge no_exponent{.mask = ~exponent_mask};
  const Knowledge zero{.constant = 0};
  // The results are ttsim's. Half of 00ffffff is 2^-150 short of 2^-126, to which an IEEE multiply rounds it.
  const std::array<Edge, 4> edges{{
      {"a carry of two places", {bf16, bf16, {}}, {0xb4ff'0000, 0xc0ff'0000, 0x34e1'c369}, 0x368d'1cb6, 0x368d'1cb7},
      {"a product that underflows", {{{}, {}, zero}}, {bits_of(0.5F), 0x00ff'ffff, 0}, 0, smallest_normal_bits},
      {"an underflow that cancels", {power_of_two, {}, {}}, {bits_of(0.5F), 0x00ff'ffff, 0x8080'0000}, 0, sign_mask},
      {"a denormal made by a mask", {no_exponent, {}, zero}, {bits_of(1.5F), bits_of(0x1p126F), 0}, 0, 0},
  }};
  for (const Edge& edge : edges) {
    // Multiplying by one first proves that a is not denormal, until it is masked.
    const std::string text = fmt::format(
        "SFPLOAD L3, 0, 4, 0; SFPMULI L3, bf16(1), 0; SFPNOP; SFPSTORE 0, L3, 4, 0\n"
        "{}{}{}SFPMAD L2, L0, L1, L2, 0; SFPNOP; SFPSTORE 0, L2, 4, 0",
        edge.known[0].loading(0), edge.known[1].loading(1), edge.known[2].loading(2));
    Tiles in;
    for (const uint32_t operand : edge.operands) in.insert(in.end(), tile_words, operand);
    for (const Arch arch : {Arch::wormhole, Arch::blackhole}) {
      INFO(edge.why << " on " << name(arch));
      const Tiles out = run_tiles(resolve(workload_of(assemble({"edge.s", text}, arch), 3)), 1, 3, in);
      CHECK(out[0] == (arch == Arch::wormhole ? edge.wormhole : edge.blackhole));
    }
  }
}

TEST_CASE("Grayskull's vector SFPMAD is the scalar one", "[engine]") {
  Random random{std::mt19937(1)};
  for (const auto& [mode, offset] : {std::pair{0, 0.0F}, {1, 0.5F}, {3, -0.5F}}) {
    const std::string text = fmt::format(
        ".rept 16\nSFPLOAD L0, 0, 1; SFPLOAD L1, 64, 1; SFPLOAD L2, 128, 1; SFPMAD L2, L0, L1, L2, {}\n"
        "TTNOP; TTNOP; SFPSTORE 0, L2, 0; TTINCRWC 0, 4, 0, 0\n.endr",
        mode);
    Workload workload = workload_of(assemble({"mad.s", text}, Arch::grayskull), 3);
    workload.wide_stores = true;
    Tiles in(3 * tile_words);
    for (uint32_t& word : in) word = random.any_float() & grayskull_mask;
    Tiles expected = in;
    for (size_t i = 0; i < tile_words; ++i) {
      expected[i] = grayskull_mad(in[i], in[tile_words + i], in[2 * tile_words + i], offset);
    }
    CHECK((run_tiles(resolve(workload), 1, 3, in) == expected));
  }
}

TEST_CASE("optimising changes no result", "[engine]") {
  for_random_programs(trials, true, [](const Program& program, Random& random) {
    Workload workload = workload_of(program);
    const Schedule optimised = resolve(workload);
    workload.optimise = false;
    const Tiles in = random_tiles(random, 6, program.arch);
    REQUIRE((run_tiles(optimised, 2, 1, in) == run_tiles(resolve(workload), 2, 1, in)));
  });
}

TEST_CASE("three tiles in turn are one stream over three tiles", "[engine]") {
  for_random_programs(trials / 2, true, [](const Program& program, Random& random) {
    Program unrolled = program;
    for (int tile = 1; tile < 3; ++tile) {
      unrolled.tile.insert(unrolled.tile.end(), 4, {.word = encode({}, program.arch)});
      unrolled.tile.insert(unrolled.tile.end(), program.tile.begin(), program.tile.end());
    }
    const Tiles in = random_tiles(random, 3, program.arch);
    REQUIRE(
        (run_tiles(resolve(workload_of(program)), 1, 1, in) == run_tiles(resolve(workload_of(unrolled, 3)), 1, 3, in)));
  });
}

TEST_CASE("what is proved of a program holds when it runs", "[engine]") {
  uint32_t pointwise = 0;
  uint32_t fully_set = 0;
  for_random_programs(trials, false, [&](const Program& program, Random& random) {
    Workload workload = workload_of(program);
    const Schedule schedule = resolve(workload);
    Tiles in = random_tiles(random, 3, program.arch);
    Tiles out = run_tiles(schedule, 1, 1, in);
    if (std::ranges::count(schedule.diagnostics, Diagnostic::Kind::uninitialized, &Diagnostic::kind) == 0) {
      ++fully_set;
      workload.unset_registers = random.word();
      REQUIRE((run_tiles(resolve(workload), 1, 1, in) == out));
    }
    if (schedule.pointwise) {
      ++pointwise;
      for (Tiles* words : {&in, &out}) std::rotate(words->begin(), words->begin() + 1237, words->end());
      REQUIRE((run_tiles(schedule, 1, 1, in) == out));
    }
  });
  for (const uint32_t proofs : {pointwise, fully_set}) {
    CHECK(proofs > trials / 10);
    CHECK(proofs < trials);
  }
}

TEST_CASE("following a kernel's lines changes no bit", "[engine]") {
  for_random_programs(trials / 5, true, [](const Program& program, Random& random) {
    const bool wide = program.arch != Arch::grayskull;
    const DType dtype = wide ? DType::float32 : DType::bfloat16;
    const Launch launch{.arch = program.arch,
                        .inputs = {dtype},
                        .output = dtype,
                        .fp32_dest = wide,
                        .steps = {{}, {.kind = LaunchStep::Kind::sfpu, .program = std::make_shared<Program>(program)}}};
    const Tiles words = random_tiles(random, 3, program.arch);
    const Tensor input{{words.size()}, dtype, Layout::flat, Words(words.begin(), words.end())};
    const std::array inputs{&input};
    const Tensor device =
        Executable(launch, {.skip_pack = true, .interlocked = true}).run(inputs, input.shape, Layout::flat, 2);
    const Doubles values =
        switched::SwitchedLaunch(launch).run(inputs, 3, 2, {.marking = switched::Marking::wraps}).values;
    CHECK(std::ranges::equal(device.words, values, [](uint32_t word, double value) {
      return is_nan_bits(word) ? std::isnan(value) : word == bits_of(static_cast<float>(value));
    }));
  });
}
