#include "sim/launch/matrix_core.hpp"

#include <algorithm>
#include <bit>
#include <cstring>
#include <vector>

#include "arch/config/fpu.hpp"
#include "arch/config/pack.hpp"
#include "arch/config/unpack.hpp"
#include "arch/conversion.hpp"
#include "arch/opcodes.hpp"
#include "base/simd.hpp"
#include "sim/tensix/fpu/matrix_unit.hpp"
#include "sim/tensix/pack/packers.hpp"
#include "sim/tensix/unpack/unpackers.hpp"

namespace sfpusim {
namespace {

using config::DataFormat;

constexpr uint32_t instruction(Opcode opcode, uint32_t fields) { return static_cast<uint32_t>(opcode) << 24 | fields; }

/// How an instruction steps the rows of SrcA and SrcB, and the phase.
struct RowStep {
  uint32_t a = 0;
  uint32_t b = 0;
  bool next_phase = false;
  bool first_phase = false;
};

/// The math thread's part for one pair of tiles.
struct MathProgram {
  std::array<RowStep, 4> modifiers;
  std::vector<uint32_t> words;
};

/// Faces start at rows 0, 16, 32 and 48, and an MVMUL takes half a face of SrcB.
MathProgram product_program(const MatrixSetup& setup) {
  const int modifier_bit = setup.fpu.arch == Arch::blackhole ? 14 : 15;
  const uint32_t halves = setup.product == TileProduct::whole ? 2 : 1;
  MathProgram program{{RowStep{0, 8}, {0, 24}, {32 / halves, 24}, {32 / halves, 8, true}}};
  const auto multiply = [&](uint32_t dst_row, uint32_t modifier) {
    program.words.push_back(instruction(Opcode::mvmul, modifier << modifier_bit | dst_row));
  };
  for (int phase = 0; phase < static_cast<int>(setup.fpu.fidelity); ++phase) {
    for (const bool second_k : {false, true}) {
      for (uint32_t half = 0; half < halves; ++half) {
        multiply(16 * half, 0);
        multiply(16 * half + 8, 1);
        multiply(16 * half + 32, 0);
        multiply(16 * half + 40, second_k && half + 1 == halves ? 3 : 2);
      }
      if (!second_k) program.words.insert(program.words.end(), 2, instruction(Opcode::incrwc, 8 << 10));
    }
  }
  return program;
}

MathProgram pool_program(const MatrixSetup& setup) {
  MathProgram program{{RowStep{0, 0, true}, {16, 0, false, true}}};
  const int phases = static_cast<int>(setup.fpu.fidelity);
  for (uint32_t face = 0; face < 4; ++face) {
    for (int phase = 1; phase <= phases; ++phase) {
      program.words.push_back(instruction(Opcode::gapool, (phase == phases ? 1 << 15 : 0) | 1 << 19 | face % 2 * 16));
    }
  }
  return program;
}

DataFormat l1_format(DType dtype) {
  if (is_block_float(dtype)) return dtype == DType::bfloat8_b ? DataFormat::bfp8 : DataFormat::bfp4;
  return dtype == DType::float32 ? DataFormat::fp32 : DataFormat::bf16;
}

uint32_t bits_in_l1(DType dtype) {
  if (is_block_float(dtype)) return dtype == DType::bfloat8_b ? 8 : 4;
  return dtype == DType::float32 ? 32 : 16;
}

}  // namespace

/// With one thread there is nothing to wait for, so the words of the three are issued in turn.
class MatrixCore::Units final : tensix::Surroundings {
 public:
  explicit Units(const MatrixSetup& setup)
      : setup_(setup), math_(setup.product == TileProduct::first_row ? pool_program(setup) : product_program(setup)) {
    simd_target();
    registers_.arch = setup.fpu.arch;
    configure_unpacker(tensix::src_a, setup.right);
    configure_unpacker(tensix::src_b, setup.left);
    configure_matrix_unit();
    configure_packers();
    math_.words.push_back(instruction(Opcode::setrwc, 3 << 22 | 0xf));  // Frees both banks, and clears the counters.
  }

  void accumulate(Tile left, Tile right) {
    unpack(tensix::src_a, right, setup_.right);
    unpack(tensix::src_b, left, setup_.left);
    const tensix::Context now = context();
    for (const uint32_t word : math_.words) matrix_unit_.execute(word, now);
  }

  void pack(std::span<uint32_t, tile_size> result) {
    const auto pacr = [&](uint32_t fields) { packers_.execute(instruction(Opcode::pacr, fields), context()); };
    constexpr uint32_t last = 1;
    if (setup_.fpu.arch == Arch::blackhole) {
      for (uint32_t i = 1; i < 16; ++i) pacr((i % 4 == 0 ? 2 : 1) << 15);
      pacr(3 << 15 | last);
    } else {
      pacr(0xf << 8 | last);
    }
    matrix_unit_.execute(instruction(Opcode::zeroacc, 3 << 19), context());
    read_result(result);
  }

 private:
  static constexpr uint32_t slot_bytes = 4 * tile_size;
  static constexpr uint32_t result_address = 3 * slot_bytes;
  static constexpr uint32_t operand_address(int src) { return (1 + src) * slot_bytes; }

  tensix::Context context() { return {registers_, registers_.threads[0], 0, l1_, *this}; }

  template <class Field, class Words>
  void put(const Field& field, Words& words, uint32_t value, uint32_t words_on) {
    const config::Location at = field.on(registers_.arch);
    auto& word = words.at(at.word + words_on);
    word = (word & ~at.mask) | (value << (std::countr_zero(at.mask) & 31) & at.mask);
  }
  void set(const config::Field& field, uint32_t value, uint32_t words_on = 0) {
    put(field, registers_.config[0], value, words_on);
  }
  void set(const config::ThreadField& field, uint32_t value, uint32_t words_on = 0) {
    put(field, registers_.threads[0].config, value, words_on);
  }

  /// A block float is laid in L1 as the bfloat16 values that the unpacker would make of it.
  void configure_unpacker(int src, DType dtype) {
    namespace field = config::unpack;
    const bool wide = dtype == DType::float32;
    const auto in_src = static_cast<uint32_t>(wide && setup_.fpu.fp32_dest ? DataFormat::tf32 : DataFormat::bf16);
    const uint32_t section = src * field::section_words(registers_.arch);
    set(field::in_format, static_cast<uint32_t>(wide ? DataFormat::fp32 : DataFormat::bf16), section);
    set(field::out_format, in_src, section);
    set(field::x_dim, tile_size, section);
    set(field::y_dim, 1, section);
    set(field::context_uncompressed.of(0), 1, section);
    set(field::tile_address.of(0), operand_address(src) / 16 - 1, section);
    set(field::context_x_dim.of(0), tile_size);
    set(field::context_out_address.of(0), 64);
    set(config::src_a_set_by_address, 1);
    set(src == tensix::src_a ? config::fpu::src_a_format.configured : config::fpu::src_b_format.configured, in_src);
    registers_.threads[0].adc[src][1].set(tensix::AdcChannel::x, tile_size - 1);
  }

  void configure_matrix_unit() {
    set(config::fpu::fp32_dst, setup_.fpu.fp32_dest);
    for (uint32_t i = 0; i < math_.modifiers.size(); ++i) {
      const RowStep& step = math_.modifiers[i];
      set(config::src_modifier, step.a | step.b << 8, registers_.arch == Arch::blackhole ? i : 2 * i);
      set(config::dst_modifier, (step.next_phase ? 1 << 13 : 0) | (step.first_phase ? 1 << 15 : 0), i);
    }
  }

  /// Wormhole has a packer for each face. Blackhole's one takes four rows at a time.
  void configure_packers() {
    namespace field = config::pack;
    const bool wide = setup_.fpu.fp32_dest;
    const bool block = is_block_float(setup_.output);
    const DType between = block ? DType::bfloat8_b : wide ? setup_.output : DType::bfloat16;
    const uint32_t row_bytes = 2 * bits_in_l1(between);
    const uint32_t face_lines = 2 * bits_in_l1(setup_.output);
    set(field::input_x_stride, row_bytes / 16);
    set(field::input_y_stride, row_bytes);
    set(field::input_z_stride, 16 * row_bytes);
    set(field::reads_32_bits, wide);
    set(field::intermediate_format, static_cast<uint32_t>(l1_format(between)));
    set(field::edge_mask, 0xffff);
    for (uint32_t i = 0; i < 4; ++i) {
      const uint32_t section = field::section(i, registers_.arch);
      const uint32_t offset = block ? i : i * face_lines;
      set(field::uncompressed, 1, section);
      set(field::input_format, static_cast<uint32_t>(l1_format(between)), section);
      set(field::output_format, static_cast<uint32_t>(l1_format(setup_.output)), section);
      set(field::l1_destination, i == 0 ? 1U << 31 | (result_address / 16 - 1) : (offset - 1) & 0xffff, section);
      set(field::exponents_size, block ? 4 + i * face_lines - i : 0, section);
      set(field::dst_offset, 16 * i, i);
      set(field::rows_per_face, 16, i);
    }
    set(field::modifier, 4, 1);                 // Y += 4
    set(field::modifier, 1 << 5 | 1 << 12, 2);  // Y = 0, Z += 1
    set(field::modifier, 1 << 5 | 1 << 13, 3);  // Y = 0, Z = 0
    const uint32_t last_column = registers_.arch == Arch::blackhole ? 15 : 255;
    registers_.threads[0].adc[tensix::packer_adc][1].set(tensix::AdcChannel::x, last_column);
  }

  void unpack(int src, Tile tile, DType dtype) {
    uint8_t* slot = &l1_[operand_address(src)];
    if (dtype == DType::float32) {
      std::memcpy(slot, tile.data(), tile.size_bytes());
    } else {
      std::array<uint16_t, tile_size> halves;  // NOLINT(cppcoreguidelines-pro-type-member-init)
      std::ranges::transform(tile, halves.begin(), [](uint32_t word) { return word >> 16; });
      std::memcpy(slot, halves.data(), sizeof halves);
    }
    constexpr uint32_t whole_tile_then_hand_over = 0xc1;
    unpackers_.execute(instruction(Opcode::unpacr, src << 23 | whole_tile_then_hand_over), context());
  }

  void read_result(std::span<uint32_t, tile_size> result) const {
    const uint8_t* bytes = &l1_[result_address];
    const uint32_t bits = bits_in_l1(setup_.output);
    if (!is_block_float(setup_.output)) {
      for (size_t i = 0; i < tile_size; ++i) {
        uint32_t word = 0;
        std::memcpy(&word, bytes + i * bits / 8, bits / 8);
        result[i] = word << (32 - bits);
      }
      return;
    }
    constexpr size_t blocks = tile_size / bfp_block_size;
    for (size_t i = 0; i < blocks; ++i) {
      BfpBlock block{bytes[i]};
      for (size_t j = 0; j < bfp_block_size; ++j) {
        const size_t bit = (i * bfp_block_size + j) * bits;
        block.codes[j] = bytes[blocks + bit / 8] >> bit % 8 & ((1 << bits) - 1);
      }
      std::ranges::copy(decode_block(block, setup_.output), &result[i * bfp_block_size]);
    }
  }

  // These words reach no register of the core, and an explanation finds Wormhole's erratum by its effect.
  uint32_t read_register(uint32_t /*address*/) override { return 0; }
  void write_register(uint32_t /*address*/, uint32_t /*value*/) override {}
  void warn(Diagnostic::Kind /*kind*/, uint32_t /*thread*/, uint32_t /*pc*/, std::string_view /*message*/,
            uint32_t /*related_pc*/) override {}

  MatrixSetup setup_;
  MathProgram math_;
  tensix::Registers registers_;
  std::vector<uint8_t> l1_ = std::vector<uint8_t>(result_address + 2 * slot_bytes);
  tensix::Unpackers unpackers_;
  tensix::MatrixUnit matrix_unit_;
  tensix::Packers packers_;
};

MatrixCore::MatrixCore(const MatrixSetup& setup) : units_(std::make_unique<Units>(setup)) {}
MatrixCore::~MatrixCore() = default;
void MatrixCore::accumulate(Tile left, Tile right) { units_->accumulate(left, right); }
void MatrixCore::pack(std::span<uint32_t, tile_size> result) { units_->pack(result); }

}  // namespace sfpusim
