// Charts as inline SVG, coloured by the page's style sheet.
#pragma once

#include <string>
#include <vector>

#include "report/html/axis.hpp"
#include "report/html/page.hpp"

namespace sfpusim::html {

/// The share of the page's width that a chart is drawn for. Put two or three in `columns`.
enum class Width { third = 372, half = 570, full = 1158 };

struct Point {
  double x = 0;
  double y = 0;
  std::string tip;    ///< Shown when the pointer rests on a dot or a bar.
  std::string label;  ///< Written beside a dot.
};

struct Series {
  enum class Mark {
    line,       ///< Broken where a point cannot be shown.
    dots,       ///< Small ones, where there are many.
    bars,       ///< `x` counts from 0. Those of several series stand side by side.
    reference,  ///< A dashed line in the text's colour.
  };

  std::string name;  ///< For the legend; may be empty.
  Mark mark = Mark::line;
  size_t color = 0;  ///< The palette has eight, and repeats.
  std::vector<Point> points;
};

/// A labelled level, such as a check's threshold.
struct Limit {
  double y = 0;
  std::string label;
};

struct Chart {
  std::string title;
  Width width = Width::half;
  Axis x;
  Axis y;
  std::vector<Series> series;
  std::vector<Limit> limits;
};

/// Nothing, if no point can be shown.
Html draw(const Chart& chart);

/// Ticks that name the positions 0, 1, 2 and so on, leaving out some if there are more than `most`.
std::vector<Tick> category_ticks(const std::vector<std::string>& names, size_t most = 12);

struct HeatMap {
  std::string title;
  Width width = Width::half;
  Axis x;  ///< The grid spans what each axis covers, and by default 0 to 1.
  Axis y;
  std::vector<std::vector<double>> rows;  ///< From the bottom up. A larger value is a stronger colour; NaN is blank.
};

Html draw(const HeatMap& map);

}  // namespace sfpusim::html
