#include "sim/tensix/registers/dst_window.hpp"

#include <algorithm>

#include "base/bit_field.hpp"

namespace sfpusim::tensix {
namespace {

struct DstWindow {
  enum Format : uint8_t { fp32, int32, fp16, bf16, int16, int8 };

  bool as_held;
  bool is_unsigned;
  uint32_t format;

  DstWindow(const Registers& registers, uint32_t thread) {
    const config::Location at = config::dst_window_controls.blackhole;
    const uint32_t bits = at.of(registers.config[registers.threads[thread].config[0] & 1][at.word]) >> 5 * thread;
    as_held = bit_set(bits, 0);
    is_unsigned = as_held || bit_set(bits, 1);
    format = bit_field(bits, 4, 2);
  }

  [[nodiscard]] uint32_t bytes() const { return format <= int32 ? 4 : format == int8 ? 1 : 2; }
  [[nodiscard]] uint32_t mask() const { return ~0U >> (32 - 8 * bytes()); }
  [[nodiscard]] uint32_t index(const Dst& dst, uint32_t element) const {
    return format <= int32 ? dst.wide(element / dst_columns) : dst.narrow(element / dst_columns);
  }
};

/// Between two's complement and sign-magnitude, for a value whose sign is `sign`.
uint32_t complemented(uint32_t value, uint32_t sign) { return (value & sign) != 0 ? -(value & (sign - 1)) : value; }
uint32_t with_sign_bit(uint32_t value, uint32_t sign) {
  return (value & sign) != 0 ? sign | std::min(-value & (2 * sign - 1), sign - 1) : value;
}

uint32_t read_element(const Dst& dst, const DstWindow& window, uint32_t element) {
  const uint32_t index = window.index(dst, element);
  const uint32_t column = element % dst_columns;
  const uint32_t held = dst.held(index, column);
  if (window.format <= DstWindow::int32) {
    if (window.as_held) return held << 16 | dst.held(index + low_half, column);
    return window.format == DstWindow::int32 ? complemented(dst.word(index, column), 1U << 31)
                                             : dst.word(index, column);
  }
  if (window.format == DstWindow::int8)
    return window.is_unsigned ? held >> 5 : complemented((held >> 8 & 0x80) | (held >> 5 & 0x7f), 0x80);
  if (window.as_held) return held;
  if (window.format == DstWindow::fp16) return (held & 0x8000) | (held >> 5 & 0x3ff) | (held & 0x1f) << 10;
  if (window.format == DstWindow::bf16) return held_to_bf16(held);
  return window.is_unsigned ? held : complemented(held, 0x8000);
}

uint32_t narrow_as_held(const DstWindow& window, uint32_t value) {
  if (window.format == DstWindow::int8) {
    if (window.is_unsigned || value < 0x80) return value << 5 | (value != 0 ? 16 : 0);
    return 0x8010 | ((0x180 - value - (value == 0x80 ? 1 : 0)) & 0xff) << 5;  // The hardware gets this magnitude wrong.
  }
  if (window.as_held) return value;
  if (window.format == DstWindow::fp16) return (value & 0x8000) | (value & 0x3ff) << 5 | (value >> 10 & 0x1f);
  if (window.format == DstWindow::bf16) return bf16_to_held(value);
  return window.is_unsigned ? value : with_sign_bit(value, 0x8000);
}

void write_element(Dst& dst, const DstWindow& window, uint32_t element, uint32_t value) {
  const uint32_t index = window.index(dst, element);
  const uint32_t column = element % dst_columns;
  dst.valid[index] = true;
  if (window.format > DstWindow::int32) return dst.set_held(index, column, narrow_as_held(window, value));
  dst.valid[index + low_half] = true;
  if (window.as_held) value = uint32_t{held_to_bf16(value >> 16)} << 16 | (value & 0xffff);
  dst.set_word(index, column,
               window.format == DstWindow::int32 && !window.as_held ? with_sign_bit(value, 1U << 31) : value);
}

}  // namespace

uint32_t read_dst_window(const Registers& registers, uint32_t thread, uint32_t offset, uint32_t size) {
  const DstWindow window(registers, thread);
  uint32_t value = 0;
  for (uint32_t i = 0; i < size; i += window.bytes()) {
    value |= (read_element(registers.dst, window, (offset + i) / window.bytes()) & window.mask()) << 8 * i;
  }
  return value;
}

void write_dst_window(Registers& registers, uint32_t thread, uint32_t offset, uint32_t size, uint32_t value) {
  const DstWindow window(registers, thread);
  for (uint32_t i = 0; i < size; i += window.bytes()) {
    write_element(registers.dst, window, (offset + i) / window.bytes(), value >> 8 * i & window.mask());
  }
}

}  // namespace sfpusim::tensix
