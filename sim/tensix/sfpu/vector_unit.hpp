// One core's vector unit. It runs words in blocks, each compiled once for all the cores of a card.
#pragma once

#include <array>
#include <cstdint>
#include <memory>
#include <span>

#include "base/error.hpp"
#include "sim/tensix/registers/context.hpp"

namespace sfpusim::tensix {

/// An Error in the word that the code at `pc` pushed. The words before it have run.
struct ErrorAt : Error {
  ErrorAt(const Error& error, uint32_t where) : Error(error), pc(where) {}

  uint32_t pc;
};

/// One for each card. It is bounded in bytes, and safe for several host threads.
class BlockCache {
 public:
  /// With `ignore_hazards` every result is ready at once, and no hazard is reported.
  BlockCache(Arch arch, bool ignore_hazards);
  BlockCache(const BlockCache&) = delete;
  BlockCache& operator=(const BlockCache&) = delete;
  ~BlockCache();

  /// How many blocks it has had to compile.
  [[nodiscard]] uint64_t misses() const;

 private:
  friend class VectorUnit;
  struct Store;
  std::unique_ptr<Store> store_;
};

/// Where a stream is cut into calls changes no bit, cycle or warning.
class VectorUnit {
 public:
  /// In the hardware's reset state. The cache must outlive it.
  explicit VectorUnit(BlockCache& cache);
  VectorUnit(const VectorUnit& other);
  VectorUnit& operator=(const VectorUnit& other);
  ~VectorUnit();

  /// SFPU words, and among them NOP, DMANOP, INCRWC, SETRWC without flips, and STALLWAIT. Returns the cycles that they
  /// take to issue, with stalls. A STALLWAIT on the vector unit waits here for what load macros have scheduled.
  Cycles run(std::span<const Pushed> words, const Context& context);

  /// The thread issued something else: time passes for writes and load macros in flight.
  void idle(uint32_t cycles, const Context& context);

  /// Whether load macros have scheduled something that has yet to run.
  [[nodiscard]] bool busy() const;

  using Lanes = std::array<uint32_t, 32>;
  /// Of L0 to L16, with any write that is in flight.
  [[nodiscard]] Lanes lanes(int lreg) const;

  /// A write to the PRNG's seed register.
  void seed(uint32_t seed);

  /// From here on, what the registers hold was left by an earlier kernel.
  void begin_kernel();

 private:
  struct Own;
  std::unique_ptr<Own> own_;
};

}  // namespace sfpusim::tensix
