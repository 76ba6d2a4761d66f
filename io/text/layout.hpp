// Working out how a table is written, from its first lines.
#pragma once

#include <cstddef>
#include <optional>
#include <string_view>
#include <vector>

#include "arch/format.hpp"
#include "io/text/lines.hpp"

namespace sfpusim::text_input {

struct TableLayout {
  char separator = ' ';
  bool bare_patterns = false;   ///< The values are hex digits without "0x".
  bool labelled = false;        ///< Rows of values start with a label.
  std::vector<size_t> columns;  ///< The cells of a row that are numbers. Empty if no line has one.
  Line model;                   ///< A typical row of values.

  [[nodiscard]] bool is_number(std::string_view cell) const;
  [[nodiscard]] std::vector<size_t> number_columns(const std::vector<std::string_view>& cells) const;
};

/// Fails where a comma could as well be a separator as a decimal mark. An integer `dtype` settles that.
TableLayout find_layout(const Source& source, const Lines& lines, std::optional<DType> dtype);

}  // namespace sfpusim::text_input
