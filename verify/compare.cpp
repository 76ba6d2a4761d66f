#include "verify/compare.hpp"

#include <algorithm>
#include <cmath>
#include <exception>
#include <filesystem>

#include "arch/board.hpp"
#include "base/digest.hpp"
#include "base/error.hpp"
#include "verify/sweep/sweep.hpp"

namespace sfpusim {
namespace {

/// The values that a run passes through: the uploaded inputs, then each node's result.
struct Trail {
  std::vector<std::string> sites;
  std::vector<std::string> digests;
  std::string problem;  ///< A digest of the inputs and the golden.
};

std::string digest_of(const Array& array) {
  return to_string(array.shape()) + digest(std::as_bytes(array.doubles())) + digest(std::as_bytes(array.words()));
}

Trail trail_of(const Prepared& prepared, const Threads& host) {
  Trail trail;
  const auto note = [&](std::string site, const Tensor& tensor) {
    trail.sites.push_back(std::move(site));
    trail.digests.push_back(digest_of(download(tensor, host)));
  };
  const RunOptions options = run_options(prepared, host);
  std::vector<Tensor> inputs = upload_inputs(prepared, options);
  for (const Tensor& input : inputs) note("upload", input);
  const Graph& graph = prepared.op.graph;
  run_graph(graph, std::move(inputs), options,
            [&](size_t node, auto /*inputs*/, const Tensor& result) { note(graph.nodes[node].site, result); });
  for (const Array& input : prepared.inputs) trail.problem += digest_of(input);
  if (prepared.golden) trail.problem += digest_of(*prepared.golden);
  return trail;
}

/// Each row once for each value, in order. Values that repeat count once.
template <class T, class Apply>
void multiply_rows(std::vector<CompareRow>& rows, const std::vector<T>& values, Apply apply) {
  if (values.empty()) return;
  std::vector<CompareRow> more;
  for (const CompareRow& row : rows) {
    for (auto value = values.begin(); value != values.end(); ++value) {
      if (std::find(values.begin(), value, *value) == value) apply(more.emplace_back(row).asked, *value);
    }
  }
  rows = std::move(more);
}

void multiply_rows(std::vector<CompareRow>& rows, const std::vector<CompareList>& lists, bool set_problem) {
  for (const CompareList& list : lists) {
    if (list.sets_problem != set_problem || list.choices.empty()) continue;
    std::vector<CompareRow> more;
    for (const CompareRow& row : rows) {
      for (const CompareChoice& choice : list.choices) {
        if (&*std::ranges::find(list.choices, choice.value, &CompareChoice::value) != &choice) continue;
        choice.apply(more.emplace_back(row).asked);
        more.back().choices.push_back({list.name, choice.value, set_problem});
      }
    }
    rows = std::move(more);
  }
}

std::string short_name(const OpSource& op) {
  std::error_code ignored;
  const std::filesystem::path path(op.name);
  return std::filesystem::is_regular_file(path, ignored) ? path.filename().string() : op.name;
}

std::vector<CompareRow> combinations(const Case& base, const CompareAxes& axes) {
  std::vector<CompareRow> rows;
  const std::vector<OpSource> ops = axes.ops.empty() ? std::vector{base.op} : axes.ops;
  for (const OpSource& op : ops) {
    const bool unique = std::ranges::count(ops, short_name(op), short_name) == 1;
    rows.push_back({base, rows.size(), unique ? short_name(op) : op.name});
    rows.back().asked.op = op;
  }
  multiply_rows(rows, axes.lists, true);
  for (size_t i = 0; i < rows.size(); ++i) rows[i].problem = i;
  const std::vector<Arch> archs = axes.archs.empty() ? std::vector(all_archs.begin(), all_archs.end()) : axes.archs;
  multiply_rows(rows, axes.releases, [](Case& c, Release release) { c.settings.release = release; });
  multiply_rows(rows, axes.dtypes, [](Case& c, DType dtype) { c.dtype = dtype; });
  multiply_rows(rows, axes.fidelities, [](Case& c, Fidelity fidelity) { c.settings.fidelity = fidelity; });
  multiply_rows(rows, axes.lists, false);
  multiply_rows(rows, archs, [&](Case& c, Arch arch) {
    c.settings.arch = arch;
    if (c.cores == 0 && axes.cores.contains(arch)) c.cores = axes.cores.at(arch);
  });
  return rows;
}

/// `asked`, on the inputs and golden that were drawn for an earlier row of its problem.
Prepared prepare_like(const Prepared& earlier, const Case& asked) {
  Case changed = earlier.resolved;
  changed.op = asked.op;
  changed.settings = asked.settings;
  changed.cores = asked.cores;
  if (asked.dtype) changed.dtype = asked.dtype;
  return prepare_again(earlier, changed);
}

std::vector<SweepPoint> specials_if_any(Case c) {
  c.checks = {};
  try {
    return special_values(c);
  } catch (const Error&) {
    return {};
  }
}

std::vector<RngTest> randomness_if_any(const Prepared& prepared, const Threads& host) {
  if (!prepared.op.law) return {};
  try {
    return test_rng(prepared.resolved, {}, host).tests;
  } catch (const Error& error) {
    if (error.kind() == ErrorKind::cancelled) throw;
    return {};
  }
}

double norm_ratio(const Prepared& prepared, const Result& result) {
  if (!prepared.golden) return 0;
  const Array output =
      result.resolved.settings.raw ? from_raw_bits(result.output, result.output_dtype, result.name) : result.output;
  const Array golden = prepared.golden->broadcast_to(output.shape());
  long double errors = 0;
  long double exact = 0;
  for (size_t i = 0; i < output.size(); ++i) {
    const long double wanted = golden[i];
    const bool finite = std::isfinite(output[i]);
    if (!std::isfinite(wanted) || (!finite && !nonfinite_mismatch(golden[i], output[i], result.output_dtype))) continue;
    const long double error = (finite ? output[i] : 0) - wanted;
    errors += error * error;
    exact += wanted * wanted;
  }
  return errors == 0 ? 0 : static_cast<double>(std::sqrt(errors / exact));
}

Trail fill_row(CompareRow& row, const Prepared& prepared, const Threads& host) {
  row.explanation = explain(prepared, {.remedies = false}, host);
  row.warnings = prepared.warnings;
  row.profile = error_profile(prepared, row.explanation.result, host);
  row.specials = specials_if_any(prepared.resolved);
  row.relative_error = norm_ratio(prepared, row.explanation.result);
  row.randomness = randomness_if_any(prepared, host);
  return trail_of(prepared, host);
}

/// Runs the rows of one op. `done` is called after each.
void fill_rows(std::span<CompareRow> rows, std::span<Trail> trails, const Threads& host,
               const std::function<void()>& done) {
  std::optional<Prepared> drawn;
  std::exception_ptr fault;
  bool any_ran = false;
  for (size_t i = 0; i < rows.size(); ++i) {
    if (i > 0 && rows[i].problem != rows[i - 1].problem) drawn.reset();
    try {
      const Prepared prepared = drawn ? prepare_like(*drawn, rows[i].asked) : prepare(rows[i].asked, host);
      trails[i] = fill_row(rows[i], prepared, host);
      if (!drawn) drawn = prepared;
      any_ran = true;
    } catch (const Error& error) {
      if (error.kind() == ErrorKind::cancelled) throw;
      if (error.kind() != ErrorKind::unsupported && !fault) fault = std::current_exception();
      rows[i].unavailable = error.what();
    }
    done();
  }
  if (fault && !any_ran) std::rethrow_exception(fault);
}

size_t count_differing(const Array& a, const Array& b) {
  constexpr size_t block = 1024;
  std::array<double, block> left{};
  std::array<double, block> right{};
  size_t differing = 0;
  for (size_t first = 0; first < a.size(); first += block) {
    const size_t count = std::min(block, a.size() - first);
    a.read(first, std::span(left).first(count));
    b.read(first, std::span(right).first(count));
    for (size_t i = 0; i < count; ++i) {
      const bool same_bits = std::bit_cast<uint64_t>(left[i]) == std::bit_cast<uint64_t>(right[i]);
      if (!same_bits && !(std::isnan(left[i]) && std::isnan(right[i]))) ++differing;
    }
  }
  return differing;
}

/// Where one trail is the start of the other, they part after its last step.
void find_parting(ComparePair& pair, const Trail& a, const Trail& b) {
  const auto step = static_cast<size_t>(std::ranges::mismatch(a.digests, b.digests).in1 - a.digests.begin());
  pair.first_site = a.sites.at(std::min(step, a.sites.size() - 1));
  pair.second_site = b.sites.at(std::min(step, b.sites.size() - 1));
}

std::vector<ComparePair> pairs_of(const std::vector<CompareRow>& rows, const std::vector<Trail>& trails,
                                  const Threads& host) {
  const auto output = [&](size_t row) -> const Array& { return rows[row].explanation.result.output; };
  std::vector<ComparePair> pairs;
  for (size_t a = 0; a < rows.size(); ++a) {
    for (size_t b = a + 1; b < rows.size(); ++b) {
      const bool both_ran = rows[a].unavailable.empty() && rows[b].unavailable.empty();
      const bool related =
          rows[a].problem == rows[b].problem || (rows[a].op != rows[b].op && trails[a].problem == trails[b].problem);
      if (both_ran && related && output(a).shape() == output(b).shape()) pairs.push_back({a, b});
    }
  }
  parallel_for(pairs.size(), host, [&](size_t i) {
    ComparePair& pair = pairs[i];
    pair.differing = count_differing(output(pair.first), output(pair.second));
    if (pair.differing > 0) find_parting(pair, trails[pair.first], trails[pair.second]);
  });
  return pairs;
}

}  // namespace

void add_chip(CompareAxes& axes, std::string_view chip_or_board) {
  const Arch arch = axes.archs.emplace_back(parse_arch(chip_or_board));
  const int cores = board_cores(chip_or_board);
  if (cores != 0 && axes.cores.try_emplace(arch, cores).first->second != cores) {
    fail(ErrorKind::usage, "a comparison takes one {} board at a time", name(arch));
  }
}

void make_rivals(CompareAxes& axes) {
  axes.lists.push_back(kernel_list(axes.ops));
  const bool one_name = std::ranges::count(axes.ops, axes.ops.at(0).name, &OpSource::name) == std::ssize(axes.ops);
  axes.ops = {{.name = one_name ? axes.ops[0].name : "kernels"}};
}

Comparison compare(const Case& base, const CompareAxes& axes, const Threads& host) {
  std::vector<CompareRow> rows = combinations(base, axes);
  std::vector<Trail> trails(rows.size());
  const Threads quiet{host.count, host.cancelled};
  size_t finished = 0;
  const auto done = [&] {
    if (host.progress) host.progress(static_cast<double>(++finished) / static_cast<double>(rows.size()));
  };
  const size_t per_op = rows.size() / (rows.back().op + 1);
  for (size_t first = 0; first < rows.size(); first += per_op) {
    fill_rows(std::span(rows).subspan(first, per_op), std::span(trails).subspan(first, per_op), quiet, done);
  }
  std::vector<ComparePair> pairs = pairs_of(rows, trails, quiet);
  return {std::move(rows), std::move(pairs)};
}

}  // namespace sfpusim
