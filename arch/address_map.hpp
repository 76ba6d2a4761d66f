// Addresses within a core, as its RISC-V processors and the NoC see them.
#pragma once

#include <cstdint>

#include "arch/chip.hpp"

namespace sfpusim::address {

constexpr uint32_t l1_size(Arch arch) { return (arch == Arch::blackhole ? 1536 : 1464) << 10; }
constexpr uint32_t ethernet_l1_size(Arch arch) { return (arch == Arch::blackhole ? 512 : 256) << 10; }

inline constexpr uint32_t local_ram = 0xffb0'0000;  ///< Each processor has its own.
constexpr uint32_t local_ram_size(Arch arch, bool trisc) {
  return (arch == Arch::blackhole ? 8192 : 4096) >> (trisc ? 1 : 0);
}

inline constexpr uint32_t tdma = 0xffb1'1000;  ///< Four parameters for the mover, and then:
inline constexpr uint32_t tdma_command = 0xffb1'1010;
inline constexpr uint32_t tdma_status = 0xffb1'1014;
inline constexpr uint32_t tdma_l1_base = 0xffb1'102c;

inline constexpr uint32_t debug = 0xffb1'2000;
inline constexpr uint32_t feature_disable = 0xffb1'2068;
inline constexpr uint32_t soft_reset = 0xffb1'21b0;
inline constexpr uint32_t wall_clock_low = 0xffb1'21f0;
inline constexpr uint32_t wall_clock_high = 0xffb1'21f8;
inline constexpr uint32_t blackhole_trisc_start =
    0xffb1'2228;  ///< Three of them, then a bit each to say that they apply.
inline constexpr uint32_t blackhole_ncrisc_start = 0xffb1'2238;    ///< Likewise.
inline constexpr uint32_t blackhole_ethernet_start = 0xffb1'4000;  ///< The second processor's is 8 bytes on.

inline constexpr uint32_t noc = 0xffb2'0000;  ///< NoC 1's registers are 64 KiB on.
inline constexpr uint32_t overlay = 0xffb4'0000;
constexpr uint32_t stream_register(uint32_t stream, uint32_t index) { return overlay + stream * 0x1000 + index * 4; }
inline constexpr uint32_t blackhole_stream_phase = 29;
inline constexpr uint32_t blackhole_stream_messages = 259;

inline constexpr uint32_t mop_config = 0xffb8'0000;
inline constexpr uint32_t blackhole_dst = 0xffbd'8000;
inline constexpr uint32_t instruction_ram = 0xffc0'0000;  ///< Wormhole's NCRISC alone has one.
inline constexpr uint32_t instruction_ram_size = 16 << 10;

inline constexpr uint32_t gprs = 0xffe0'0000;
inline constexpr uint32_t push = 0xffe4'0000;  ///< BRISC reaches threads 1 and 2 at 64 KiB steps.
inline constexpr uint32_t thread_done = 0xffe8'0004;
inline constexpr uint32_t mop_done = 0xffe8'0008;
inline constexpr uint32_t semaphores = 0xffe8'0020;
inline constexpr uint32_t mailboxes = 0xffec'0000;  ///< 4 KiB for each of BRISC and the TRISCs.
inline constexpr uint32_t config = 0xffef'0000;

}  // namespace sfpusim::address
