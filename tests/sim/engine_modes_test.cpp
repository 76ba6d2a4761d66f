// The modes that ttsim refuses, and so have no conformance vectors. Expected values are worked out by hand from the
// functional models in Tenstorrent's ISA documentation, and for Grayskull from the vendor's own tests.
#include <fmt/core.h>

#include "sim/assembly/assembler.hpp"
#include "sim/launch/core_group.hpp"
#include "sim/launch/executable.hpp"
#include "tests/support/catch.hpp"

using namespace sfpusim;

namespace {

using enum Arch;
using Lanes = std::vector<uint32_t>;

constexpr std::string_view macros = R"(
.macro put lreg, bits
    SFPLOADI lreg, hi16(bits), 8; SFPLOADI lreg, lo16(bits), 10
.endm
.macro config index, bits
    put L0, bits; SFPCONFIG index, 0, 0; SFPNOP
.endm
)";

std::shared_ptr<const Program> program_of(const std::string& text, Arch arch = wormhole) {
  return std::make_shared<Program>(assemble({"k.s", std::string(macros) + text}, arch));
}

/// One core with one tile of Dst.
struct Core {
  Schedule schedule;
  CoreGroup group;
  Lanes dst = Lanes(1024);

  explicit Core(const Workload& workload) : schedule(resolve(workload)), group(schedule, 1) { group.init(); }
  explicit Core(const std::string& text, Arch arch = wormhole, DstFormat format = DstFormat::fp32)
      : Core(Workload{.arch = arch, .dst_format = format, .passes = {{program_of(text, arch), 0}}}) {}

  /// The word that this lane of a load or store at `address` means.
  uint32_t& at(size_t address, size_t lane = 0) { return dst[address / 4 * 64 + 2 * lane + address / 2 % 2]; }
  float real(size_t address, size_t lane = 0) { return float_of(at(address, lane)); }

  Core& fill(size_t address, const Lanes& lanes) {
    for (size_t lane = 0; lane < 32; ++lane) at(address, lane) = lanes[lane % lanes.size()];
    return *this;
  }
  Core& run() {
    group.write(0, 0, dst);
    for (size_t pass = 0; pass < schedule.timelines.size(); ++pass) group.run(pass, 1);
    group.read(0, 0, dst);
    return *this;
  }
  Lanes lanes(size_t address, size_t count) {
    Lanes words;
    for (size_t lane = 0; lane < count; ++lane) words.push_back(at(address, lane));
    return words;
  }
};

/// L0 after `text`, which finds `inputs` there.
Lanes result_of(const std::string& text, const Lanes& inputs, Arch arch = wormhole) {
  Core core("SFPLOAD L0, 0, 4, 0\n" + text + "\nSFPNOP; SFPENCC 3, 10; SFPSTORE 0, L0, 4, 0", arch);
  return core.fill(0, inputs).run().lanes(0, inputs.size());
}

/// The flags after `text`.
Lanes flags_of(const std::string& text, const Lanes& inputs, Arch arch = wormhole) {
  return result_of(text + "\nSFPMOV L0, L9, 2; SFPLOADI L0, 1, 2", inputs, arch);
}

Lanes floats(std::initializer_list<float> values) {
  Lanes words;
  for (const float value : values) words.push_back(bits_of(value));
  return words;
}

/// Template 0 is L1 * VB + L10 with L1 = 3. Macro 0 gives it the loaded register, then stores after `store_delay`.
std::string mad_macro(int store_delay, int misc = 0x010) {
  return fmt::format("SFPMAD L12, L1, L0, L10, 0; SFPLOADI L1, bf16(3), 0; config 4, {}; config 8, {}\n",
                     0x84 << 8 | (store_delay << 3 | 3) << 24, misc);
}

}  // namespace

TEST_CASE("a load macro pipelines a load, a MAD and a store", "[engine]") {
  const Arch arch = GENERATE(wormhole, blackhole);
  Core core(mad_macro(2) +
                "SFPLOADMACRO 0, 0, 3, 0; SFPLOADMACRO 2, 2, 3, 0; SFPLOADMACRO 3, 4, 3, 0; SFPLOADMACRO 0, 7, 3, 0",
            arch);
  for (const int i : {0, 1, 2, 3}) core.fill(2 * i, floats({1.0F + static_cast<float>(i)}));
  core.run();
  CHECK(std::array{core.real(0), core.real(2), core.real(4), core.real(6, 31)} == std::array{4.0F, 7.0F, 10.0F, 13.0F});
  CHECK(core.schedule.diagnostics.empty());
}

TEST_CASE("nothing stalls inside a load macro, so a store one cycle early gets the loaded value", "[engine]") {
  Core core(mad_macro(1) + "SFPLOADMACRO 0, 0, 3, 0", GENERATE(wormhole, blackhole));
  CHECK(core.fill(0, floats({5})).run().real(0) == 5);
  REQUIRE(core.schedule.diagnostics.size() == 1);
  CHECK(core.schedule.diagnostics[0].kind == Diagnostic::Kind::hazard);
}

TEST_CASE("a load macro's delay counts cycles, or vector instructions if Misc says so", "[engine]") {
  // The store comes on the fourth cycle, or the fourth vector instruction, and the SFPLOADI is the fifth and first.
  const std::string rest = "SFPLOADMACRO 0, 0, 3, 0; .rept 4; TTNOP; .endr; SFPLOADI L0, bf16(9), 0; SFPNOP; SFPNOP";
  CHECK(Core(mad_macro(3, 0x010) + rest).fill(0, floats({5})).run().real(0) == 16);
  CHECK(Core(mad_macro(3, 0x810) + rest).fill(0, floats({5})).run().real(0) == 9);

  const Core unfinished(mad_macro(3, 0x810) + "SFPLOADMACRO 0, 0, 3, 0; SFPNOP");
  REQUIRE(unfinished.schedule.diagnostics.size() == 1);
  CHECK_THAT(unfinished.schedule.diagnostics[0].message, mentions("waits for more instructions"));
}

TEST_CASE("a scheduled instruction takes its sub-unit from an issued one", "[engine]") {
  Core core(mad_macro(2) + "SFPLOADI L2, bf16(2), 0; SFPLOADMACRO 0, 0, 3, 0; SFPMULI L2, bf16(8), 0\n" +
            "SFPNOP; SFPNOP; SFPSTORE 2, L2, 3, 0");
  core.fill(0, floats({5})).run();
  CHECK(std::pair(core.real(0), core.real(2)) == std::pair(16.0F, 2.0F));
  REQUIRE(core.schedule.diagnostics.size() == 1);
  CHECK_THAT(core.schedule.diagnostics[0].message, mentions("is discarded"));
}

TEST_CASE("a load macro chains sub-units, through L16, with its own store format", "[engine]") {
  // Simple: cast. MAD, a cycle later: times 2.5. Round, two after that: to uint8, into L16. Store L16 as int32.
  Core core(
      "SFPCAST L12, L0, 0; SFPMULI L13, bf16(2.5), 0; SFPSTOCHRND L14, L0, L0, 2, 0, 0\n"
      "config 5, 0x635e0d04; SFPCONFIG 8, 4, 1; SFPNOP\n"
      "SFPLOADMACRO 4 + 1, 1, 4, 0; .rept 5; SFPNOP; .endr; SFPSTORE 2, L5, 3, 0");
  core.fill(0, {3, 200, 0}).run();
  CHECK(core.lanes(0, 3) == Lanes{8, 255, 0});
  CHECK(core.lanes(2, 3) == floats({7.5, 500, 0}));
  CHECK(core.schedule.diagnostics.empty());
}

TEST_CASE("a scheduled SFPSWAP clamps against its template's register", "[engine]") {
  Core core(
      "config 14, f32(-2); config 0, 0x920000e1; config 4, 0x13000204; SFPCONFIG 8, 0x10, 1; SFPNOP\n"
      "SFPLOADMACRO 1, 0, 3, 0");
  CHECK(core.fill(0, floats({-5, 3})).run().lanes(0, 2) == floats({-2, 3}));
}

TEST_CASE("a later load macro displaces what was due on the same cycle", "[engine]") {
  Core core(
      "config 4, 0x8b000000; config 5, 0x83000000; SFPCONFIG 8, 3, 1; SFPLOADI L0, bf16(7), 0\n"
      "SFPLOADMACRO 1, 0, 3, 0; SFPLOADMACRO 4 + 1, 2, 3, 0");
  core.run();
  CHECK(std::pair(core.real(0), core.real(2)) == std::pair(0.0F, 7.0F));
}

TEST_CASE("a VD of 12 or more writes a template unless the back door is shut", "[engine]") {
  CHECK(result_of("SFPABS L13, L2, 1; SFPMOV L0, L1, 8", {0}) == Lanes{0x7d0002d1});
  CHECK(Core("config 12, 77; SFPSTORE 0, L12, 4, 0").run().at(0) == 0);
  CHECK(Core("config 12, 77; SFPCONFIG 15, 2, 1; SFPNOP; SFPSTORE 0, L12, 4, 0").run().at(0) == 77);
}

TEST_CASE("indirect registers follow L7 lane by lane", "[engine]") {
  const std::string setup = "SFPMOV L7, L0, 0; SFPLOADI L0, bf16(2), 0; SFPLOADI L1, bf16(3), 0\n";
  CHECK(result_of(setup + "SFPMAD L0, L9, L1, L10, 4", {0, 1, 11, 0x19}) == floats({7, 10, -2, 1}));
  CHECK(result_of(setup + "SFPMAD L3, L1, L1, L9, 8", {0, 1, 8, 0x10}) == floats({9, 2, 2, 9}));
  CHECK(result_of(setup + "SFPADDI L1, bf16(4), 8", {0, 1}) == floats({7, 2}));
  CHECK(result_of(setup + "SFPMULI L1, bf16(4), 10", {0, 1}, blackhole) == floats({-12, 2}));
}

TEST_CASE("stochastic and toward-zero rounding", "[engine]") {
  const auto rounded = [](const std::string& instruction, uint32_t x, uint32_t state, Arch arch = wormhole) {
    Core core("SFPLOAD L0, 0, 4, 0; " + instruction + "; SFPSTORE 0, L0, 4, 0", arch);
    core.group.set_prng(0, Lanes(32, state));
    core.group.init();
    return core.fill(0, {x}).run().at(0);
  };
  const std::string to_bf16 = "SFPSTOCHRND L0, L0, L0, 1, 1, 0";
  CHECK(rounded(to_bf16, 0x3f80'4000, 0xff20'007f) == 0x3f81'0000);
  CHECK(rounded(to_bf16, 0x3f80'4000, 0x0020'0080) == 0x3f80'0000);
  CHECK(rounded(to_bf16, 0x3f80'0000, 0) == 0x3f81'0000);  // The manual's bug: an exact value can go up.
  CHECK(rounded("SFPSTOCHRND L0, L0, L0, 0, 0, 0", 0xbf80'1000, 0) == 0xbf80'2000);
  CHECK(rounded("SFPSTOCHRND L0, L0, L0, 3, 1, 0", bits_of(-2.25F), 0x20'0000) == 0x8000'0003);
  CHECK(rounded("SFPSTOCHRND L0, L0, L0, 3, 1, 0", bits_of(-2.25F), 0x20'0001) == 0x8000'0002);
  CHECK(rounded("SFPSTOCHRND L0, L0, L0, 3, 1, 0", bits_of(0.49F), 0) == 0);
  CHECK(rounded("SFPSTOCHRND L0, L0, L0, 1, 2, 0", 0x3f80'fffe, 0, blackhole) == 0x3f80'0000);
  CHECK(rounded("SFPSTOCHRND L0, L0, L0, 1, 2, 0", 0x3f80'ffff, 0, blackhole) == 0x3f81'0000);
  CHECK(rounded("SFPCAST L0, L0, 1", 0x8100'0001, 0x7e << 9) == bits_of(-16777218.0F));
  CHECK(rounded("SFPCAST L0, L0, 1", 0x8100'0001, 0x80 << 9) == bits_of(-16777216.0F));
  CHECK(rounded("SFPCAST L0, L0, 1", 0x8000'0000, 0) == 0x8000'0000);

  const Lanes integers{0x8000'0006, 5, 0x8000'0001, 0x7fff'ffff};
  CHECK(result_of("SFPSTOCHRND L0, L0, L0, 13, 0, 2", integers) == Lanes{0x8000'0002, 1, 0, 127});
  CHECK(result_of("SFPLOADI L1, 32, 2; SFPSTOCHRND L0, L1, L0, 4, 0, 0", integers) == Lanes{6, 5, 1, 255});
}

TEST_CASE("load and store formats", "[engine]") {
  const auto loaded = [](int format, uint32_t held, Arch arch = wormhole, int lane_config = 0) {
    Core core(fmt::format("SFPCONFIG 15, {}, 1; SFPLOAD L0, 0, {}, 0; SFPSTORE 0, L0, 15, 0; SFPSTORE 2, L0, 14, 0",
                          lane_config, format),
              arch, DstFormat::uint16);
    core.fill(0, {held}).run();
    return core.at(0) << 16 | core.at(2);
  };
  CHECK(loaded(1, 0xc00f) == bits_of(-1.5F));
  CHECK(loaded(1, 0x7fff) == 0x47ff'e000);
  CHECK(loaded(1, 0x7fff, wormhole, 1) == 0x7f80'0000);
  CHECK(loaded(5, 0xfff0) == 0x8000'007f);
  CHECK(loaded(5, 0xfff0, blackhole) == 0x8000'00ff);
  CHECK(loaded(13, 0xfff0) == static_cast<uint32_t>(-1023));
  CHECK(loaded(13, 0xfff0, blackhole) == 0x8000'03ff);
  CHECK(Lanes{loaded(7, 0x9234), loaded(8, 0x9234), loaded(9, 0x9234), loaded(11, 0x9234)} ==
        Lanes{0x9234'0000, 0x8000'1234, 0x9234, 0});

  const auto stored = [](int format, uint32_t x, Arch arch = wormhole) {
    return Core(fmt::format("put L0, {}; SFPSTORE 1, L0, {}, 0", x, format), arch, DstFormat::uint16)
        .fill(0, {1})
        .run()
        .at(0);
  };
  CHECK(Lanes{stored(1, bits_of(-1.5F)), stored(1, bits_of(1e9F)), stored(1, bits_of(-1e-9F))} ==
        Lanes{0xc00f, 0x7fff, 0x8000});
  CHECK(Lanes{stored(5, 0x8000'0005), stored(13, -5U), stored(13, 0x8000'0005, blackhole)} == Lanes(3, 0x80b0));
  CHECK(Lanes{stored(8, 0x8001'9234), stored(11, 7)} == Lanes{0x9234, 0});

  // Format 10 ignores the flags, and all but two bits of the counter.
  Core core("SFPENCC 1, 10; TTINCRWC 0, 6, 0, 0; SFPLOAD L0, 0, 10, 0; SFPSTORE 8, L0, 10, 0");
  CHECK(core.fill(2, {42}).run().at(10) == 42);
}

TEST_CASE("tables", "[engine]") {
  const auto with = [](std::string_view tables, std::string_view lut) {
    return fmt::format("SFPMOV L3, L0, 0\n{}\n{}", tables, lut);
  };
  // 1.5 x + 0.25, then -0.5 x, then 1.
  CHECK(result_of(with("put L0, 0x0820; put L1, 0x90ff; put L2, 0xff00", "SFPLUT L0, 0"), floats({-0.5, 1.5, -8})) ==
        floats({1, -0.75, 1}));
  const std::string_view fp32 =
      "put L0, f32(2); put L1, f32(3); put L2, f32(4); put L4, 0; put L5, f32(1); put L6, f32(-9)";
  CHECK(result_of(with(fp32, "SFPLUTFP32 L0, 0"), floats({-0.5, 1, 2})) == floats({1, 4, -1}));
  CHECK(result_of(with(fp32, "SFPLUTFP32 L0, 4"), floats({-0.5, 1, 2})) == floats({-1, 4, 1}));
  // 7c00 is zero, 3c00 one, 4000 two. Mode 10 writes the register that L7 names.
  const std::string_view fp16 =
      "put L0, 0x40003c00; put L1, 0x7c00bc00; put L2, 0x40003c00; put L4, 0x7c007c00; put L5, 0x7c007c00\n"
      "put L6, 0x7c007c00; put L7, 0";
  CHECK(result_of(with(fp16, "SFPLUTFP32 L5, 10"), floats({0.5, 1.5, 3})) == floats({2, -1, 7}));
  CHECK(result_of(with(fp16, "SFPLUTFP32 L0, 3"), floats({0.25, 0.5, 3.5, 4})) == floats({0.25, 1, 3.5, 8}));
}

TEST_CASE("SFPARECIP's other modes, with entries from the manual's table", "[engine]") {
  CHECK(result_of("SFPARECIP L0, L0, 1, L0", floats({-1, 4}), blackhole) == floats({0.99609375F, 4}));
  CHECK(result_of(
            "SFPARECIP L0, L0, 2",
            {1, 0x3000'1234, 0x3cbd'0000, 0x3cbe'0000, 0x3f31'0001, 0x3f32'0000, 0xbf80'0000, 0x3fff'0000, 0x4100'0007},
            blackhole) == Lanes{0x3f80'0000, 0x3f81'1234, 0x3f82'0000, 0x3f83'0000, 0x3fff'0001, 0x4000'0000,
                                bits_of(-2.703125F), 0x40ea'0000, 0x4080'0007});
}

TEST_CASE("moves across lanes", "[engine]") {
  const auto lanes_of = [](const std::string& text, std::initializer_list<size_t> wanted, Arch arch = wormhole) {
    const Lanes all = result_of("SFPMOV L0, L15, 0; put L1, 31; put L2, 200; put L3, 300\n" + text, Lanes(32), arch);
    Lanes picked;
    for (const size_t lane : wanted) picked.push_back(all[lane]);
    return picked;
  };
  CHECK(lanes_of("SFPSHFT2 L0, L0, 0, 0; SFPIADD L0, L2, 0, 4; SFPIADD L0, L3, 0, 4", {0}) == Lanes{331});
  CHECK(lanes_of("SFPSHFT2 L0, L0, 0, 1; SFPMOV L0, L3, 0", {0, 23, 24}) == Lanes{16, 62, 0});
  CHECK(lanes_of("SFPSHFT2 L0, L0, 0, 2; SFPNOP; SFPMOV L0, L3, 0", {0, 1, 8}) == Lanes{14, 0, 30});
  CHECK(lanes_of("SFPSHFT2 L0, L0, -13, 6", {0}) == Lanes{0});
  CHECK(lanes_of("SFPSHFT2 L0, L0, 2, 6", {0}) == Lanes{800});
  // Wormhole shifts in what the last rotation saw, not zero.
  const std::string shift = "SFPSHFT2 L4, L2, 0, 3; SFPNOP; SFPSHFT2 L0, L0, 0, 4";
  CHECK(lanes_of(shift, {8, 9}) == Lanes{200, 16});
  CHECK(lanes_of(shift, {8, 9}, blackhole) == Lanes{0, 16});
  CHECK(lanes_of("SFPSWAP L0, L1, 4", {1, 9, 17, 25}) == Lanes{2, 31, 34, 31});
  CHECK(lanes_of("SFPSWAP L0, L1, 7", {1, 9, 17, 25}) == Lanes{31, 31, 31, 50});
  CHECK(lanes_of("SFPCONFIG 12, 0, 0; SFPMOV L0, L12, 0", {3, 11, 31}) == Lanes{6, 6, 14});
  CHECK(lanes_of("SFPCONFIG 12, 0, 1; SFPCONFIG 12, 4, 8; SFPMOV L0, L12, 0", {0, 9}) == Lanes{bits_of(0x1p-9F), 2});
}

TEST_CASE("LaneConfig", "[engine]") {
  const auto copied = [](const std::string& configure) {
    Core core("put L0, 9; put L4, 0\n" + configure + "; SFPNOP; SFPLOAD L0, 4, 4, 0; SFPSTORE 8, L0, 4, 0\n" +
              "SFPCONFIG 15, 0, 1; SFPSTORE 12, L4, 4, 0");
    core.fill(4, {1}).fill(6, {2}).run();
    return Lanes{core.at(8, 0), core.at(8, 9), core.at(10, 0), core.at(12, 9)};
  };
  CHECK(copied("SFPCONFIG 15, 0x2000, 1") == Lanes{1, 0, 0, 0});
  CHECK(copied("SFPCONFIG 15, 0x10, 1") == Lanes{0, 0, 0, 0});
  CHECK(copied("SFPCONFIG 15, 0x20, 1") == Lanes{9, 9, 0, 0});
  CHECK(copied("SFPCONFIG 15, 0x40, 1; SFPCONFIG 15, 0x80, 3") == Lanes{0, 0, 2, 0});
  CHECK(copied("SFPCONFIG 15, 0xff, 1; SFPCONFIG 15, 0x4e, 5; SFPCONFIG 15, 2, 7") == Lanes{2, 2, 0, 0x53});
  CHECK(copied("put L0, 0x40; SFPCONFIG 15, 4, 8") == Lanes{1, 2, 0, 0});
}

TEST_CASE("flag modes", "[engine]") {
  // A, the flag, is bit 0 of the input; B, on the stack, is bit 1.
  const std::string pushed =
      "SFPMOV L1, L0, 0; SFPSHFT L1, L0, 30, 1; SFPSETCC L1, 0, 0; SFPPUSHC; SFPENCC 0, 0\n"
      "SFPSHFT L0, L0, 31, 1; SFPSETCC L0, 0, 0\n";
  const auto table = [](const Lanes& flags) { return flags[0] | flags[1] << 1 | flags[2] << 2 | flags[3] << 3; };
  const Lanes truth{0b1100, 0b0011, 0b1000, 0b1110, 0b0010, 0b1011, 0b0100, 0b1101,
                    0b0001, 0b0111, 0b0110, 0b1001, 0b0101, 0b1111, 0b0000};
  for (int mode = 1; mode < 16; ++mode) {
    CHECK(table(flags_of(pushed + fmt::format("SFPPOPC {}", mode), {0, 1, 2, 3})) == truth[mode - 1]);
    const Lanes swapped = mode == 13 ? Lanes{0, 1, 2, 3} : Lanes{0, 2, 1, 3};
    CHECK(table(flags_of(pushed + fmt::format("SFPPUSHC {}; SFPPOPC", mode), swapped, blackhole)) == truth[mode - 1]);
  }
  CHECK(flags_of(pushed + "SFPLE L9, L0, 0, 2; SFPPOPC", {0, 2, 3}, blackhole) == Lanes{0, 1, 0});
  CHECK(flags_of(pushed + "SFPGT L10, L0, 0, 6; SFPPOPC", {0, 1}, blackhole) == Lanes{1, 1});

  const Lanes inputs = floats({0.5, -2, -0.0F});
  CHECK(flags_of("SFPSETCC L0, 1, 1", inputs) == Lanes{1, 1, 1});
  CHECK(flags_of("SFPSETCC L0, 1, 9", inputs) == Lanes{0, 0, 0});
  CHECK(flags_of("SFPENCC 0, 1; SFPSETCC L0, 0, 8", inputs) == Lanes{1, 1, 1});
  CHECK(flags_of("SFPEXEXP L1, L0, 8", inputs) == Lanes{0, 0, 0});
  CHECK(flags_of("SFPEXEXP L1, L0, 11", inputs) == Lanes{1, 1, 1});
  CHECK(flags_of("SFPLZ L1, L0, 14", inputs) == Lanes{0, 0, 1});
  CHECK(flags_of("SFPIADD L1, L0, 0, 13", inputs) == Lanes{0, 0, 0});
}

TEST_CASE("integer modes", "[engine]") {
  CHECK(result_of("SFPSETMAN L0, L0, 0x801, 1", floats({-1})) == Lanes{0xbfc0'0800});
  CHECK(result_of("SFPCAST L0, L0, 2", {-5U, 5}, blackhole) == Lanes{5, 5});
  // A VC of 4.0 adds its significand, three places up, to the product.
  CHECK(result_of("put L1, 0x40800001; SFPMUL24 L0, L0, L0, 0, L1", {3}, blackhole) == Lanes{17});
}

TEST_CASE("Grayskull's oddities", "[engine]") {
  const auto stored = [](const std::string& text) { return Core(text, grayskull, DstFormat::bf16).run().dst[0] >> 16; };
  CHECK(stored("SFPMAD L0, L4, L4, L4, 0; TTNOP; TTNOP; SFPSTORE 0, L0, 0") == 0x00c0);
  CHECK(stored("SFPLOADI L0, 0x3f80, 2; SFPSTORE 0, L0, 2") == 0x403f);
  CHECK(stored("SFPLOADI L0, bf16(15), 0; SFPADDI L0, bf16(20), 1; TTNOP; TTNOP; SFPSTORE 0, L0, 0") == 0x420e);
  CHECK(stored("SFPLOADI L0, fp16(319.5), 1; SFPSTORE 0, L0, 0") == bits_of(318) >> 16);
}

TEST_CASE("the first tile may differ from later ones", "[engine]") {
  // The first tile's store moves nothing, since the modifier is set only afterwards. L1 counts tiles.
  Core core(
      ".init\nput L1, 0\n.tile\nSFPIADD L1, L1, 1, 5; SFPSTORE 0, L1, 4, 1; SFPSTORE 0, L1, 4, 0; TTSETC16 24, 2");
  CHECK(core.run().at(2) == 0);
  CHECK(core.run().at(2) == 2);
  CHECK(core.run().at(2) == 3);
  CHECK_FALSE(core.schedule.pointwise);

  Core unbalanced("SFPPUSHC");
  CHECK_THROWS_WITH(unbalanced.run().run(), mentions("do not balance"));
}

TEST_CASE("programs that share a launch each find their own constants", "[engine]") {
  const auto scale = [](int factor) {
    return program_of(
        fmt::format(".init\nconfig 12, f32({})\n.tile\nSFPLOAD L0, 0, 3, 0; SFPMUL L0, L0, L12, L9, 0; SFPNOP; "
                    "SFPSTORE 0, L0, 3, 0",
                    factor));
  };
  Core core(Workload{.dst_format = DstFormat::fp32, .passes = {{scale(2), 0}, {scale(5), 0}}});
  CHECK(core.fill(0, floats({1})).run().run().real(0) == 100);

  Core stale(Workload{.dst_format = DstFormat::fp32,
                      .passes = {{program_of("SFPMOV L0, L12, 0; SFPSTORE 0, L0, 3, 0"), 0}},
                      .after = {scale(5)}});
  CHECK(stale.run().real(0) == 5);
}

TEST_CASE("stalls", "[engine]") {
  const auto cycles = [](const std::string& text, Arch arch) {
    return Core(text, arch).schedule.timelines[0].tile.cycles;
  };
  const std::string dependent = "SFPLUT L3, 0; SFPSTORE 0, L3, 3, 0";
  CHECK(cycles(dependent, wormhole) == 2);
  CHECK(cycles(dependent, blackhole) == 3);
  CHECK(cycles("SFPLUT L3, 0; SFPSTORE 0, L4, 3, 0", blackhole) == 2);
  CHECK(cycles("SFPMAD L0, L1, L1, L1, 8; SFPSTORE 0, L4, 3, 0", blackhole) == 3);
  CHECK(cycles("SFPMAD L0, L1, L1, L1, 0; SFPIADD L0, L2, 0, 4", blackhole) == 2);
  CHECK(cycles("SFPSHFT2 L0, L1, 0, 3; SFPMOV L2, L3, 0", blackhole) == 3);
  for (const Arch arch : {wormhole, blackhole}) {
    CHECK(cycles("SFPSWAP L0, L1, 1; SFPMOV L2, L3, 0", arch) == 3);
    CHECK(cycles("SFPSWAP L0, L1, 1; SFPNOP; SFPMOV L2, L3, 0", arch) == 3);
    CHECK(cycles("TTREPLAY 0, 2, 0, 1; SFPNOP; SFPNOP; TTREPLAY 0, 2, 0, 0; TTREPLAY 0, 2, 0, 0", arch) == 7);
  }
}

TEST_CASE("an observer sees only its own element's instructions", "[engine]") {
  const std::string text =
      "SFPLOAD L0, 0, 3, 0; SFPLOAD L1, 2, 3, 0; SFPMULI L0, bf16(2), 0; SFPMULI L1, bf16(3), 0\n"
      "SFPSTORE 0, L0, 3, 0; SFPSTORE 2, L1, 3, 0";
  Core core(Workload{.dst_format = DstFormat::fp32, .passes = {{program_of(text), 0}}, .optimise = false});
  core.at(2, 1) = bits_of(5);
  core.group.write(0, 0, core.dst);
  std::vector<Observation> log;
  core.group.observe(0, 1, 0, 3, log);
  std::string seen;
  for (const Observation& step : log) seen += fmt::format("{}={} ", step.target, step.value);
  CHECK(seen == "L1=5 L1=15 Dst=15 ");
}

TEST_CASE("impossible settings are refused with their line", "[engine]") {
  CHECK_THROWS_WITH(Core("SFPPOPC"), mentions("k.s:8: SFPPOPC pops the flag stack, which is empty"));
  CHECK_THROWS_WITH(Core(".rept 9; SFPPUSHC; .endr"), mentions("overflows"));
  CHECK_THROWS_WITH(Core("SFPLOADI L0, 0, 3"), mentions("no mode 3"));
  CHECK_THROWS_WITH(Core("TTREPLAY 0, 1, 0, 0"), mentions("never recorded"));
  CHECK_THROWS_WITH(Core("SFPMOV L0, L15, 0; SFPCONFIG 4, 0, 0; SFPLOADMACRO 0, 0, 0, 0"),
                    mentions("the same in every lane"));
}
