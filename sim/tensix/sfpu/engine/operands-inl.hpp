// An operation's operands as Highway vectors. It is included once for each SIMD target.
#if defined(SFPUSIM_ENGINE_OPERANDS) == defined(HWY_TARGET_TOGGLE)
#ifdef SFPUSIM_ENGINE_OPERANDS
#undef SFPUSIM_ENGINE_OPERANDS
#else
#define SFPUSIM_ENGINE_OPERANDS
#endif

#include "base/words-inl.hpp"
#include "sim/tensix/sfpu/engine/code.hpp"

HWY_BEFORE_NAMESPACE();
namespace sfpusim::sfpu::HWY_NAMESPACE {

using namespace word_lanes::HWY_NAMESPACE;

/// A slot's lanes run on from group to group; a constant has one group, which serves for all.
struct Input {
  const uint32_t* start;
  size_t wrap;

  Input(const Operation& operation, int index, const Memory& memory)
      : Input(operation.in[index], (operation.repeated >> index & 1) != 0, memory) {}
  Input(int32_t operand, bool repeated, const Memory& memory)
      : start(operand < 0 ? memory.constants + ~operand * group_lanes : memory.slots + operand * memory.slot_lanes),
        wrap(operand < 0 ? 0 : (repeated ? group_lanes - 1 : ~size_t{0})) {}
  [[nodiscard]] const uint32_t* at(size_t lane) const { return start + (lane & wrap); }
};

/// The output may be one of the inputs.
struct Operands {
  Input a;
  Input b;
  Input c;
  Input wanted;
  uint32_t inversion;  ///< Of `wanted`.
  uint32_t* out;
  size_t lanes;

  Operands(const Operation& operation, const Memory& memory)
      : a(operation, 0, memory),
        b(operation, 1, memory),
        c(operation, 2, memory),
        wanted(operation, 3, memory),
        inversion(operation.imm & sign_mask),
        out(memory.slots + operation.out * memory.slot_lanes),
        lanes(operation.groups != 0 ? operation.groups * group_lanes : memory.lanes) {}
};

}  // namespace sfpusim::sfpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
