// The lines of a table, without what surrounds their cells.
#pragma once

#include <optional>
#include <string_view>
#include <vector>

#include "io/text/source.hpp"

namespace sfpusim::text_input {

struct Line {
  std::string_view whole;
  std::string_view body;  ///< Without a DPRINT prefix, a label or a comment.
  bool labelled = false;  ///< It began with something like "row 3:".
  bool after_gap = false;
  std::optional<std::string_view> empty_row;  ///< A line of empty cells, if one comes straight before it.
};

struct Lines {
  std::vector<Line> lines;                    ///< Not the blank lines, rules and comments.
  std::string_view last_comment;              ///< Before the first line. NumPy writes its header so.
  std::optional<std::string_view> empty_row;  ///< The same, after the last line.
  std::optional<char> separator;              ///< From Excel's "sep=;".
};

Lines split_lines(const Source& source);

/// Cells are trimmed and unquoted. A `separator` of ' ' stands for any run of blanks.
std::vector<std::string_view> split_cells(std::string_view line, char separator);

}  // namespace sfpusim::text_input
