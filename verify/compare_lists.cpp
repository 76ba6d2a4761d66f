#include "verify/compare_lists.hpp"

#include <algorithm>
#include <optional>

#include "arch/literal.hpp"
#include "base/expression.hpp"
#include "base/names.hpp"

namespace sfpusim {
namespace {

std::string extents_text(const Shape& shape) {
  std::vector<std::string> extents;
  for (const size_t extent : shape) extents.push_back(std::to_string(extent));
  return shape.empty() ? "scalar" : join(extents, "x");
}

void set_operand_shapes(Case& c, const std::vector<Shape>& shapes) {
  if (shapes.size() == 1) {
    c.shape = shapes[0];
    return;
  }
  if (c.inputs.empty()) c.inputs.resize(shapes.size());
  if (c.inputs.size() != shapes.size()) {
    fail(ErrorKind::usage, "there are {} inputs, but shapes for {}", c.inputs.size(), shapes.size());
  }
  for (size_t i = 0; i < shapes.size(); ++i) c.inputs[i].shape = shapes[i];
}

}  // namespace

CompareList param_list(const std::string& param, const std::vector<std::string>& values) {
  CompareList list{param, {}, true};
  for (const std::string& text : values) {
    const std::optional<double> value = typed_number(text);
    if (!value && lower_case(text) != "none")
      fail(ErrorKind::usage, "--param {} needs a number, not '{}'", param, text);
    list.choices.push_back({value ? number_text(*value) : "none", [param, value](Case& c) {
                              c.settings.params.erase(param);
                              if (value) c.settings.params[param] = *value;
                            }});
  }
  return list;
}

CompareList seed_list(const std::vector<uint64_t>& seeds) {
  CompareList list{"seed", {}, true};
  for (const uint64_t seed : seeds) {
    list.choices.push_back({std::to_string(seed), [seed](Case& c) { c.settings.seed = seed; }});
  }
  return list;
}

CompareList shape_list(const std::vector<std::string>& shapes) {
  CompareList list{"input_shape", {}, true};
  for (const std::string& text : shapes) {
    std::vector<Shape> each;
    std::vector<std::string> names;
    for (size_t start = 0; start <= text.size();) {
      const size_t end = std::min(text.find(':', start), text.size());
      if (end == start) fail(ErrorKind::usage, "a shape is missing in '{}'", text);
      names.push_back(extents_text(each.emplace_back(parse_shape(text.substr(start, end - start)))));
      start = end + 1;
    }
    list.choices.push_back({join(names, ":"), [each](Case& c) { set_operand_shapes(c, each); }});
  }
  return list;
}

CompareList kernel_list(const std::vector<OpSource>& kernels) {
  CompareList list{"variant"};
  for (const OpSource& kernel : kernels) {
    list.choices.push_back({kernel.label.empty() ? kernel.name : kernel.label, [kernel](Case& c) { c.op = kernel; }});
  }
  return list;
}

CompareList dst_list(const std::vector<std::string>& widths) {
  CompareList list{"dst_bits"};
  for (const std::string& width : widths) {
    const bool wide = parse_name<bool>(width, "width of Dst", "16, 32", {{"16", false}, {"32", true}});
    list.choices.push_back({width, [wide](Case& c) { c.settings.fp32_dest = wide; }});
  }
  return list;
}

}  // namespace sfpusim
