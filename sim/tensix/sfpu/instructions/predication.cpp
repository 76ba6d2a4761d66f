// The instructions that set lane flags and work the flag stack.
#include <fmt/core.h>

#include "sim/tensix/sfpu/instructions/instructions.hpp"

namespace sfpusim::sfpu {
namespace {

// Mod1 of SFPPUSHC and SFPPOPC, beyond the twelve that `combined` has.
constexpr int invert = 13;
constexpr int all_on = 14;

/// Grayskull's stack has eight entries too, but the last does not work.
size_t stack_capacity(Arch arch) { return arch == Arch::grayskull ? 7 : 8; }

Mask combined(int mode, Mask a, Mask b) {
  switch (mode) {
    case 1: return b;
    case 2: return ~b;
    case 3: return a & b;
    case 4: return a | b;
    case 5: return a & ~b;
    case 6: return a | ~b;
    case 7: return ~a & b;
    case 8: return ~a | b;
    case 9: return ~a & ~b;
    case 10: return ~a | ~b;
    case 11: return a ^ b;
    default: return ~(a ^ b);
  }
}

Predicate top_or(const Machine& m, bool when_empty) {
  const Mask fallback = m.flow.lanes(when_empty);
  return m.registers.stack.empty() ? Predicate{fallback, fallback} : m.registers.stack.back();
}

Mask condition(Machine& m, const Action& a) {
  constexpr int immediate = 1;
  constexpr int tests_zero = 2;
  constexpr int inverted = 4;
  constexpr int clears = 8;
  if (has(a, clears)) return m.flow.lanes(false);
  if (has(a, immediate)) return m.flow.lanes(a.in.imm != 0);
  const Word x = m.read(a.in.vc);
  m.check_condition_origin();
  const Mask holds = has(a, tests_zero) ? ~equal(x, 0) : negative(x);
  return has(a, inverted) ? ~holds : holds;
}

}  // namespace

void set_flags(Machine& m, const Action& a) { m.write_flag(condition(m, a) & m.registers.predicate.in_use); }

void enable_flags(Machine& m, const Action& a) {
  constexpr int toggles_use = 1;
  constexpr int sets_use = 2;
  constexpr int sets_flag = 8;
  Mask in_use = m.registers.predicate.in_use;
  if (has(a, sets_use)) {
    in_use = m.flow.lanes((a.in.imm & 1) != 0);
  } else if (has(a, toggles_use)) {
    in_use = ~in_use;
  }
  m.set_predicate({m.flow.lanes(!has(a, sets_flag) || (a.in.imm & 2) != 0), in_use});
}

void complement_flags(Machine& m) {
  const Predicate top = top_or(m, true);
  const Predicate now = m.registers.predicate;
  m.set_predicate({top.in_use & now.in_use & top.flag & ~now.flag, now.in_use});
}

void push_flags(Machine& m, const Action& a) {
  std::vector<Predicate>& stack = m.registers.stack;
  const Predicate now = m.registers.predicate;
  if (a.in.mod == 0) {
    if (stack.size() == stack_capacity(m.arch)) {
      refuse(a.site, fmt::format("SFPPUSHC overflows the flag stack, which holds {} entries", stack.size()));
    }
    stack.push_back(now);
    return;
  }
  if (stack.empty()) refuse(a.site, "SFPPUSHC changes the top of the flag stack, which is empty");
  if (a.in.mod < invert) {
    stack.back() = {m.flow.simplified(combined(a.in.mod, stack.back().flag, now.flag)), now.in_use};
  } else if (a.in.mod == invert) {
    m.set_predicate({~now.flag, now.in_use});
    stack.back() = m.registers.predicate;
  } else {
    stack.back() = {m.flow.lanes(a.in.mod == all_on), m.flow.lanes(true)};
  }
}

void pop_flags(Machine& m, const Action& a) {
  std::vector<Predicate>& stack = m.registers.stack;
  const Predicate top = top_or(m, false);
  const Predicate now = m.registers.predicate;
  if (a.in.mod == 0) {
    if (stack.empty()) refuse(a.site, "SFPPOPC pops the flag stack, which is empty");
    stack.pop_back();
    return m.set_predicate(top);
  }
  // On Wormhole a peek at a full stack copies its top over its bottom.
  if (m.arch == Arch::wormhole && stack.size() == stack_capacity(m.arch)) stack.front() = top;
  if (a.in.mod < invert) return m.set_predicate({combined(a.in.mod, now.flag, top.flag), top.in_use});
  if (a.in.mod == invert) return m.set_predicate({~now.flag, now.in_use});
  m.set_predicate({m.flow.lanes(a.in.mod == all_on), m.flow.lanes(true)});
}

void compare(Machine& m, const Action& a) {
  constexpr int sets_flag = 1;
  constexpr int changes_stack = 2;
  constexpr int by_or = 4;
  constexpr int sets_vd = 8;
  const Mask lanes = has(a, changes_stack) ? m.flow.lanes(true) : m.enabled();
  const Word vc = m.read(a.in.vc, lanes);
  const Mask greater = less_sign_magnitude(vc, m.read(a.in.vb, lanes));
  const Mask holds = a.in.opcode == Opcode::sfpgt ? greater : ~greater;
  if (has(a, sets_flag)) m.check_condition_origin();
  if (has(a, sets_vd)) m.write(a.result, select(holds, ~0U, 0U));
  if (has(a, sets_flag)) m.write_flag(holds);
  if (has(a, changes_stack) && !m.registers.stack.empty()) {
    Mask& top = m.registers.stack.back().flag;
    top = m.flow.simplified(has(a, by_or) ? top | holds : top & holds);
  }
}

}  // namespace sfpusim::sfpu
