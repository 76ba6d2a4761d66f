#include <algorithm>
#include <cmath>

#include "arch/conversion.hpp"
#include "arch/fpu.hpp"
#include "sim/assembly/assembler.hpp"
#include "sim/launch/executable.hpp"
#include "tests/support/catch.hpp"

using namespace sfpusim;

namespace {

using Kind = LaunchStep::Kind;

constexpr FpuOperand input(int index) { return {FpuOperand::Kind::input, index}; }
constexpr FpuOperand dst_tile(int index) { return {FpuOperand::Kind::dst, index}; }

template <class Value>
Array array_of(const Shape& shape, Value value) {
  Doubles values(element_count(shape));
  for (size_t i = 0; i < values.size(); ++i) values[i] = static_cast<double>(value(i));
  return {shape, std::move(values)};
}

Array counting(const Shape& shape) {
  return array_of(shape, [](size_t i) { return i + 1; });
}

Tensor constant(double value, DType dtype = DType::bfloat16, Layout layout = Layout::tiled) {
  return upload(array_of({}, [&](size_t) { return value; }), dtype, layout);
}

template <class Value>
bool holds(const Array& array, Value value) {
  const Array expected = array_of(array.shape(), value);
  Doubles got(array.size());
  array.read(0, got);
  return std::ranges::equal(got, expected.doubles());
}

/// `row` for each of a tile's 32 rows.
LaunchStep kernel(const std::string& row, const std::string& init = "", Arch arch = Arch::wormhole) {
  const std::string text = ".init;" + init + ";.tile;.rept 32\n" + row + "\nTTINCRWC 0,2,0,0;.endr";
  return {.kind = Kind::sfpu, .program = std::make_shared<const Program>(assemble({"kernel.s", text}, arch))};
}

Launch unary(DType dtype, const LaunchStep& step) {
  return {.arch = step.program ? step.program->arch : Arch::wormhole,
          .inputs = {dtype},
          .output = dtype,
          .fp32_dest = is_32_bit(dtype),
          .steps = {{Kind::copy}, step}};
}

Tensor run_unary(const Executable& executable, const Tensor& x, int cores = 4, int threads = 1) {
  return executable.run(std::array{&x}, x.shape, x.layout, cores, {threads});
}

/// Each core adds 1 to its argument for every row that it has seen, and stores that.
Launch row_counter() {
  Launch launch{.output = DType::int32, .fp32_dest = true};
  launch.steps = {kernel("SFPIADD L1,L1,1,5; SFPSTORE 0,L1,4,0", "SFPLOADI L1,arg0,2")};
  launch.core_arguments = [](uint32_t core, uint32_t first_tile) { return std::vector{core * 1000 + first_tile}; };
  return launch;
}

LaunchStep square() { return kernel("SFPLOAD L0,0,0,0; SFPMUL L0,L0,L0,L9,0; SFPNOP; SFPSTORE 0,L0,0,0"); }

}  // namespace

TEST_CASE("a tile is four faces, and each matrix is padded by itself") {
  const Shape shape{2, 33, 40};
  const Tensor tensor = upload(counting(shape), DType::int32, Layout::tiled, -1);
  REQUIRE(tensor.words.size() == 8 * tile_size);
  CHECK(tensor.words[16] == 41);
  CHECK(tensor.words[256] == 17);
  CHECK(tensor.words[512] == 16 * 40 + 1);
  CHECK(tensor.words[tile_size] == 33);
  CHECK(tensor.words[tile_size + 8] == ~0U);
  CHECK(tensor.words[2 * tile_size] == 32 * 40 + 1);
  CHECK(tensor.words[4 * tile_size] == 33 * 40 + 1);
  CHECK(std::ranges::count(tensor.words, ~0U) == 8 * 1024 - 2 * 33 * 40);
}

TEST_CASE("any shape comes back as it went up") {
  for (const Shape& shape : std::vector<Shape>{{}, {0}, {3, 0, 2}, {1}, {70}, {5, 1}, {3, 17, 49}, {70, 2, 33}}) {
    for (const Layout layout : {Layout::tiled, Layout::flat}) {
      CAPTURE(to_string(shape), layout);
      const Tensor tensor = upload(counting(shape), DType::uint32, layout, 0, {3});
      CHECK(holds(download(tensor, {3}), [](size_t i) { return i + 1; }));
      CHECK(holds(counting(shape), [&](size_t i) { return tensor.words[word_position(shape, layout, i)]; }));
    }
  }
}

TEST_CASE("rearranging broadcasts") {
  const Tensor column = upload(counting({3, 1}), DType::bfloat16);
  CHECK(holds(download(rearrange(column, {2, 3, 40}, Layout::flat)), [](size_t i) { return i / 40 % 3 + 1; }));
  const Tensor scalar = rearrange(constant(7), {}, Layout::repeated);
  CHECK(std::ranges::count(scalar.words, bits_of(7)) == 1024);
  CHECK(holds(download(rearrange(scalar, {40, 2}, Layout::tiled)), [](size_t) { return 7; }));
}

TEST_CASE("padding shares its block's exponent") {
  const Array values = counting({20});
  CHECK(download(upload(values, DType::bfloat8_b))[19] == 20);
  const Array padded = download(upload(values, DType::bfloat8_b, Layout::tiled, 1e6));
  CHECK(padded[15] == 16);
  CHECK(padded[19] == 0);
}

TEST_CASE("an upload that cannot be made is refused") {
  CHECK_THROWS_WITH(constant(1.5, DType::int32), mentions("1.5, which int32 cannot hold"));
  CHECK_THROWS_WITH(constant(65536, DType::uint16), mentions("from 0 to 65535"));
  CHECK_THROWS_WITH(constant(NAN, DType::uint32), mentions("nan"));
  CHECK_THROWS_WITH(tile_count({100'000'000, 1, 1}, Layout::tiled), mentions("once padded"));
}

TEST_CASE("cores take contiguous runs of tiles, and keep their registers between them") {
  const Executable executable(row_counter());
  CHECK_FALSE(executable.pointwise());
  // 100 tiles on 11 cores: the first core has ten, and the others nine.
  const Shape shape{100 * tile_size};
  const Tensor result = executable.run({}, shape, Layout::flat, 11, {1});
  for (const auto [tile, core, first] : {std::array<uint32_t, 3>{0, 0, 0}, {9, 0, 0}, {10, 1, 10}, {99, 10, 91}}) {
    CHECK(core_of_tile(tile, 100, 11) == core);
    CHECK(result.words[tile * tile_size] == core * 1000 + first + 32 * (tile - first) + 1);
    CHECK(executable.observe({}, shape, Layout::flat, 11, tile * tile_size).back().word ==
          result.words[tile * tile_size]);
  }
  for (const int threads : {2, 5, 16}) {
    CHECK(std::ranges::equal(executable.run({}, shape, Layout::flat, 11, {threads}).words, result.words));
  }
  CHECK(executable.run({}, {3 * tile_size}, Layout::flat, 64).words[2 * tile_size] == 2003);
}

TEST_CASE("a pointwise launch gives one answer at every size") {
  const Executable executable(unary(DType::bfloat16, square()));
  REQUIRE(executable.pointwise());
  const auto value = [](size_t i) { return static_cast<int>(i % 31) - 15; };
  for (const size_t tiles : {1, 7, 45, 200}) {
    const Tensor x = upload(array_of({tiles * tile_size - 5}, value), DType::bfloat16, Layout::flat);
    CHECK(holds(download(run_unary(executable, x, 1, 3)), [&](size_t i) { return value(i) * value(i); }));
  }
  const Tensor scalar = constant(3, DType::bfloat16, Layout::repeated);
  const Tensor nines = executable.run(std::array{&scalar}, {70, 70}, Layout::tiled, 2);
  CHECK(holds(download(nines), [](size_t) { return 9; }));
  CHECK_FALSE(Executable(unary(DType::bfloat8_b, square())).pointwise());
}

TEST_CASE("an FPU launch with a scalar is the scalar definition, on every bfloat16 and at every size") {
  const Tensor scalar = constant(-1.7, DType::bfloat16, Layout::repeated);
  for (const Arch arch : {Arch::grayskull, Arch::wormhole}) {
    const Executable product(
        {.arch = arch, .inputs = {DType::bfloat16, DType::bfloat16}, .steps = {{Kind::mul, 0, input(0), input(1)}}});
    for (const size_t size : {1 << 16, 3 << 16}) {
      Tensor x{{size}, DType::bfloat16, Layout::flat, Words(size)};
      Words expected(size);
      for (size_t i = 0; i < size; ++i) {
        x.words[i] = static_cast<uint32_t>(i * 40503 << 16);
        expected[i] = pack_intermediate(fpu(FpuOp::mul, x.words[i], scalar.words[0], {arch}), {arch});
      }
      const std::array<const Tensor*, 2> inputs{&x, &scalar};
      CHECK(std::ranges::equal(product.run(inputs, x.shape, x.layout, 1).words, expected));
    }
  }
}

TEST_CASE("steps chain over Dst tiles") {
  Launch launch{.inputs = {DType::bfloat16, DType::bfloat16}, .packed_tile = 2};
  launch.steps = {{Kind::sub, 1, input(0), input(1)},
                  square(),
                  {Kind::copy, 0, input(1)},
                  {Kind::mul, 2, dst_tile(1), dst_tile(0)},
                  {Kind::add, 2, dst_tile(2), input(0)}};
  launch.steps[1].dst = 1;
  const Tensor x = upload(counting({9}), DType::bfloat16);
  const Tensor y = constant(2, DType::bfloat16, Layout::repeated);
  const Tensor result = Executable(launch).run(std::array{&x, &y}, {9}, Layout::tiled, 1);
  CHECK(holds(download(result), [](size_t i) { return (i - 1) * (i - 1) * 2 + i + 1; }));
}

TEST_CASE("Dst is cleared before each tile") {
  for (const char* scratch : {"0", "64"}) {
    Launch launch{.output = DType::int32, .fp32_dest = true};
    launch.steps = {kernel("SFPLOAD L0,at,4,0; SFPIADD L0,L0,1,5; SFPSTORE at,L0,4,0; SFPSTORE 0,L0,4,0",
                           std::string("at = ") + scratch)};
    CHECK(holds(download(Executable(launch).run({}, {20 * tile_size}, Layout::flat, 1)), [](size_t) { return 1; }));
  }
}

TEST_CASE("a raw launch views Dst through its dtypes") {
  Launch launch{.inputs = {DType::bfloat16}, .raw = true, .steps = {{Kind::copy}}};
  const Tensor nan = constant(NAN);
  CHECK(run_unary(Executable(launch), nan).words[0] == nan.words[0]);
  // Dst holds 1.5 as sign 0, fraction 0x40, exponent 0x7f.
  launch.output = DType::uint16;
  CHECK(run_unary(Executable(launch), constant(1.5)).words[0] == 0x407f);
  const Launch increment = unary(DType::uint16, kernel("SFPLOAD L0,0,6,0; SFPIADD L0,L0,1,5; SFPSTORE 0,L0,6,0"));
  CHECK(run_unary(Executable(increment), constant(0x80ff, DType::uint16)).words[0] == 0x8100);
}

TEST_CASE("experiments take a stage or a fault away") {
  const Launch launch = unary(DType::bfloat16, square());
  const Tensor x = constant(1 + 0x1p-7);
  CHECK(download(run_unary(Executable(launch), x))[0] == 1 + 0x1p-6);
  CHECK(download(run_unary(Executable(launch, {.skip_pack = true, .wide_stores = true}), x))[0] ==
        1 + 0x1p-6 + 0x1p-14);

  const Launch copy{.inputs = {DType::bfloat16}, .steps = {{Kind::copy}}};
  CHECK(download(run_unary(Executable(copy), constant(NAN)))[0] == INFINITY);
  CHECK(std::isnan(download(run_unary(Executable(copy, {.skip_pack = true}), constant(NAN)))[0]));

  const Launch hasty = unary(DType::bfloat16, kernel("SFPLOAD L0,0,0,0; SFPMUL L0,L0,L0,L9,0; SFPSTORE 0,L0,0,0"));
  CHECK(download(run_unary(Executable(hasty), constant(3)))[0] == 3);
  CHECK(download(run_unary(Executable(hasty, {.interlocked = true}), constant(3)))[0] == 9);

  Launch stale = unary(DType::bfloat16, kernel("SFPSTORE 0,L5,0,0"));
  CHECK(download(run_unary(Executable(stale, {.unset_registers = bits_of(4)}), x))[0] == 4);
  stale.after = {kernel("SFPLOADI L5,bf16(6),0").program};
  CHECK(download(run_unary(Executable(stale), x))[0] == 6);
}

TEST_CASE("fp32 is narrowed on its way through SrcA") {
  const Tensor x = constant(1 + 0x1p-7 + 0x1p-10 + 0x1p-11, DType::float32);
  const auto seen = [&](Kind kind, bool fp32_dest) {
    const Executable executable({.inputs = {DType::float32}, .fp32_dest = fp32_dest, .steps = {{kind}}});
    return download(executable.unpacked(0, x))[0];
  };
  CHECK(seen(Kind::copy, true) == 1 + 0x1p-7 + 0x1p-10 + 0x1p-11);
  CHECK(seen(Kind::copy_via_src, true) == 1 + 0x1p-7 + 0x1p-10);
  CHECK(seen(Kind::mul, true) == 1 + 0x1p-7 + 0x1p-10);
  CHECK(seen(Kind::add, false) == 1 + 0x1p-7);
}

TEST_CASE("a 32-bit Dst tile goes back to the FPU in the format of the inputs") {
  for (const DType dtype : {DType::bfloat16, DType::float32}) {
    Launch launch{.inputs = {dtype}, .output = DType::float32, .fp32_dest = true};
    launch.steps = {{Kind::mul}, {Kind::add, 0, dst_tile(0), dst_tile(1)}};
    const double square = download(run_unary(Executable(launch), constant(1 + 0x1p-4, dtype)))[0];
    CHECK(square == 1 + 0x1p-3 + (dtype == DType::float32 ? 0x1p-8 : 0));
  }
}

TEST_CASE("an observer sees each phase of a multiply") {
  const Executable executable(
      {.inputs = {DType::bfloat16, DType::bfloat16}, .steps = {{Kind::mul, 0, input(0), input(1)}}});
  const Tensor a = constant(1.3125);
  const Tensor b = constant(7.96875);
  const std::vector<Observation> log = executable.observe(std::array{&a, &b}, {}, Layout::tiled, 1, 0);
  REQUIRE(log.size() == 7);
  CHECK(log[1].target == "SrcB");
  CHECK(log[3].action == "ELWMUL phase 1");
  CHECK(log[3].value == 10.4375);
  CHECK(log[6].value == 10.5);
}

TEST_CASE("a setting that the chip lacks is refused by name") {
  CHECK_THROWS_WITH(Executable({.arch = Arch::grayskull, .fp32_dest = true}), mentions("grayskull has no fp32 Dst"));
  CHECK_THROWS_WITH(Executable({.arch = Arch::grayskull, .output = DType::uint16}), mentions("no uint16 tensors"));
  CHECK_THROWS_WITH(Executable({.output = DType::int32}), mentions("int32 needs a 32-bit Dst"));
  CHECK_THROWS_WITH(Executable({.fp32_dest = true, .packed_tile = 8}), mentions("no tile d8"));
  CHECK_THROWS_WITH(Executable({.inputs = {DType::uint16}, .steps = {{Kind::add}}}),
                    mentions("FPU does not take uint16"));
  CHECK_THROWS_WITH(Executable({.arch = Arch::blackhole, .steps = {square()}}), mentions("built for wormhole"));
}
