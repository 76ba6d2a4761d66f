// The constants that a kernel's author has marked for `fit`.
#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace sfpusim::fitting {

/// A floating-point literal, with its minus sign if that is not a subtraction's.
struct Mark {
  size_t offset = 0;
  size_t length = 0;
  uint32_t line = 0;
  float value = 0;
};

/// Each literal after a `/*fit*/`, and every one on a line that ends with `// fit`. `file` is for errors.
std::vector<Mark> find_marks(std::string_view text, const std::string& file);

/// The shortest C++ for exactly this value: "0.25f".
std::string float_literal(float value);

/// A literal whose value has not changed stays as it was written.
std::string with_values(std::string text, std::span<const Mark> marks, std::span<const float> values);

}  // namespace sfpusim::fitting
