// Numbers in nested brackets.
#pragma once

#include <cstddef>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "io/number.hpp"
#include "io/text/source.hpp"

namespace sfpusim::text_input {

struct Lists {
  std::vector<Number> numbers;
  Shape shape;
  std::optional<Element> precision;  ///< That of the items, if they are print-outs themselves.
  std::string_view after;            ///< The rest of the text.
};

/// Reads from the bracket at `start`, and checks that the lists make a box. Lists that follow one another with nothing
/// between are the rows of one tensor.
Lists read_lists(const Source& source, size_t start);

/// Rounding to the dtype that a print-out names restores the values that its few decimals stand for.
Element printed_precision(const std::string& before, const std::string& after);

}  // namespace sfpusim::text_input
