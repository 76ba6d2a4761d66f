#include "report/html/chart.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>

#include "report/accuracy.hpp"

namespace sfpusim::html {
namespace {

constexpr size_t palette_size = 8;
constexpr double glyph_width = 7;
constexpr double line_height = 15;

/// The plotting area within a chart's picture.
struct Frame {
  Frame(Width picture, Scale horizontal, Scale vertical)
      : width(static_cast<int>(picture)),
        height(picture == Width::third ? 220 : 270),
        x(std::move(horizontal)),
        y(std::move(vertical)),
        right(width - 24),
        bottom(height - 40) {
    for (const Tick& tick : y.ticks()) left = std::max(left, 28 + glyph_width * static_cast<double>(tick.label.size()));
  }

  [[nodiscard]] double across(double value) const { return left + x.position(value) * (right - left); }
  [[nodiscard]] double up(double value) const { return bottom - y.position(value) * (bottom - top); }
  [[nodiscard]] bool shows(const Point& point) const { return x.shows(point.x) && y.shows(point.y); }

  int width;
  int height;
  Scale x;
  Scale y;
  double left = 56;
  double right;
  double top = 12;
  double bottom;
};

std::string label(double x, double y, std::string_view anchor, const Html& text) {
  return fmt::format(R"(<text x="{:.1f}" y="{:.1f}" text-anchor="{}">{}</text>)", x, y, anchor, text.markup());
}

/// The room that texts have taken, so that none is written over another.
class Lettering {
 public:
  /// Nothing, if the text would touch an earlier one.
  std::string write(double x, double y, std::string_view anchor, const std::string& text) {
    const double width = glyph_width * static_cast<double>(text.size());
    const double left = anchor == "start" ? x : anchor == "end" ? x - width : x - width / 2;
    const auto touches = [&](const Taken& other) {
      return left < other.right + 2 && other.left < left + width + 2 && std::abs(y - other.y) < line_height;
    };
    if (std::ranges::any_of(taken_, touches)) return {};
    taken_.push_back({left, left + width, y});
    return label(x, y, anchor, text);
  }

 private:
  struct Taken {
    double left;
    double right;
    double y;
  };

  std::vector<Taken> taken_;
};

std::string rule(std::string_view css_class, double x1, double y1, double x2, double y2) {
  return fmt::format(R"(<path class="{}" d="M{:.1f} {:.1f}L{:.1f} {:.1f}"/>)", css_class, x1, y1, x2, y2);
}

std::string tip(const std::string& text) { return text.empty() ? "" : element("title", text).markup(); }

std::string box(double x, double y, double width, double height, double opacity, const std::string& text) {
  return fmt::format(
      R"(<rect class="mark" x="{:.1f}" y="{:.1f}" width="{:.1f}" height="{:.1f}" opacity="{:.2f}">{}</rect>)", x, y,
      width, height, opacity, tip(text));
}

std::string axes(const Frame& frame, const Axis& x, const Axis& y) {
  std::string svg;
  for (const Tick& tick : frame.y.ticks()) {
    const double at = frame.up(tick.value);
    svg += rule("grid", frame.left, at, frame.right, at) + label(frame.left - 6, at + 4, "end", tick.label);
  }
  Lettering lettering;
  for (const Tick& tick : frame.x.ticks()) {
    const double at = frame.across(tick.value);
    std::string text = lettering.write(at, frame.bottom + 18, "middle", tick.label);
    // Without a title the axis has room for a second line of names.
    if (text.empty() && x.label.empty())
      text = lettering.write(at, frame.bottom + 18 + line_height, "middle", tick.label);
    svg += rule("grid", at, frame.bottom, at, frame.bottom + 5) + text;
  }
  svg += label((frame.left + frame.right) / 2, frame.height - 4, "middle", x.label);
  return svg + fmt::format(R"svg(<g transform="rotate(-90)">{}</g>)svg",
                           label(-(frame.top + frame.bottom) / 2, 12, "middle", y.label));
}

std::string line(const Frame& frame, const Series& series) {
  std::string path;
  bool drawing = false;
  for (const Point& point : series.points) {
    // The round cap of a line of no length shows a point that stands alone.
    if (frame.shows(point)) {
      path += fmt::format("{}{:.1f} {:.1f}{}", drawing ? 'L' : 'M', frame.across(point.x), frame.up(point.y),
                          drawing ? "" : "h0");
    }
    drawing = frame.shows(point);
  }
  return fmt::format(R"(<path class="line" d="{}"/>)", path);
}

std::string dots(const Frame& frame, const Series& series, Lettering& lettering) {
  const int radius = series.points.size() > 100 ? 2 : 5;
  std::string svg;
  std::string labels;
  for (const Point& point : series.points) {
    if (!frame.shows(point)) continue;
    svg += fmt::format(R"(<circle class="mark" cx="{:.1f}" cy="{:.1f}" r="{}">{}</circle>)", frame.across(point.x),
                       frame.up(point.y), radius, tip(point.tip));
    if (point.label.empty()) continue;
    const bool left_half = frame.x.position(point.x) < 0.5;
    labels += lettering.write(frame.across(point.x) + (left_half ? -4 : 4), std::max(frame.up(point.y) - 9, frame.top),
                              left_half ? "start" : "end", point.label);
  }
  return svg + labels;
}

/// The series is number `place` of the `count` that share each position.
std::string bars(const Frame& frame, const Series& series, size_t place, size_t count) {
  const double group = std::min(0.8 * (frame.across(1) - frame.across(0)), 48.0 * count);
  const double width = group / count;
  const double base = frame.y.shows(0) ? frame.up(0) : frame.bottom;
  std::string svg;
  for (const Point& point : series.points) {
    if (!frame.shows(point) || point.y == 0) continue;
    const double end = frame.up(point.y);
    const double height = std::max(std::abs(end - base), 1.5);
    svg += box(frame.across(point.x) - group / 2 + place * width, point.y > 0 ? base - height : base, width, height, 1,
               point.tip);
  }
  return svg;
}

std::string series_class(const Series& series) {
  return series.mark == Series::Mark::reference ? "ink dashed" : fmt::format("c{}", series.color % palette_size);
}

bool is_bars(const Series& series) { return series.mark == Series::Mark::bars; }

Frame fit(const Chart& chart) {
  std::vector<double> xs;
  std::vector<double> ys;
  bool only_dots = true;
  for (const Series& series : chart.series) {
    only_dots = only_dots && series.mark == Series::Mark::dots;
    const double margin = is_bars(series) ? 0.5 : 0;
    if (is_bars(series)) ys.push_back(0);
    for (const Point& point : series.points) {
      xs.insert(xs.end(), {point.x - margin, point.x + margin});
      ys.push_back(point.y);
      // On a logarithmic axis a bar has no zero to stand on, and the shortest must still be seen.
      if (is_bars(series) && chart.y.logarithmic) ys.push_back(point.y / 2);
    }
  }
  for (const Limit& limit : chart.limits) ys.push_back(limit.y);
  return {chart.width, Scale(chart.x, std::move(xs), only_dots), Scale(chart.y, std::move(ys), true)};
}

Html figure(const Frame& frame, const std::string& title, const Html& legend, const std::string& svg) {
  // A narrow window scrolls a wide chart, rather than shrinking its text past reading.
  const Html picture = Html::raw(fmt::format(
      R"(<svg viewBox="0 0 {} {}" style="min-width:{}px;max-width:{}px" role="img" aria-label="{}">{}</svg>)",
      frame.width, frame.height, frame.width / 2, frame.width * 5 / 4, Html(title).markup(), svg));
  return element("figure",
                 element("figcaption", title) + element("div", legend, "legend") + element("div", picture, "scroll"));
}

}  // namespace

Html draw(const Chart& chart) {
  const Frame frame = fit(chart);
  const auto bar_series = static_cast<size_t>(std::ranges::count_if(chart.series, is_bars));
  size_t place = 0;
  bool any_shown = false;
  Html legend;
  Lettering lettering;
  std::string svg = axes(frame, chart.x, chart.y);
  for (const Series& series : chart.series) {
    any_shown = any_shown || std::ranges::any_of(series.points, [&](const Point& p) { return frame.shows(p); });
    const std::string marks = is_bars(series)                     ? bars(frame, series, place++, bar_series)
                              : series.mark == Series::Mark::dots ? dots(frame, series, lettering)
                                                                  : line(frame, series);
    svg += element("g", Html::raw(marks), series_class(series)).markup();
    if (series.name.empty()) continue;
    legend += element("span", element("i", {}) + element("b", series.name), series_class(series));
  }
  for (const Limit& limit : chart.limits) {
    if (!frame.y.shows(limit.y)) continue;
    const double at = frame.up(limit.y);
    svg += rule("limit", frame.left, at, frame.right, at) +
           lettering.write(frame.right, at > frame.bottom - 14 ? at - 4 : at + 13, "end", limit.label);
  }
  return any_shown ? figure(frame, chart.title, legend, svg) : Html();
}

std::vector<Tick> category_ticks(const std::vector<std::string>& names, size_t most) {
  std::vector<Tick> ticks;
  const size_t stride = std::max<size_t>((names.size() + most - 1) / most, 1);
  for (size_t i = 0; i < names.size(); i += stride) ticks.push_back({static_cast<double>(i), names[i]});
  return ticks;
}

Html draw(const HeatMap& map) {
  std::vector<double> values;
  for (const auto& row : map.rows) {
    std::ranges::copy_if(row, std::back_inserter(values), [](double value) { return std::isfinite(value); });
  }
  if (values.empty()) return {};
  const auto [least, most] = std::ranges::minmax(values);
  const Frame frame(map.width, Scale(map.x, {}, false), Scale(map.y, {}, false));
  const double height = (frame.bottom - frame.top) / map.rows.size();
  std::string cells;
  for (size_t i = 0; i < map.rows.size(); ++i) {
    const double width = (frame.right - frame.left) / map.rows[i].size();
    for (size_t j = 0; j < map.rows[i].size(); ++j) {
      const double value = map.rows[i][j];
      if (!std::isfinite(value)) continue;
      const double strength = most > least ? (value - least) / (most - least) : 0.5;
      cells += box(frame.left + j * width, frame.bottom - (i + 1) * height, width, height, 0.06 + 0.94 * strength,
                   short_number(value, 6));
    }
  }
  const Html legend = fmt::format("from {} (faint) to {} (strong)", short_number(least, 6), short_number(most, 6));
  return figure(frame, map.title, legend, axes(frame, map.x, map.y) + element("g", Html::raw(cells), "c0").markup());
}

}  // namespace sfpusim::html
