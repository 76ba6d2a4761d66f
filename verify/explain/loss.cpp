#include "verify/explain/loss.hpp"

#include <algorithm>
#include <tuple>

namespace sfpusim::explainer {
namespace {

/// As PCC sees it: in float32, with zero for what is not finite there.
double zeroed(double value) { return std::isfinite(round_to(value, DType::float32)) ? value : 0; }

struct Extreme {
  double gain = 0;
  WorkedElement element;
  size_t owner = 0;
};

}  // namespace

bool is_noise(double before, double after) {
  if (before == 0 || after == 0) return std::abs(before + after) < 1e-15 && before != after;
  return std::abs(after - before) <= 1e-10 * std::abs(before) && std::isfinite(before);
}

double relative_error(double golden, double value, DType dtype) {
  if (std::isnan(golden) || std::isnan(value)) return std::isnan(golden) && std::isnan(value) ? 0 : 1;
  if (!(std::abs(golden) > smallest_normal && std::abs(golden) < 0x1p127)) {
    const double rounded = is_integer(dtype) ? golden : round_to(golden, dtype);
    if (rounded == 0 || std::isinf(rounded)) return round_to(value, dtype) == rounded ? 0 : 1;
  }
  return std::min(1.0, std::abs((value - golden) / golden));
}

struct LossTracker::PieceChange {
  size_t elements = 0;
  Extreme most;
  Extreme least;
};

LossTracker::LossTracker(LossMeasure yardstick, Threads host)
    : yardstick_(std::move(yardstick)),
      host_(std::move(host)),
      values_(yardstick_.golden.size()),
      gains_(values_.size()),
      owners_(values_.size(), 0),
      pieces_((values_.size() + piece_size - 1) / piece_size, {MetricsAccumulator(yardstick_.dtype)}) {
  parallel_blocks(values_.size(), piece_size, host_, [&](size_t first, size_t count) {
    for (size_t i = first; i < first + count; ++i) values_[i] = yardstick_.reference[i];
    pieces_[first / piece_size] = measure_piece(first, {&values_[first], count});
  });
}

double LossTracker::error(size_t index, double value) const {
  if (yardstick_.measure == Measure::pcc) {
    const double difference = zeroed(value) - zeroed(yardstick_.golden[index]);
    return difference * difference;
  }
  if (!yardstick_.focus.empty() && !yardstick_.focus[index]) return 0;
  return relative_error(yardstick_.reference[index], value, yardstick_.dtype);
}

LossTracker::Piece LossTracker::measure_piece(size_t first, std::span<const double> values) const {
  Piece piece{MetricsAccumulator(yardstick_.dtype)};
  Doubles golden(values.size());
  for (size_t i = 0; i < values.size(); ++i) golden[i] = yardstick_.golden[first + i];
  piece.metrics.add(golden, values);
  if (yardstick_.measure == Measure::pcc) return piece;
  for (size_t i = 0; i < values.size(); ++i) piece.relative_sum += error(first + i, values[i]);
  return piece;
}

std::pair<double, double> LossTracker::total(const std::vector<Piece>& pieces) const {
  MetricsAccumulator metrics(yardstick_.dtype);
  double relative_sum = 0;
  for (const Piece& piece : pieces) {
    metrics.merge(piece.metrics);
    relative_sum += piece.relative_sum;
  }
  const double pcc = metrics.finish().pcc;
  return {pcc, yardstick_.measure == Measure::pcc ? 1 - pcc : relative_sum / static_cast<double>(yardstick_.counted)};
}

double LossTracker::loss_of(const Values& output) const {
  std::vector<Piece> pieces = pieces_;
  parallel_blocks(output.size(), piece_size, host_, [&](size_t first, size_t count) {
    Doubles values(count);
    for (size_t i = 0; i < count; ++i) values[i] = output[first + i];
    pieces[first / piece_size] = measure_piece(first, values);
  });
  return total(pieces).second;
}

LossTracker::PieceChange LossTracker::move_piece(size_t first, size_t count, const Update& update, size_t rung,
                                                 bool forgive_noise) {
  std::vector<size_t> indices;
  std::vector<double> values;
  update(first, count, indices, values);
  std::fill_n(&gains_[first], count, 0.0);
  PieceChange move;
  for (size_t k = 0; k < indices.size(); ++k) {
    const size_t i = indices[k];
    const double before = values_[i];
    const double after = values[k];
    if (before == after || same_value(before, after) || (forgive_noise && is_noise(before, after))) continue;
    const double old_error = error(i, before);
    const double gain = error(i, after) - old_error;
    const auto extreme = [&] { return Extreme{gain, {i, {}, yardstick_.golden[i], before, after}, owners_[i]}; };
    if (move.elements == 0 || gain > move.most.gain) move.most = extreme();
    if (move.elements == 0 || gain < move.least.gain) move.least = extreme();
    if (gain > old_error) owners_[i] = static_cast<uint16_t>(std::min<size_t>(rung, UINT16_MAX));
    gains_[i] = gain;
    values_[i] = after;
    ++move.elements;
  }
  if (move.elements > 0) pieces_[first / piece_size] = measure_piece(first, {&values_[first], count});
  return move;
}

LossChange LossTracker::move(const Update& update, size_t rung, bool forgive_noise) {
  std::vector<PieceChange> moves(pieces_.size());
  parallel_blocks(values_.size(), piece_size, host_, [&](size_t first, size_t count) {
    moves[first / piece_size] = move_piece(first, count, update, rung, forgive_noise);
  });
  PieceChange all;
  for (const PieceChange& move : moves) {
    if (move.elements == 0) continue;
    if (all.elements == 0 || move.most.gain > all.most.gain) all.most = move.most;
    if (all.elements == 0 || move.least.gain < all.least.gain) all.least = move.least;
    all.elements += move.elements;
  }
  if (all.elements == 0) return {};
  const double old_loss = loss_;
  std::tie(pcc_, loss_) = total(pieces_);
  const Extreme& extreme = loss_ >= old_loss ? all.most : all.least;
  return {all.elements, loss_ - old_loss, extreme.element, extreme.owner};
}

}  // namespace sfpusim::explainer
