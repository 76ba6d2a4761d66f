// The configuration that a thread's own instructions use, or that more than one unit does.
#pragma once

#include "arch/config/field.hpp"

namespace sfpusim::config {

inline constexpr ThreadField state_id{{0, 0x1}, {0, 0x1}};
inline constexpr ThreadField math_dst_offset{{1, 0xfff}, {1, 0xfff}};
inline constexpr ThreadField upper_address_modifiers{{2, 0x1}, {}};
inline constexpr ThreadField src_a_set_base{{3, 0x3}, {5, 0x3}};
inline constexpr ThreadField src_a_set_by_address{{3, 0x4}, {5, 0x4}};
inline constexpr ThreadField src_b_set_base{{4, 0x3}, {6, 0x3}};
inline constexpr ThreadField keeps_data_valid{{5, 0x3}, {7, 0x3}};  ///< Bit 0 is for SrcA and bit 1 for SrcB.
inline constexpr ThreadField unpack_context_resets{{39, 0x1010}, {41, 0x1010}};
inline constexpr ThreadField access_tracking{{}, {56, 0x1f}};
inline constexpr ThreadField stream_wait_phase{{}, {57, 0x3ff}};
inline constexpr ThreadField stream_wait_messages{{}, {58, 0x7f}};
inline constexpr ThreadField sync_stream{{}, {59, 0x3f}};  ///< The first of four.

// The first of eight address modifiers. Wormhole's for SrcA and SrcB are two registers apart.
inline constexpr ThreadField src_modifier{{7, 0xffff}, {12, 0xffff}};
inline constexpr ThreadField dst_modifier{{23, 0xffff}, {28, 0xffff}};
inline constexpr ThreadField bias_modifier{{48, 0x1f}, {47, 0x1f}};

inline constexpr Field dst_window_controls{{}, {3, 0x1fff'c000}};  ///< Five bits for each thread.
inline constexpr Field state_reset{{4, 0x1}, {4, 0x1}};
inline constexpr Field dst_base{{6, 0xffff}, {6, 0xffff}};
inline constexpr Field first_scalar_unit_word{{52, ~0U}, {64, ~0U}};
inline constexpr Field mover_source{{76, ~0U}, {88, ~0U}};
inline constexpr Field mover_destination{{77, ~0U}, {89, ~0U}};
inline constexpr Field mover_size{{78, 0xffff}, {90, 0xffff}};
inline constexpr Field mover_direction{{78, 0xc000'0000}, {90, 0xc000'0000}};

/// From here on, both banks are one.
inline constexpr Field first_global_word{{152, ~0U}, {180, ~0U}};
inline constexpr Field prng_seed{{164, ~0U}, {186, ~0U}};
inline constexpr Field first_scratch_word{{}, {209, ~0U}};
inline constexpr Field dst_swizzle_32b{{}, {220, 0x1}};
inline constexpr Field dst_remap{{}, {220, 0x2}};

constexpr uint32_t bank_words(Arch arch) { return arch == Arch::blackhole ? 224 : 188; }
constexpr uint32_t thread_words(Arch arch) { return arch == Arch::blackhole ? 68 : 57; }

}  // namespace sfpusim::config
