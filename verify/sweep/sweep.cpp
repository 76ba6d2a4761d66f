#include "verify/sweep/sweep.hpp"

#include <algorithm>
#include <cmath>
#include <mutex>
#include <thread>

#include "base/error.hpp"
#include "verify/metrics.hpp"
#include "verify/sweep/plan.hpp"
#include "verify/sweep/score.hpp"

namespace sfpusim {
namespace {

Tensor block_tensor(DType dtype, Words words) { return {{batch_size}, dtype, Layout::flat, std::move(words)}; }

Words run_block(const SweepPlan& plan, std::vector<Tensor> operands) {
  return run_graph(plan.op.graph, std::move(operands), plan.options).words;
}

/// Written as a loop of fixed length, which compilers turn into vector code.
template <size_t Count>
void count_up(uint32_t* words, uint64_t first_encoding, DType dtype) {
  const uint32_t step = 1U << word_shift(dtype);
  uint32_t word = static_cast<uint32_t>(first_encoding) * step;
  for (size_t i = 0; i < Count; ++i, word += step) words[i] = word;
}

/// Runs and tallies one group of inputs.
class GroupSweep {
 public:
  /// An error below `floor` is known to be too small for the list of the worst.
  GroupSweep(const SweepPlan& plan, uint64_t index, double floor)
      : plan_(plan), group_(plan.domain.group(index)), floor_(floor), operands_(plan.subject.operands.size()) {
    for (size_t i = 0; i < operands_.size(); ++i) arguments_.push_back(operands_[i].values.data());
    for (size_t i = 0; i < group_.outer_words.size(); ++i) {
      operands_[i].values.fill(value_of(group_.outer_words[i], plan.subject.operands[i].dtype));
    }
  }

  SweepTally run() {
    for (uint64_t first = group_.encodings.first; first < group_.encodings.end; first += batch_size) add_block(first);
    if (group_worst_ && operands_.size() == 1 && is_32_bit(last_dtype())) {
      tally_.group_maxima.add(*group_worst_);
      tally_.worst_groups.push_back(*group_worst_);
    }
    return std::move(tally_);
  }

 private:
  [[nodiscard]] DType last_dtype() const { return plan_.subject.operands.back().dtype; }

  void add_block(uint64_t first) {
    Words results;
    for (const Stretch& stretch : plan_.domain.stretches(group_, {first, first + batch_size})) {
      Tally& slice = tally_.slices[stretch.slice];
      const auto [start, end] = stretch.encodings;
      if (stretch.special) {
        slice.outcomes[static_cast<size_t>(Outcome::special)] += end - start;
        continue;
      }
      if (results.empty()) results = sweep_block(plan_, group_, first);
      for (uint64_t at = start; at < end; at += chunk_size) {
        slice.merge(add_chunk(at, std::span(results).subspan(at - first, std::min<uint64_t>(chunk_size, end - at))));
      }
    }
  }

  Tally add_chunk(uint64_t first, std::span<const uint32_t> results) {
    const DType dtype = plan_.subject.output_dtype;
    count_up<chunk_size>(words_.data(), first, last_dtype());
    widen(std::span(words_).first(results.size()), last_dtype(), operands_.back());
    plan_.golden(arguments_.data(), goldens_.values.data(), results.size());
    narrow_goldens(goldens_, dtype);
    widen(results, dtype, results_);
    const Tally chunk = score(goldens_, results_, results.size(), dtype, scores_, tally_.histogram);
    if (chunk.scored() > 0) note_worst(chunk.max_ulp, results);
    for (const Outcome outcome : fault_outcomes) {
      if (chunk.count(outcome) > 0) note_fault(outcome, results);
    }
    return chunk;
  }

  [[nodiscard]] SweepPoint point(size_t i, std::span<const uint32_t> results, double ulp) const {
    SweepPoint point{group_.outer_words, results[i], goldens_.values[i], ulp,
                     static_cast<Outcome>(scores_.outcomes[i])};
    point.operands.push_back(words_[i]);
    return point;
  }

  /// Encodings only rise, so an error that merely equals one already kept does not displace it.
  void note_worst(double max_ulp, std::span<const uint32_t> results) {
    if (!group_worst_ || max_ulp > group_worst_->ulp) {
      group_worst_ = point(std::ranges::find(scores_.ulps, max_ulp) - scores_.ulps.begin(), results, max_ulp);
    }
    for (size_t i = 0; i < results.size() && max_ulp >= floor_; ++i) {
      if (scores_.ulps[i] < floor_) continue;
      keep_worst(tally_.worst, point(i, results, scores_.ulps[i]));
      if (tally_.worst.size() == worst_points) floor_ = std::nextafter(tally_.worst.back().ulp, HUGE_VAL);
    }
  }

  void note_fault(Outcome outcome, std::span<const uint32_t> results) {
    const auto kept = tally_.faults.find(outcome);
    double most = kept == tally_.faults.end() ? -1 : kept->second.ulp;
    std::optional<size_t> worst;
    for (size_t i = 0; i < results.size() && !std::isinf(most); ++i) {
      if (scores_.outcomes[i] != static_cast<int32_t>(outcome)) continue;
      const double ulp = fault_ulp(outcome, goldens_.values[i], results_.values[i], plan_.subject.output_dtype);
      if (ulp <= most) continue;
      most = ulp;
      worst = i;
    }
    if (worst) tally_.add_fault(point(*worst, results, most));
  }

  ChunkValues goldens_;
  ChunkValues results_;
  ChunkScores scores_;
  std::array<uint32_t, chunk_size> words_{};  ///< Of the last operand.
  const SweepPlan& plan_;
  Group group_;
  double floor_;
  std::vector<ChunkValues> operands_;
  std::vector<const double*> arguments_;
  std::optional<SweepPoint> group_worst_;
  SweepTally tally_;
};

std::vector<SweepPoint> run_specials(const SweepPlan& plan) {
  const auto& operands = plan.subject.operands;
  const auto rows = special_inputs(operands);
  std::vector<Tensor> tensors;
  std::vector<Doubles> values(operands.size() + 1, Doubles(rows.size(), 0));
  std::vector<const double*> arguments;
  for (size_t i = 0; i < operands.size(); ++i) {
    tensors.push_back(block_tensor(operands[i].dtype, Words(batch_size, 0)));
    for (size_t row = 0; row < rows.size(); ++row) {
      tensors[i].words[row] = rows[row][i];
      values[i][row] = value_of(rows[row][i], operands[i].dtype);
    }
    arguments.push_back(values[i].data());
  }
  const Words results = run_block(plan, std::move(tensors));
  Doubles& goldens = values.back();
  plan.golden(arguments.data(), goldens.data(), rows.size());
  std::vector<SweepPoint> specials;
  for (size_t row = 0; row < rows.size(); ++row) {
    specials.push_back({rows[row], results[row], goldens[row], 0, Outcome::special});
  }
  return specials;
}

/// Cards answer a special value with the wrong infinity, NaN or zero too often for a limit to refuse that. It does
/// refuse a finite result that is far from a finite golden, as from an isnan that never says yes.
bool special_breaks_limit(const SweepPoint& point, const SweepSubject& subject, double limit) {
  bool all_normal = true;
  for (size_t i = 0; i < subject.operands.size(); ++i) {
    const auto& [name, dtype, range] = subject.operands[i];
    const double value = value_of(point.operands[i], dtype);
    if (range && !(value >= range->low && value <= range->high)) return false;
    all_normal = all_normal && (is_integer(dtype) || std::isnormal(value));
  }
  const DType dtype = subject.output_dtype;
  const double result = value_of(point.result, dtype);
  return !all_normal && std::isfinite(result) && std::isfinite(round_to(point.golden, dtype)) &&
         ulp_error(point.golden, result, dtype) > limit;
}

}  // namespace

Words sweep_block(const SweepPlan& plan, const Group& group, uint64_t first) {
  const std::vector<SweepOperand>& operands = plan.subject.operands;
  std::vector<Tensor> tensors;
  for (size_t i = 0; i < group.outer_words.size(); ++i) {
    tensors.push_back(block_tensor(operands[i].dtype, Words(batch_size, group.outer_words[i])));
  }
  tensors.push_back(block_tensor(operands.back().dtype, Words(batch_size)));
  count_up<batch_size>(tensors.back().words.data(), first, operands.back().dtype);
  return run_block(plan, std::move(tensors));
}

Sweep sweep(const Case& c, const std::vector<SweepRange>& ranges, Shard shard, const Threads& host) {
  return sweep(plan_sweep(c, ranges), shard, host);
}

Sweep sweep(const SweepPlan& plan, Shard shard, const Threads& host) {
  if (shard.count == 0 || shard.index > shard.count) {
    fail(ErrorKind::usage, "there is no shard {}/{}", shard.index, shard.count);
  }
  Sweep result{plan.subject, shard, {}, run_specials(plan)};

  // Shards take groups in turn, since some stretches of a domain cost far more than others.
  const uint64_t first = shard.index % shard.count;
  const uint64_t groups = (plan.domain.groups() + shard.count - 1 - first) / shard.count;
  const std::thread::id caller = std::this_thread::get_id();
  std::mutex mutex;
  parallel_for(groups, host, [&](size_t piece) {
    std::unique_lock lock(mutex);
    const double floor = result.tally.worst.size() == worst_points ? result.tally.worst.back().ulp : 0;
    lock.unlock();
    const SweepTally tally = GroupSweep(plan, first + piece * shard.count, floor).run();
    lock.lock();
    result.tally.merge(tally);
    lock.unlock();
    if (host.progress && std::this_thread::get_id() == caller) {
      host.progress(static_cast<double>(piece) / static_cast<double>(groups));
    }
  });
  if (host.progress) host.progress(1);
  return result;
}

std::vector<SweepPoint> special_values(const Case& c) { return run_specials(plan_sweep(c, {})); }

bool special_agrees(const SweepPoint& point, DType dtype) {
  const auto flushed = [](double value) { return std::abs(value) < 0x1p-126 ? std::copysign(0.0, value) : value; };
  const double golden = flushed(round_to(point.golden, dtype));
  const double result = flushed(value_of(point.result, dtype));
  if (std::isnan(golden) || std::isnan(result)) return std::isnan(golden) && std::isnan(result);
  return golden == result && (is_integer(dtype) || std::signbit(golden) == std::signbit(result));
}

double max_ulp_with_zeroed(const Sweep& result) {
  const auto zeroed = result.tally.faults.find(Outcome::zeroed);
  return std::max(result.tally.total().max_ulp, zeroed == result.tally.faults.end() ? 0.0 : zeroed->second.ulp);
}

std::optional<std::string> sweep_failure(const Sweep& result) {
  if (!result.subject.ulp_limit) return std::nullopt;
  const double limit = *result.subject.ulp_limit;
  const Tally total = result.tally.total();
  if (total.max_ulp > limit) return fmt::format("the largest error is above {} ULP", limit);
  for (const auto& [outcome, point] : result.tally.faults) {
    if (point.ulp > limit) return fmt::format("'{}' results are more than {} ULP out", name(outcome), limit);
  }
  const auto breaks_limit = [&](const SweepPoint& point) { return special_breaks_limit(point, result.subject, limit); };
  if (std::ranges::any_of(result.specials, breaks_limit)) {
    return fmt::format("a special value's result is more than {} ULP out", limit);
  }
  if (result.shard.count == 1 && total.scored() == 0) return "no input was scored";
  return std::nullopt;
}

}  // namespace sfpusim
