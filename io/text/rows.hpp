// Telling a table's rows of values from the text round them.
#pragma once

#include <cstddef>
#include <string_view>
#include <vector>

#include "io/text/layout.hpp"

namespace sfpusim::text_input {

using Cells = std::vector<std::string_view>;

struct Table {
  Cells header;  ///< A name for each column, or none.
  Cells values;  ///< Row-major.
  size_t width = 0;
  bool index_implied = false;  ///< The header or the footer leaves room for a column of row numbers.

  [[nodiscard]] size_t rows() const { return values.size() / width; }
};

/// Sorts lines into titles, a header, rows of values and notes. What is none of these is an error, never dropped.
Table read_rows(const Source& source, const TableLayout& layout, const Lines& lines);

/// Whether `count` cells, `stride` apart, read `start`, `start` + 1 and so on.
bool counts_up(const std::string_view* cells, size_t count, size_t stride, size_t start);

}  // namespace sfpusim::text_input
