// The end of a packer's pipeline: zero compression, shared exponents, and the buffers before L1.
#pragma once

#include <array>
#include <cstdint>

#include "arch/conversion.hpp"
#include "sim/tensix/pack/formats.hpp"

namespace sfpusim::tensix::packing {

/// A packer writes only whole, aligned lines of this many bytes.
inline constexpr uint32_t line_bytes = 16;

/// Bits on their way to consecutive lines of L1.
struct LineBuffer {
  uint32_t address = 0;
  uint32_t filled = 0;  ///< In bits.
  std::array<uint8_t, line_bytes> line{};

  /// `bits` divides 8 or is a multiple of it.
  void put(uint32_t value, uint32_t bits, L1Sum sum, const Context& context);
  /// Writes a line that is partly filled, with zeros for the rest.
  void flush(L1Sum sum, const Context& context);
};

/// The byte addresses of a tile's sections. One that the tile lacks is where the next one is.
struct Destination {
  uint32_t row_starts = 0;
  uint32_t exponents = 0;
  uint32_t data = 0;
};

class Output {
 public:
  /// Once open, it appends until it is closed, whatever address is configured.
  [[nodiscard]] bool is_open() const { return open_; }
  void open(const Destination& to);
  /// Writes all that is buffered, and gives the number of lines from the start of the tile to the end of its data.
  uint32_t close(const Conversion& how, const Context& context);

  void put(uint32_t datum, const Conversion& how, const Context& context);
  /// Puts zeros up to a multiple of 16 datums.
  void pad(const Conversion& how, const Context& context);
  /// Of compression: the next datum starts a row, which can be sought.
  void end_row(const Conversion& how, const Context& context);

  /// Where in L1 the next datum goes, unless it is compressed or part of a block is waiting.
  [[nodiscard]] uint64_t next_bit() const { return uint64_t{data_.address} * 8 + data_.filled; }

  /// A bit for each compressed row of the tile.
  [[nodiscard]] uint32_t all_zero_rows() const { return all_zero_rows_; }

  // For whole rows, which can go round the buffers while those are empty.

  [[nodiscard]] bool is_aligned() const { return data_.filled == 0 && in_block_ == 0; }
  uint8_t* take_lines(uint32_t bytes, const Context& context) {
    uint8_t* lines = context.in_l1(data_.address, bytes);
    data_.address += bytes;
    return lines;
  }
  void put_exponent(uint8_t exponent, const Context& context) {
    exponents_.line[exponents_.filled / 8] = exponent;
    exponents_.filled += 8;
    if (exponents_.filled == 8 * line_bytes) exponents_.flush(L1Sum::none, context);
  }

 private:
  void encode(uint32_t datum, const Conversion& how, const Context& context);
  void encode_run(uint32_t datum, uint32_t zeros, const Conversion& how, const Context& context);

  bool open_ = false;
  uint32_t start_ = 0;
  LineBuffer data_;
  LineBuffer exponents_;
  uint32_t column_ = 0;  ///< Datums that have been put, modulo 16.
  uint32_t in_block_ = 0;
  BfpWords block_{};

  // Compression: a run is a datum, and a count of the zeros after it. Counts follow their datums in groups of 32.
  LineBuffer row_starts_;
  std::array<uint8_t, 32> counts_{};
  uint32_t runs_ = 0;
  uint32_t rows_ = 0;
  uint32_t all_zero_rows_ = 0;
  bool in_row_ = false;
  uint32_t run_datum_ = 0;
  uint32_t run_zeros_ = 0;
};

}  // namespace sfpusim::tensix::packing
