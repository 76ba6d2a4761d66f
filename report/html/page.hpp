// The parts of a self-contained page: no script, no network, light and dark.
#pragma once

#include <string>
#include <string_view>
#include <utility>
#include <vector>

namespace sfpusim::html {

/// Markup. A string converts to it by being escaped, so users' text stays text unless it is passed to `raw`.
class Html {
 public:
  Html() = default;
  Html(std::string_view text);
  Html(const std::string& text) : Html(std::string_view(text)) {}
  Html(const char* text) : Html(std::string_view(text)) {}

  static Html raw(std::string markup);

  [[nodiscard]] const std::string& markup() const { return markup_; }
  [[nodiscard]] bool empty() const { return markup_.empty(); }

  Html& operator+=(const Html& more) {
    markup_ += more.markup_;
    return *this;
  }
  friend Html operator+(Html first, const Html& second) { return first += second; }

 private:
  std::string markup_;
};

/// `tag` is written as it is.
Html element(std::string_view tag, const Html& content, std::string_view css_class = {});

inline Html paragraph(const Html& content) { return element("p", content); }
inline Html code(const Html& content) { return element("code", content); }
/// Small, grey text.
inline Html note(const Html& content) { return element("p", content, "note"); }
/// Text that stands out in the colour of a fault.
inline Html alert(const Html& content) { return element("span", content, "alert"); }

/// "PASS" in green or "FAIL" in red.
Html verdict(bool passed);

/// A bar in a table's cell, `share` of the full length.
Html meter(double share);

Html list(const std::vector<Html>& items);

struct Cell {
  Html content;
  size_t span = 1;  ///< A cell of several columns is prose, and is aligned left.

  Cell(Html markup, size_t columns = 1) : content(std::move(markup)), span(columns) {}
  Cell(const std::string& text) : content(text) {}
  Cell(const char* text) : content(text) {}
};

using Row = std::vector<Cell>;

/// The first row is the heading. `alignment` has a letter for each column: 'l', 'r', 'w' for prose that wraps, or
/// 'n' for a few words that may.
Html table(const std::vector<Row>& rows, std::string_view alignment = {});

/// Headline figures in a row, as pairs of a label and a value.
Html figures(const std::vector<std::pair<std::string, Html>>& items);

/// Side by side, as far as the window allows.
Html columns(const std::vector<Html>& parts);

/// Hidden until the reader opens it.
Html folded(const Html& summary, const Html& content);

/// `lead` says how to read what follows, and may be empty. With no content there is no section.
Html section(const Html& title, const Html& lead, const Html& content);

/// The whole document.
std::string page(std::string_view title, const Html& subtitle, const Html& body);

}  // namespace sfpusim::html
