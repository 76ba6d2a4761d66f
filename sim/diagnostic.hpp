// Faults that silicon carries on through.
#pragma once

#include <array>
#include <cstdint>
#include <string>
#include <string_view>

namespace sfpusim {

struct Diagnostic {
  enum class Kind : uint8_t { hazard, uninitialized, out_of_tile, reserved_bits, undefined, erratum };

  Kind kind = Kind::hazard;
  std::string message;  ///< Stands alone; a hazard's names both lines.
  std::string file;
  uint32_t line = 0;
  std::string related_file;  ///< For a hazard, the instruction whose result is not ready.
  uint32_t related_line = 0;
  uint32_t count = 1;  ///< Times in init and one tile.
  std::string site;    ///< The launch, within a graph.
};

constexpr std::string_view name(Diagnostic::Kind kind) {
  return std::array{
      "hazard", "uninitialized", "out-of-tile", "reserved-bits", "undefined", "erratum"}[static_cast<size_t>(kind)];
}

}  // namespace sfpusim
