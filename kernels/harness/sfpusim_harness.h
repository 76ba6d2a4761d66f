// Wraps an SFPI kernel so that sfpusim can capture its instructions. This file is for the SFPI compiler, not the
// host's.
//
//     #include "sfpusim_harness.h"
//     #include "my_kernel.h"
//     SFPUSIM_INIT(my_init())
//     SFPUSIM_CALL(my_kernel<8>())
//
// SFPUSIM_HEADERS  0: only sfpi.h (the default). 1: also tt-metal's ckernel.h. 2: also the LLK's own SFPU kernels.
//                  3: also what the compute API needs.
// SFPUSIM_FACES    How often a tile makes the call, moving on 16 Dst rows each time. 4 by default. 0 is for a call
//                  with the LLK's own loop over the faces, such as exp_tile(0).
// SFPUSIM_APPROX, SFPUSIM_FP32_DEST  The values of APPROX and DST_ACCUM_MODE.
// SFPUSIM_LINKED_BUFFER  Define it if ckernel.h takes the instruction buffer from the linker symbol __instrn_buffer.
// SFPUSIM_UINT32_BUFFER  Define it if the compiler wants that buffer to hold uint32_t, as SFPI 7 does.
#pragma once

#include <cstdint>

#ifndef SFPUSIM_HEADERS
#define SFPUSIM_HEADERS 0
#endif
#ifndef SFPUSIM_FACES
#define SFPUSIM_FACES 4
#endif
#ifndef SFPUSIM_APPROX
#define SFPUSIM_APPROX 0
#endif
#ifndef SFPUSIM_FP32_DEST
#define SFPUSIM_FP32_DEST 0
#endif

// tt-metal generates these for each kernel that it builds.
#ifndef APPROX
constexpr bool APPROX = SFPUSIM_APPROX;
#endif
#ifndef DST_ACCUM_MODE
constexpr bool DST_ACCUM_MODE = SFPUSIM_FP32_DEST;
#endif
#ifndef DST_SYNC_MODE
#define DST_SYNC_MODE DstSync::SyncHalf
#endif

// What the firmware would define.
#if SFPUSIM_HEADERS == 0
using uint = unsigned int;
// sfpi.h needs ckernel::instrn_buffer, so a kernel that builds by itself declares it, with a type of its own choosing.
// Such a declaration hides this one instead of clashing with it.
#ifdef SFPUSIM_UINT32_BUFFER
using SfpusimBuffer = volatile std::uint32_t*;
#else
using SfpusimBuffer = volatile uint*;
#endif
namespace sfpusim_firmware {
SfpusimBuffer instrn_buffer = reinterpret_cast<SfpusimBuffer>(0xffe40000);
}
namespace ckernel {
using namespace sfpusim_firmware;
}
// The linker lets this stand for a ckernel::instrn_buffer that is declared and not defined.
extern "C" {
[[gnu::used]] SfpusimBuffer sfpusim_instrn_buffer = reinterpret_cast<SfpusimBuffer>(0xffe40000);
}
#else
#include "ckernel.h"
namespace ckernel {
#ifndef SFPUSIM_LINKED_BUFFER
decltype(instrn_buffer) instrn_buffer = reinterpret_cast<decltype(instrn_buffer)>(0xffe40000);
#endif
decltype(pc_buf_base) pc_buf_base = reinterpret_cast<decltype(pc_buf_base)>(0xffe80000);
decltype(cfg_state_id) cfg_state_id = 0;
decltype(dest_offset_id) dest_offset_id = 0;
}  // namespace ckernel
#endif

#if SFPUSIM_HEADERS == 3
#define TRISC_MATH
#define UCK_CHLKC_MATH
#include "llk_defs.h"
using namespace ckernel;
constexpr MathFidelity MATH_FIDELITY = MathFidelity::HiFi4;
// The circular buffers' formats and shapes, which an op on Dst does not read.
constexpr std::uint8_t unpack_src_format[64]{}, unpack_dst_format[64]{}, unpack_tile_num_faces[64]{},
    unpack_partial_face[64]{}, unpack_tile_face_r_dim[64]{}, unpack_narrow_tile[64]{}, unpack_tile_r_dim[64]{},
    unpack_tile_c_dim[64]{}, unpack_num_faces_r_dim[64]{}, unpack_num_faces_c_dim[64]{};
constexpr std::uint16_t unpack_tile_size[64]{};
#include "api/compute/common_globals.h"
#include "llk_math_eltwise_unary_sfpu_macros.h"
// Some kernels count on an earlier one to have included it.
#include "sfpu/ckernel_sfpu_converter.h"
#elif SFPUSIM_HEADERS == 2
#include "llk_sfpu_types.h"

// It needs the types above.
#include "llk_math_eltwise_unary_sfpu.h"
#elif SFPUSIM_HEADERS == 1
#include "ckernel_addrmod.h"
#include "ckernel_defs.h"
#include "llk_defs.h"
#endif

#include "sfpi.h"

namespace ckernel::sfpu {}

namespace sfpusim_harness {

template <std::uint32_t word>
[[gnu::always_inline]] inline void push() {
#ifdef ARCH_GRAYSKULL
  // Its assembler has no .ttinsn, which rotates the word left by 2.
  asm volatile(".word %0" : : "i"(word << 2 | word >> 30));
#else
  asm volatile(".ttinsn %0" : : "i"(word));
#endif
}

constexpr std::uint32_t setc16(std::uint32_t index, std::uint32_t value) { return 0xb2000000 | index << 16 | value; }
constexpr std::uint32_t stallwait(std::uint32_t block, std::uint32_t until) { return 0xa2000000 | block << 15 | until; }
constexpr std::uint32_t clear_lane_config = 0x910000f1;
constexpr std::uint32_t clear_counters = 0x3700000f;
constexpr std::uint32_t clear_dst_counter = 0x37000004;
constexpr std::uint32_t advance_8_rows = 0x37120004;

template <std::uint32_t... words>
struct Words {
  [[gnu::always_inline]] static void issue() { (push<words>(), ...); }
};

// Set-up zeroes address modifier 7, which SFPI's loads and stores use. Wormhole reaches it as modifier 3 with the base
// set.
#if defined(ARCH_BLACKHOLE)
using SetUp = Words<clear_lane_config, setc16(19, 0), setc16(35, 0), setc16(54, 0), clear_counters>;
using BeforeTile = Words<setc16(1, 0), stallwait(0x100, 0x10)>;
using AfterTile = Words<clear_dst_counter>;
#elif defined(ARCH_WORMHOLE)
using SetUp = Words<clear_lane_config, setc16(21, 0), setc16(30, 0), setc16(55, 0), clear_counters>;
using BeforeTile = Words<setc16(1, 0), setc16(2, 1), stallwait(0x100, 0x80)>;
using AfterTile = Words<clear_dst_counter, stallwait(0x80, 0x4000), setc16(2, 0)>;
#elif defined(ARCH_GRAYSKULL)
using SetUp = Words<clear_counters>;
using BeforeTile = Words<>;
using AfterTile = Words<clear_dst_counter>;
#else
#error "Define ARCH_GRAYSKULL, ARCH_WORMHOLE or ARCH_BLACKHOLE"
#endif

template <class Call>
inline void run_tile(Call&& call) {
  if (SFPUSIM_FACES == 0) return call();
  BeforeTile::issue();
#pragma GCC unroll 0
  for (int face = 0; face < SFPUSIM_FACES; ++face) {
    call();
    Words<advance_8_rows, advance_8_rows>::issue();
  }
  AfterTile::issue();
}

}  // namespace sfpusim_harness

// The simulator calls the two entry points itself. This one only satisfies the linker.
extern "C" [[gnu::used]] void _start() {}

#define SFPUSIM_NAMESPACES       \
  using namespace ckernel;       \
  using namespace ckernel::sfpu; \
  using namespace sfpi

#define SFPUSIM_INIT(...)                        \
  extern "C" [[gnu::used]] void sfpusim_init() { \
    SFPUSIM_NAMESPACES;                          \
    sfpusim_harness::SetUp::issue();             \
    __VA_ARGS__;                                 \
  }

#define SFPUSIM_CALL(...)                           \
  extern "C" [[gnu::used]] void sfpusim_tile() {    \
    SFPUSIM_NAMESPACES;                             \
    sfpusim_harness::run_tile([] { __VA_ARGS__; }); \
  }
