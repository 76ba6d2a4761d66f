// A Launch, resolved once and run many times.
#pragma once

#include <memory>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "sim/diagnostic.hpp"
#include "sim/launch/launch.hpp"
#include "sim/launch/timing.hpp"
#include "sim/tensor/tensor.hpp"

namespace sfpusim {

struct Schedule;

/// Departures from the device, with which an explanation isolates a stage or a fault.
struct Experiment {
  bool skip_pack = false;    ///< The result is the Dst tile as it stands: float32, or the integer dtype.
  bool wide_stores = false;  ///< A float SFPSTORE to a 16-bit Dst keeps the register's low bits too. With `skip_pack`.
  bool interlocked = false;  ///< Every reader waits for its operands, as if no NOP were missing.
  std::optional<uint32_t> unset_registers;  ///< What registers and constants that nothing sets hold at the start.
};

/// One thing that happened to one element.
struct Observation {
  std::string action;  ///< "unpack", "ELWMUL phase 2", an instruction's text, "pack".
  std::string file;    ///< Of an instruction.
  uint32_t line = 0;
  std::string target;   ///< What was written: "SrcA", "L2", "Dst", "L1 memory"; empty if nothing was.
  uint32_t word = 0;    ///< Its new contents. A Grayskull register is widened to fp32's layout.
  double value = 0;     ///< The same as a number: an integer where the instruction makes one.
  bool enabled = true;  ///< The lane's predicate when the instruction ran.
};

/// Immutable, cheap to copy, and safe to run from several threads at once.
class Executable {
 public:
  /// Refuses, by name, a setting that the chip lacks.
  explicit Executable(Launch launch, const Experiment& experiment = {});

  [[nodiscard]] const Launch& launch() const;
  [[nodiscard]] const std::vector<Diagnostic>& diagnostics() const;
  [[nodiscard]] const Timing& timing() const;
  /// The SFPU steps, resolved. Empty if there are none.
  [[nodiscard]] const Schedule& schedule() const;

  /// True if it is proved that an output depends only on the inputs at its own position, and in the same way at every
  /// position: no carried state, PRNG, lane number, cross-lane move or shared exponent. Layout and cores then do not
  /// matter.
  [[nodiscard]] bool pointwise() const;

  /// Deals tiles to `cores` in contiguous runs. Each input has this shape and layout, or is Layout::repeated.
  [[nodiscard]] Tensor run(std::span<const Tensor* const> inputs, const Shape& shape, Layout layout, int cores,
                           const Threads& host = {}) const;

  /// The same run, watching the row-major element `index`.
  [[nodiscard]] std::vector<Observation> observe(std::span<const Tensor* const> inputs, const Shape& shape,
                                                 Layout layout, int cores, size_t index) const;

  /// Input number `input` as the arithmetic sees it, after the unpacker and any copy into Dst.
  [[nodiscard]] Tensor unpacked(size_t input, const Tensor& tensor, const Threads& host = {}) const;

 private:
  struct Plan;
  std::shared_ptr<const Plan> plan_;
};

/// The core that gets this tile: the first `tiles % cores` cores take one tile more than the others.
size_t core_of_tile(size_t tile, size_t tiles, int cores);

}  // namespace sfpusim
