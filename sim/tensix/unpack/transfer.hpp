// The data that one UNPACR moves, once its word, the configuration and the counters have been read.
#pragma once

#include <cstdint>

#include "sim/tensix/registers/context.hpp"
#include "sim/tensix/unpack/datum.hpp"

namespace sfpusim::tensix {

/// The fields of UNPACR. UNPACR_NOP has the first too.
struct UnpacrWord {
  uint32_t word;

  [[nodiscard]] int unpacker() const { return static_cast<int>(word >> 23 & 1); }
  [[nodiscard]] uint32_t y_step(uint32_t channel) const { return word >> (17 + 4 * channel) & 3; }
  [[nodiscard]] uint32_t z_step(uint32_t channel) const { return word >> (15 + 4 * channel) & 3; }
  [[nodiscard]] bool only_counts_context() const { return (word & 0x2000) != 0; }
  [[nodiscard]] uint32_t context_number() const { return word >> 10 & 7; }
  [[nodiscard]] uint32_t context_adc() const { return word >> 8 & 3; }
  [[nodiscard]] bool multi_context() const { return (word & 0x80) != 0; }
  [[nodiscard]] bool flips() const { return (word & 0x40) != 0; }
  [[nodiscard]] bool broadcasts() const { return (word & 0x20) != 0; }
  [[nodiscard]] bool all_zero() const { return (word & 0x10) != 0; }
  [[nodiscard]] bool uses_context_counter() const { return (word & 0x8) != 0; }
  [[nodiscard]] bool searches_rows() const { return (word & 0x4) != 0; }
  [[nodiscard]] bool only_flushes_cache() const { return (word & 0x2) != 0; }
};

enum class UnpackTarget : uint8_t { src_a, src_b, dst_word, dst_bf16, dst_fp16 };

struct UnpackTransfer {
  // In L1.
  uint64_t datum_bit = 0;           ///< The first datum's address, in bits.
  uint64_t exponent_sixteenth = 0;  ///< Its exponent's address in sixteenths of a byte, so a datum moves it on by one.
  uint64_t run_bit = 0;             ///< With compression, the address of the count of zeros that follow it.
  uint32_t count = 0;               ///< Datums to read.
  uint32_t row_datums = 16;         ///< After so many, the next row starts `row_stride_bits` after this one did.
  uint32_t row_stride_bits = 0;
  uint32_t fifo_limit = 0;  ///< An address past this goes back by `fifo_size`. Both are in bytes.
  uint32_t fifo_size = 0;
  uint32_t skipped = 0;   ///< With compression, the values to leave out at the start,
  uint32_t wanted = ~0U;  ///< and the most to keep after those.
  bool compressed = false;
  bool reads_exponents = false;
  uint8_t forced_exponent = 0;  ///< Of a block float that reads none.
  uint8_t bits = 16;            ///< Of a datum.

  config::DataFormat in = config::DataFormat::bf16;
  config::DataFormat out = config::DataFormat::bf16;
  UnpackRule rule = UnpackRule::bf16;

  // In the registers.
  UnpackTarget target = UnpackTarget::src_a;
  int32_t position = 0;      ///< 16 times the first row, plus the column. SrcA drops what comes before row 0.
  uint32_t row_base = 0;     ///< Then added to each row.
  uint8_t spacing = 1;       ///< Positions for each value. Upsampling fills the others with zeros,
  bool interleaves = false;  ///< or leaves them alone.
  uint8_t column_shift = 0;
  bool transposes = false;  ///< Each face of 16 rows.
  bool broadcasts = false;  ///< The first row is then copied to the seven after it.

  uint8_t context = 0;
  uint8_t adc_thread = 0;  ///< Whose X and Y counters it used.
  Cycles cycles = 0;

  [[nodiscard]] bool to_dst() const { return target >= UnpackTarget::dst_word; }
  [[nodiscard]] int unpacker() const { return target == UnpackTarget::src_b ? src_b : src_a; }
};

/// For an UNPACR that moves data. It changes nothing, and warns of undefined uses.
UnpackTransfer resolve_unpack(UnpacrWord word, const Context& context);

/// Writes Dst, or the Src bank that the unpacker is at.
void apply_unpack(const UnpackTransfer& transfer, const Context& context);

/// The two ways in which it does. The first is the definition. The second works on whole rows in the common formats,
/// and for anything else returns false with nothing done.
void unpack_by_datums(const UnpackTransfer& transfer, const Context& context);
bool unpack_by_rows(const UnpackTransfer& transfer, const Context& context);

}  // namespace sfpusim::tensix
