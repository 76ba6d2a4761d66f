// What `show` tells about an op.
#pragma once

#include <optional>
#include <string>

#include "kernels/language/catalog.hpp"
#include "verify/case.hpp"

namespace sfpusim {

struct Description {
  std::optional<CatalogEntry> entry;  ///< Of a built-in.
  std::optional<Op> op;               ///< None if a built-in cannot be resolved with the case's settings.
  std::string obstacle;               ///< Why not, such as a parameter that has no default.
  std::vector<SourceFile> sources;
  std::vector<std::string> operands;
};

Description describe(const Case& c);

}  // namespace sfpusim
