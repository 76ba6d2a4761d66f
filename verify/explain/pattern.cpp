// Where on the device a set of differences lies.
#include <algorithm>

#include "base/error.hpp"
#include "verify/explain/figures.hpp"
#include "verify/explain/parts.hpp"

namespace sfpusim::explainer {
namespace {

constexpr size_t face_size = 256;
constexpr size_t face_side = 16;

/// Garbage can equal the right value by chance, so a part counts as wholly wrong a little short of all.
constexpr double nearly_all = 0.85;

/// Fewer elements than this can fall together by chance.
constexpr size_t least_evidence = 8;

/// One way of dividing the elements into parts.
class Division {
 public:
  void add(size_t part, bool differs) {
    if (part >= parts_.size()) parts_.resize(part + 1);
    ++parts_[part].elements;
    parts_[part].differing += differs ? 1 : 0;
  }

  [[nodiscard]] std::vector<size_t> touched() const {
    std::vector<size_t> numbers;
    for (size_t i = 0; i < parts_.size(); ++i) {
      if (parts_[i].differing > 0) numbers.push_back(i);
    }
    return numbers;
  }

  [[nodiscard]] bool has_clean_part() const {
    return std::ranges::any_of(parts_, [](const Part& p) { return p.elements >= least_evidence && p.differing == 0; });
  }

  /// Some parts are wholly wrong, and the others wholly right.
  [[nodiscard]] bool is_whole_parts() const {
    Part total;
    const std::vector<size_t> numbers = touched();
    for (const size_t i : numbers) {
      total.elements += parts_[i].elements;
      total.differing += parts_[i].differing;
    }
    return has_clean_part() && total.elements >= least_evidence * numbers.size() &&
           static_cast<double>(total.differing) >= nearly_all * static_cast<double>(total.elements);
  }

  /// "tile 3", "tiles 3, 4 and 9"
  [[nodiscard]] std::string text(std::string_view noun) const {
    std::vector<std::string> numbers;
    for (const size_t i : touched()) numbers.push_back(std::to_string(i));
    return fmt::format("{}{} {}", noun, numbers.size() == 1 ? "" : "s", listed(numbers, 6));
  }

 private:
  struct Part {
    size_t elements = 0;
    size_t differing = 0;
  };

  std::vector<Part> parts_;
};

struct Divisions {
  Division cores;
  Division tiles;
  Division faces;
  Division face_numbers;  ///< 0 to 3, over all tiles.
  Division face_rows;
  Division tile_rows;
  Division tile_columns;
  Division rows;
  Division columns;
};

Divisions divide(const std::vector<bool>& differs, const Shape& shape, Layout layout, int cores) {
  Divisions d;
  const size_t tiles = tile_count(shape, layout);
  const size_t width = shape.empty() ? 1 : shape.back();
  for (size_t i = 0; i < differs.size(); ++i) {
    const size_t at = word_position(shape, layout, i);
    const size_t face = at / face_size % 4;
    const bool wrong = differs[i];
    d.cores.add(core_of_tile(at / tile_size, tiles, cores), wrong);
    d.tiles.add(at / tile_size, wrong);
    d.faces.add(at / face_size, wrong);
    d.face_numbers.add(face, wrong);
    d.face_rows.add(at / face_side, wrong);
    d.tile_rows.add(face / 2 * face_side + at / face_side % face_side, wrong);
    d.tile_columns.add(face % 2 * face_side + at % face_side, wrong);
    d.rows.add(i / width, wrong);
    d.columns.add(i % width, wrong);
  }
  return d;
}

Pattern place_of(const Divisions& d, size_t differences) {
  const size_t tiles = d.tiles.touched().size();
  const bool one_core = d.cores.touched().size() == 1 && d.cores.has_clean_part() && differences >= least_evidence;
  const std::string on_cores = ", on " + d.cores.text("core");
  if (one_core && tiles > 1)
    return {"core", fmt::format("lie on {} alone, in {}", d.cores.text("core"), d.tiles.text("tile"))};
  if (d.tiles.is_whole_parts()) return {"tiles", "fill " + d.tiles.text("tile") + on_cores};
  if (d.face_numbers.is_whole_parts()) return {"faces", "fill " + d.face_numbers.text("face") + " of every tile"};
  if (d.faces.is_whole_parts()) {
    return {"faces", fmt::format("fill {}, in {}", counted(d.faces.touched().size(), "face"), d.tiles.text("tile"))};
  }
  if (tiles > 1 && d.tile_rows.is_whole_parts()) return {"rows", "fill " + d.tile_rows.text("row") + " of every tile"};
  if (d.rows.is_whole_parts()) return {"rows", "fill " + d.rows.text("row") + " of the tensor"};
  if (d.face_rows.is_whole_parts()) {
    return {"rows", fmt::format("fill {} of 16, in {}", counted(d.face_rows.touched().size(), "face row"),
                                d.tiles.text("tile"))};
  }
  if (d.tile_columns.is_whole_parts()) return {"columns", "fill " + d.tile_columns.text("column") + " of every tile"};
  if (d.columns.is_whole_parts()) return {"columns", "fill " + d.columns.text("column") + " of the tensor"};
  if (one_core) return {"tiles", "lie in " + d.tiles.text("tile") + " alone" + on_cores};
  return {"scattered", {}};
}

}  // namespace

Pattern find_pattern(const std::vector<bool>& differs, const Shape& shape, Layout layout, int cores) {
  return place_of(divide(differs, shape, layout, cores), std::ranges::count(differs, true));
}

}  // namespace sfpusim::explainer
