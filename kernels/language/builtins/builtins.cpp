#include "kernels/language/builtins/builtins.hpp"

#include "kernels/language/builtins/steps.hpp"

namespace sfpusim::language {

std::span<const Builtin> all_builtins() {
  static constexpr Builtin builtins[] = {
      {"multiply_along", 1, make_multiply_along}, {"multiply_tiles", 1, make_multiply_tiles},
      {"host_fold", 1, make_host_fold},           {"drop_low_bits", 1, make_drop_low_bits},
      {"draw_below", 2, make_draw_below},         {"multiply_matrices", 2, make_multiply_matrices},
      {"add_along", 1, make_add_along},
  };
  return builtins;
}

}  // namespace sfpusim::language
