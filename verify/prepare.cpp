// From a Case to its inputs, its op and its golden.
#include <algorithm>
#include <filesystem>

#include "arch/literal.hpp"
#include "base/names.hpp"
#include "io/generate.hpp"
#include "io/tensor_file.hpp"
#include "kernels/language/op_file.hpp"
#include "kernels/language/ttnn/op.hpp"
#include "verify/run.hpp"

namespace sfpusim {
namespace {

Shape usual_shape() { return {256, 256}; }

bool is_list(const std::string& golden) { return golden.starts_with("values:"); }

/// The golden as an expression, or nothing. A function's bare name is that function of the operands.
std::string golden_expression(const Case& c) {
  if (c.golden_data || c.golden.empty() || is_list(c.golden) || names_golden_file(c.golden)) return {};
  const Function* function = find_function(plain_name(c.golden));
  if (function == nullptr) return c.golden;
  return fmt::format("{}({})", c.golden, std::string_view("x, y, z").substr(0, 3 * function->operands - 2));
}

/// An input with no values named takes the op's default range.
void fill_default_inputs(Case& c) {
  const OpSignature signature = signature_of(c);
  const size_t count = signature.operands.size();
  const auto unnamed = [](const Input& input) { return input.spec.empty() && !input.data; };
  if (c.inputs.size() < count && std::all_of(c.inputs.begin(), c.inputs.end(), unnamed)) c.inputs.resize(count);
  if (c.inputs.size() != count) {
    fail(ErrorKind::usage, "'{}' takes {} input{}{}, but got {}", c.op.name, count, count == 1 ? "" : "s",
         count == 0 ? "" : fmt::format(" ({})", join(signature.operands)), c.inputs.size());
  }
  for (size_t i = 0; i < count; ++i) {
    Input& input = c.inputs[i];
    if (!unnamed(input)) continue;
    const DType dtype = input.dtype.value_or(c.dtype.value_or(DType::bfloat16));
    input.spec = signature.default_inputs[i];
    if (is_integer(dtype) && input.spec.starts_with("uniform:")) {
      input.spec = dtype == DType::int32 ? "randint:-1000:1000" : "randint:0:1000";
    }
  }
}

/// Files come first, since generated inputs take the shape of the first file unless they are given one.
std::vector<Array> load_inputs(Case& c, Warnings& warnings) {
  std::vector<Array> arrays(c.inputs.size());
  std::optional<Shape> found_shape;
  const auto drawn = [](const Input& input) { return !input.data && is_generated(input.spec); };
  const bool any_drawn = std::any_of(c.inputs.begin(), c.inputs.end(), drawn);
  for (size_t i = 0; i < arrays.size(); ++i) {
    const Input& input = c.inputs[i];
    if (drawn(input)) continue;
    arrays[i] = input.data ? *input.data : read_tensor(input.spec, input.dtype ? input.dtype : c.dtype, &warnings);
    if (const std::optional<Shape> shape = input.shape || any_drawn ? input.shape : c.shape) {
      arrays[i] = arrays[i].reshaped(*shape);
    }
    if (!found_shape) found_shape = arrays[i].shape();
    if (!c.dtype && c.settings.raw && arrays[i].element() == Element::uint32) c.dtype = DType::float32;
  }
  const DType dtype = c.dtype.value_or(DType::bfloat16);
  c.dtype = dtype;
  InputGenerator generator(c.settings.seed);
  for (size_t i = 0; i < arrays.size(); ++i) {
    Input& input = c.inputs[i];
    const DType own = input.dtype.value_or(dtype);
    if (drawn(input)) {
      arrays[i] =
          generator.generate(input.spec, input.shape ? input.shape : c.shape, found_shape.value_or(usual_shape()), own);
      if (!found_shape && arrays[i].size() > 1) found_shape = arrays[i].shape();
    } else if (c.settings.raw) {
      arrays[i] = from_raw_bits(arrays[i], own, input.spec);
    }
    input.shape = arrays[i].shape();
    input.dtype = own;
  }
  return arrays;
}

Op resolve(Case& c, const std::vector<Array>& inputs) {
  if (c.cores < 0 || c.cores > max_cores) fail(ErrorKind::usage, "the number of cores must be from 1 to {}", max_cores);
  if (comes_from_ttnn(c.op, c.settings)) c.cores = cores_on_card(c.settings.arch, c.cores);
  if (c.cores == 0) c.cores = chip(c.settings.arch).default_cores;
  if (c.settings.release == Release{}) {
    c.settings.release = comes_from_ttnn(c.op, c.settings) ? ttnn_release : newest_release();
  }
  const DType dtype = c.dtype.value_or(DType::bfloat16);
  std::vector<TensorType> operands;
  for (size_t i = 0; i < inputs.size(); ++i) operands.push_back({inputs[i].shape(), c.inputs[i].dtype.value_or(dtype)});
  if (std::ranges::none_of(operands, is_integer, &TensorType::dtype)) refuse_caret(golden_expression(c));
  if (inputs.empty() && !c.shape) c.shape = usual_shape();
  return resolve_op(c.op, c.settings, operands, {c.shape.value_or(Shape{}), dtype}, golden_expression(c));
}

std::optional<Array> make_golden(const Prepared& prepared, const Threads& host, Warnings* warnings = nullptr) {
  const Case& c = prepared.resolved;
  const TensorType& result = type_of(prepared.op.graph, prepared.op.graph.output);
  Array golden;
  if (const std::optional<Meaning> meaning = golden_meaning(c, prepared.op)) {
    golden = evaluate(*meaning, prepared.inputs, host);
  } else if (!c.golden_data && is_list(c.golden)) {
    golden = InputGenerator(0).generate(c.golden, std::nullopt, {}, result.dtype);
  } else if (c.golden_data || !c.golden.empty()) {
    golden = c.golden_data ? *c.golden_data : read_tensor(c.golden, result.dtype, warnings);
    if (c.settings.raw) golden = from_raw_bits(golden, result.dtype, c.golden);
  } else {
    return std::nullopt;
  }
  if (golden.size() == element_count(result.shape) &&
      (golden.shape().size() != result.shape.size() || golden.shape() == result.shape)) {
    return golden.reshaped(result.shape);
  }
  if (golden.size() == 1) return golden.reshaped({}).broadcast_to(result.shape);
  fail(ErrorKind::input, "the golden has shape {}, but the result has shape {}", to_string(golden.shape()),
       to_string(result.shape));
}

}  // namespace

Array from_raw_bits(const Array& array, DType dtype, const std::string& spec) {
  const bool narrow = array.element() == Element::uint16;
  if (!narrow && array.element() != Element::uint32) return array;
  if (narrow == is_32_bit(dtype) || is_block_float(dtype)) {
    fail(ErrorKind::usage, "'{}' holds {}-bit words, which cannot be raw {}", spec, narrow ? 16 : 32, name(dtype));
  }
  if (dtype == DType::uint16 || dtype == DType::uint32) return array;
  Words words(array.words().begin(), array.words().end());
  if (!narrow) return {array.shape(), dtype == DType::int32 ? Element::int32 : Element::float32, std::move(words)};
  for (uint32_t& word : words) word <<= 16;
  return {array.shape(), Element::bfloat16, std::move(words)};
}

OpSignature signature_of(const Case& c) {
  OpSignature signature = op_signature(c.op, c.settings);
  if (!signature.bare_kernel) return signature;
  std::set<std::string> names{"x"};
  if (const std::string golden = golden_expression(c); !golden.empty()) {
    collect_names(parse_expression(golden, {"golden"}), names);
  }
  const size_t count = c.inputs.empty() ? implicit_operands(names).size() : c.inputs.size();
  signature.operands = {"x", "y", "z"};
  signature.operands.resize(count);
  signature.default_inputs.resize(count, signature.default_inputs[0]);
  return signature;
}

bool names_golden_file(const std::string& golden) {
  std::error_code ignored;
  const std::string path = lower_case(golden.substr(0, golden.rfind(':')));
  for (const char* extension :
       {".npy", ".npz", ".safetensors", ".csv", ".tsv", ".txt", ".log", ".pt", ".pth", ".tensorbin"}) {
    if (path.ends_with(extension)) return true;
  }
  const std::string file = split_member(golden).first;
  const bool exists = std::filesystem::exists(file, ignored) && !std::filesystem::is_directory(file, ignored);
  return exists && golden != "x" && find_function(golden) == nullptr;
}

std::optional<Meaning> golden_meaning(const Case& c, const Op& op) {
  if (c.golden.empty() && !c.golden_data) return op.meaning;
  const std::string text = golden_expression(c);
  if (text.empty()) return std::nullopt;
  return parse_golden(text, signature_of(c), op.params);
}

Prepared prepare(const Case& c, const Threads& host) {
  Prepared prepared{c};
  fill_default_inputs(prepared.resolved);
  prepared.inputs = prepared.given = load_inputs(prepared.resolved, prepared.warnings);
  prepared.op = resolve(prepared.resolved, prepared.inputs);
  if (c.round_inputs) prepared.inputs = rounded_inputs(prepared, host);
  prepared.golden = make_golden(prepared, host, &prepared.warnings);
  return prepared;
}

Prepared prepare_again(const Prepared& base, const Case& changed) {
  Prepared prepared{changed, {}, base.given, base.golden, base.warnings, base.given};
  Case& c = prepared.resolved;
  for (size_t i = 0; i < c.inputs.size(); ++i) {
    if (c.dtype != base.resolved.dtype && c.inputs[i].dtype == base.resolved.inputs.at(i).dtype)
      c.inputs[i].dtype = c.dtype;
  }
  prepared.op = resolve(c, prepared.inputs);
  if (c.round_inputs) prepared.inputs = rounded_inputs(prepared);
  const bool other_inputs = (c.round_inputs || base.resolved.round_inputs) && golden_meaning(c, prepared.op);
  const auto shape = [](const Op& op) { return type_of(op.graph, op.graph.output).shape; };
  if (other_inputs || c.op.name != base.resolved.op.name || c.settings.params != base.resolved.settings.params ||
      shape(prepared.op) != shape(base.op)) {
    prepared.golden = make_golden(prepared, {});
  }
  return prepared;
}

}  // namespace sfpusim
