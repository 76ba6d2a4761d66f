// The engine's slots, with a double and a mark beside each lane that needs one.
//
// The engine runs every operation, so integer tricks, tables and predicates work as they do on the device. Where a
// switch is off, the result is then put back to the fp32 nearest the unrounded value, which the double keeps.
#pragma once

#include <array>
#include <span>
#include <vector>

#include "sim/launch/switched/roles.hpp"

namespace sfpusim::switched {

/// A Dst tile outside the engine. Each part is empty if it has nothing to add to the tile's words.
struct WideTile {
  std::vector<double> values;
  std::vector<Mark> marks;
};

class WideLanes {
 public:
  /// `off` has an entry for each switch.
  WideLanes(const sfpu::Code& code, const std::vector<bool>& off, Marking marking);

  void run(std::span<const sfpu::Operation> operations, std::span<const Role> roles, const sfpu::Memory& memory);

  /// After the tile's words have gone into the engine, or come out of it.
  void write(size_t core, int tile, const WideTile& wide, const sfpu::Memory& memory);
  [[nodiscard]] WideTile read(size_t core, int tile, const sfpu::Memory& memory) const;

 private:
  struct Slot {
    std::vector<double> values;  ///< What each word was before it was rounded. Either may be empty.
    std::vector<Mark> marks;
  };
  struct Lane;
  struct Result;

  [[nodiscard]] std::pair<size_t, size_t> slot_and_lane(size_t core, int tile, size_t position) const;
  [[nodiscard]] bool needs_following(const sfpu::Operation& operation, bool off) const;
  void follow(const sfpu::Operation& operation, const Role& role, bool off, const sfpu::Memory& memory);
  void multiply_add(const std::array<Lane, 3>& in, double offset, const Role& role, bool off, Result& out) const;

  const sfpu::Code& code_;
  const std::vector<bool>& off_;
  Marking marking_;
  std::vector<Slot> slots_;
  std::array<Words, 3> inputs_;
  Slot result_;
};

}  // namespace sfpusim::switched
