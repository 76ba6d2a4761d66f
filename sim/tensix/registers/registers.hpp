// All the state that the units of a coprocessor share.
#pragma once

#include <array>
#include <cstdint>

#include "arch/config/thread.hpp"
#include "sim/tensix/registers/adc.hpp"
#include "sim/tensix/registers/dst.hpp"
#include "sim/tensix/registers/rwc.hpp"
#include "sim/tensix/registers/src.hpp"

namespace sfpusim::tensix {

inline constexpr uint32_t thread_count = 3;

using ConfigBank = std::array<uint32_t, 256>;

struct ThreadRegisters {
  ThreadConfig config{};
  Rwc rwc;
  std::array<Adc, 3> adc{};
  std::array<uint32_t, 64> gpr{};
  std::array<uint32_t, 2> src_row{};         ///< Where each unpacker writes next in its Src bank.
  std::array<uint32_t, 2> unpack_context{};  ///< Each unpacker's context counter.
};

struct Semaphore {
  uint32_t value = 0;
  uint32_t max = 0;

  void post() { value += value < 15 ? 1 : 0; }
  void get() { value -= value > 0 ? 1 : 0; }
};

struct Registers {
  Arch arch = Arch::wormhole;
  Dst dst;
  std::array<Src, 2> src;
  std::array<ConfigBank, 2> config{};
  std::array<ThreadRegisters, thread_count> threads;
  std::array<Semaphore, 8> semaphores{};
  std::array<uint32_t, 8> mutexes{};  ///< 0 if free, and otherwise its holder's number plus one.
  bool seed_written = false;          ///< The vector unit has yet to take the configuration's PRNG seed.
};

}  // namespace sfpusim::tensix
