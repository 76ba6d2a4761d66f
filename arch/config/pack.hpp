// The packers' configuration.
#pragma once

#include <array>

#include "arch/config/field.hpp"

namespace sfpusim::config::pack {

inline constexpr ThreadField modifier{{31, 0xffff}, {37, 0xffff}};  ///< The first of four address modifiers.
inline constexpr ThreadField counts_exponents{{46, 0x1}, {45, 0x1}};

// The early conversion and ReLU.
inline constexpr Field forced_format{{0, 0x3c00}, {0, 0x3c00}};
inline constexpr Field forces_format{{0, 0x4000}, {0, 0x4000}};
inline constexpr Field stochastic_early{{1, 0x2}, {1, 0x2}};
inline constexpr Field stochastic_late{{1, 0x4}, {1, 0x4}};
inline constexpr Field intermediate_format{{1, 0x1e00'0000}, {1, 0x1e00'0000}};
inline constexpr Field relu_mode{{2, 0xc}, {2, 0xc}};
inline constexpr Field relu_threshold{{2, 0x3f'ffc0}, {2, 0x3f'ffc0}};
inline constexpr Field descales{{7, 0x1}, {8, 0x1}};
inline constexpr Field descales_by_face{{7, 0x2}, {8, 0x2}};
inline constexpr Field descale_shifts{{165, ~0U}, {187, ~0U}};  ///< The first of 16 words, with a byte for each face.
inline constexpr Field reads_32_bits{{14, 0x1}, {18, 0x1}};
inline constexpr Field reads_unsigned{{14, 0x2}, {18, 0x2}};
inline constexpr Field reads_raw{{14, 0x4}, {18, 0x4}};
inline constexpr Field rounds_to_10_bits{{14, 0x8}, {18, 0x8}};

// What a step of each address counter is worth. Blackhole takes X for a column, and has no use for its stride.
inline constexpr Field input_x_stride{{8, 0xf}, {}};
inline constexpr Field input_y_stride{{8, 0xff'f000}, {12, 0xffff'0000}};
inline constexpr Field input_z_stride{{9, 0xfff}, {13, 0xffff}};
inline constexpr Field input_w_stride{{9, 0xfff'f000}, {13, 0xffff'0000}};
inline constexpr Field input_base{{12, 0xffff}, {16, 0x3'ffff}};
inline constexpr Field output_y_stride{{10, 0xff'f000}, {14, 0xffff'0000}};
inline constexpr Field output_z_stride{{11, 0xfff}, {15, 0xffff}};
inline constexpr Field output_w_stride{{11, 0xfff'f000}, {15, 0xffff'0000}};
inline constexpr Field output_base{{13, 0xffff}, {17, 0x3'ffff}};

// Edge masking. A selector has two bits for each packer, and a set has two for each face or row.
inline constexpr Field face_set_selector{{15, 0xff}, {19, 0xff}};
inline constexpr Field masks_by_face{{15, 0x100}, {19, 0x100}};
inline constexpr Field row_set_selector{{20, 0x1fe'0000}, {24, 0x1fe'0000}};
inline constexpr Field masks_to_minus_infinity{{20, 0x1'0000}, {24, 0x1'0000}};
inline constexpr Field face_set{{32, ~0U}, {36, ~0U}};  ///< The first of four, as are the next two.
inline constexpr Field row_set{{16, ~0U}, {20, ~0U}};
inline constexpr Field edge_mask{{20, 0xffff}, {24, 0xffff}};

// A word for each packer of Wormhole, or each context of Blackhole's one.
inline constexpr Field rows_per_face{{24, 0xff00}, {28, 0xff00}};
inline constexpr Field faces_first{{24, 0x80'0000}, {28, 0x80'0000}};
inline constexpr Field faces_per_context{{}, {28, 0xff00'0000}};
inline constexpr Field dst_offset{{152, 0xfff}, {180, 0xfff}};
inline constexpr Field face_offset{{152, 0x3'f000}, {180, 0x3'f000}};

/// How many words after the first packer's section (THCON_SEC0_REG1) each one's is.
constexpr uint32_t section(uint32_t packer, Arch arch) {
  return packer % 2 * 28 + packer / 2 * (arch == Arch::blackhole ? 48 : 40);
}

inline constexpr Field row_starts_size{{56, 0xffff}, {68, 0xffff}};
inline constexpr Field exponents_size{{56, 0xffff'0000}, {68, 0xffff'0000}};
inline constexpr Field l1_destination{{57, ~0U}, {69, ~0U}};
inline constexpr Field uncompressed{{58, 0x1}, {70, 0x1}};
inline constexpr Field adds_offset{{58, 0x2}, {70, 0x2}};
inline constexpr Field adc_thread{{58, 0xc}, {}};
inline constexpr Field output_format{{58, 0xf0}, {70, 0xf0}};
inline constexpr Field input_format{{58, 0xf00}, {70, 0xf00}};
inline constexpr Field unshared_exponents{{58, 0x1000}, {70, 0x1000}};
inline constexpr Field stops_at_end_of_face{{}, {70, 0x2000}};
inline constexpr Field queues_sizes{{58, 0x4000}, {70, 0x4000}};
inline constexpr Field omits_header{{58, 0x8000}, {70, 0x8000}};
inline constexpr Field reads_l1{{58, 0x1'0000}, {70, 0x1'0000}};
inline constexpr Field l1_source{{58, 0xff00'0000}, {70, 0xff00'0000}};
inline constexpr Field downsample_mask{{59, 0xffff}, {71, 0xffff}};
inline constexpr Field accumulates{{59, 0x20'0000}, {71, 0x8'0000}};
inline constexpr Field applies_exponent_threshold{{59, 0x10'0000}, {71, 0x10'0000}};
inline constexpr Field exponent_threshold{{59, 0xff00'0000}, {71, 0xff00'0000}};
/// For an even packer and an odd one.
inline constexpr std::array counts_header{Field{{58, 0x40'0000}, {70, 0x40'0000}},
                                          Field{{58, 0x2'0000}, {70, 0x2'0000}}};

// Only in the first section.
inline constexpr Field uncompressed_packers{{58, 0x1e'0000}, {}};
inline constexpr Field overrides_compression{{58, 0x20'0000}, {}};

// Only in an even packer's section. An odd packer shares the first, and has the others two words on.
inline constexpr Field fp8_is_e4m3{{}, {71, 0x80'0000}};
inline constexpr Field ring_limit{{88, 0x1'ffff}, {100, 0x1'ffff}};
inline constexpr Field ring_size{{89, 0x1'ffff}, {101, 0x1'ffff}};

}  // namespace sfpusim::config::pack
