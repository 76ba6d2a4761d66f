// The configuration of the unpackers. Each field is unpacker 0's, and a distance in words leads to unpacker 1's.
#pragma once

#include "arch/config/field.hpp"

namespace sfpusim::config::unpack {

/// THCON_SEC0 to THCON_SEC1.
constexpr uint32_t section_words(Arch arch) { return arch == Arch::blackhole ? 48 : 40; }

// The tile descriptor.
inline constexpr Field in_format{{52, 0xf}, {64, 0xf}};
inline constexpr Field uncompressed{{52, 0x10}, {64, 0x10}};
inline constexpr Field no_exponent_section{{52, 0x20}, {64, 0x20}};
inline constexpr Field blobs_per_plane{{52, 0x700}, {64, 0x700}};
inline constexpr Field x_dim{{52, 0xffff'0000}, {64, 0xffff'0000}};
inline constexpr Field y_dim{{53, 0xff}, {65, 0xff}};
inline constexpr Field z_dim{{53, 0xff'0000}, {65, 0xff'0000}};
inline constexpr Field w_dim{{54, 0xff}, {66, 0xff}};
inline constexpr Field low_blob_starts{{54, 0xffff'0000}, {66, 0xffff'0000}};
inline constexpr Field high_blob_starts{{55, 0xffff}, {67, 0xffff}};
inline constexpr Field digest_size{{55, 0xff00'0000}, {67, 0xff00'0000}};

inline constexpr Field obeys_throttle{{}, {70, 0x8}};  ///< Unpacker 0's serves both.
inline constexpr Field fp8_is_e4m3{{}, {71, 0x40'0000}};

inline constexpr Field out_format{{60, 0xf}, {72, 0xf}};
inline constexpr Field throttle{{60, 0x30}, {72, 0x30}};
inline constexpr Field log2_contexts{{60, 0xc0}, {72, 0xc0}};
inline constexpr Field haloize{{60, 0x100}, {72, 0x100}};
inline constexpr Field tilize{{60, 0x200}, {72, 0x200}};
inline constexpr Field advances_src_row{{60, 0x400}, {72, 0x400}};
inline constexpr Field to_dst{{60, 0x800}, {72, 0x800}};
inline constexpr Field log2_upsampling{{60, 0x3000}, {72, 0x3000}};
inline constexpr Field formats_by_context{{60, 0x4000}, {72, 0x4000}};
inline constexpr Field interleaves{{60, 0x8000}, {72, 0x8000}};
inline constexpr Field tilize_stride{{60, 0xfff'0000}, {72, 0xfff'0000}};  ///< It shares bits with the column shifts.
inline constexpr Field forces_exponent{{61, 0x100}, {73, 0x100}};
inline constexpr Field last_context{{}, {73, 0xe00}};
inline constexpr Field uses_last_context{{}, {73, 0x1000}};
inline constexpr Field fifo_limit{{62, 0x1'ffff}, {74, 0x1'ffff}};
inline constexpr Field fifo_size{{63, 0x1'ffff}, {75, 0x1'ffff}};
inline constexpr Field register_bases{{}, {106, 0xff'ffff}};

/// A field that each of the eight contexts has. Where the hardware has only four, contexts 4 to 7 share them.
struct ContextField {
  Field first;
  uint32_t words_apart = 0;  ///< Between each of contexts 0 to 3 and the next.
  uint32_t bits_apart = 0;   ///< The same. They carry into the next word.
  uint32_t upper_words = 0;  ///< From context 0 to context 4.
  uint32_t upper_bits = 0;

  [[nodiscard]] constexpr uint32_t bits_on(uint32_t context) const {
    return context % 4 * (32 * words_apart + bits_apart) + context / 4 * (32 * upper_words + upper_bits);
  }

  [[nodiscard]] constexpr Field of(uint32_t context) const {
    const uint32_t bits = bits_on(context);
    const auto moved = [&](Location at) { return Location{at.word + bits / 32, at.mask << bits % 32}; };
    return {moved(first.wormhole), moved(first.blackhole)};
  }
};

inline constexpr ContextField column_shift{.first{{60, 0xf'0000}, {72, 0xf'0000}}, .bits_apart = 4};
inline constexpr ContextField context_uncompressed{.first{{61, 0x1}, {73, 0x1}}, .bits_apart = 1, .upper_bits = 16};
inline constexpr ContextField context_to_dst{.first{{61, 0x10}, {73, 0x10}}, .bits_apart = 1, .upper_bits = 16};
inline constexpr ContextField tile_address{.first{{64, ~0U}, {76, ~0U}}, .words_apart = 1, .upper_words = 4};
inline constexpr ContextField context_out_address{.first{{72, 0xffff}, {84, 0xffff}}, .bits_apart = 16};
inline constexpr ContextField context_x_dim{.first{{74, 0xffff}, {86, 0xffff}}, .bits_apart = 16};
inline constexpr ContextField tile_offset{.first{{80, 0xffff}, {92, 0xffff}}, .words_apart = 1};
inline constexpr ContextField context_in_format{
    .first{{80, 0xf'0000}, {92, 0xf'0000}}, .words_apart = 1, .upper_bits = 8};
inline constexpr ContextField context_out_format{
    .first{{80, 0xf0'0000}, {92, 0xf0'0000}}, .words_apart = 1, .upper_bits = 8};
/// Only unpacker 0 has these, one for each two contexts.
inline constexpr Field context_blob_starts{{42, ~0U}, {51, ~0U}};

/// UNP0 to UNP1, for the next three.
constexpr uint32_t output_words(Arch arch) { return arch == Arch::blackhole ? 12 : 8; }
inline constexpr Field out_base{{40, 0xffff'0000}, {49, 0x3'ffff}};
inline constexpr Field forced_exponent{{41, 0xff}, {50, 0xff}};
inline constexpr Field adds_out_counters{{41, 0x100}, {50, 0x100}};

inline constexpr uint32_t stride_words = 2;
inline constexpr Field out_y_stride{{44, 0xff'f000}, {56, 0xffff'0000}};
inline constexpr Field out_z_stride{{45, 0xfff}, {57, 0xffff}};
inline constexpr Field out_w_stride{{45, 0xfff'f000}, {57, 0xffff'0000}};

inline constexpr uint32_t clear_value_words = 10;
inline constexpr Field clear_value{{}, {53, 0x7'ffff}};

inline constexpr Field unsigned_int8{{1, 0x1'8000}, {1, 0x1'8000}};  ///< A bit for each unpacker.

inline constexpr ThreadField context_offsets{{39, 0xf0f}, {41, 0xf0f}};  ///< A byte for each unpacker.
inline constexpr ThreadField overlay_stream{{40, 0x3f}, {42, 0x3f}};     ///< Unpacker 1's is in the next register.

}  // namespace sfpusim::config::unpack
