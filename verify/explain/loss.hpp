// What is lost, and how each rung moves that figure.
#pragma once

#include <functional>
#include <string>
#include <vector>

#include "verify/explain/explain.hpp"
#include "verify/explain/values.hpp"

namespace sfpusim::explainer {

/// Two ways of writing one formula differ by about this much in doubles.
bool is_noise(double before, double after);

/// Capped at 1. A golden that the dtype makes zero, infinite or NaN is either met or missed.
double relative_error(double golden, double value, DType dtype);

/// The measure of the loss for one result.
struct LossMeasure {
  Measure measure = Measure::pcc;
  std::string reason;
  DType dtype = DType::bfloat16;
  Values golden;
  Values reference;         ///< What relative errors are taken from: the golden, less its own rounding.
  std::vector<bool> focus;  ///< The elements whose relative errors count; all, if empty.
  size_t counted = 0;
};

/// `exact` is the op's meaning on its inputs, if the golden is something else.
LossMeasure choose_yardstick(const Prepared& prepared, const Result& result, const Values& output, const Values* exact,
                             const Threads& host);

/// The PCC if the elements that `mended` picks had the golden's values, correctly rounded.
double pcc_with_mended(const Values& golden, const Values& output, DType dtype, const Threads& host,
                       const std::function<bool(size_t)>& mended);

/// Gives the indices, among `count` from `first`, that may have changed, and their new values.
using Update =
    std::function<void(size_t first, size_t count, std::vector<size_t>& indices, std::vector<double>& values)>;

/// What an update did.
struct LossChange {
  size_t elements = 0;
  double gain = 0;  ///< In the loss.
  WorkedElement example;
  size_t earlier_rung = 0;  ///< The last before this one that doubled the example's error.
};

/// The result on the current rung. It starts as the golden.
class LossTracker {
 public:
  LossTracker(LossMeasure yardstick, Threads host);

  /// With `forgive_noise`, a change that a double's own rounding could make is ignored.
  LossChange move(const Update& update, size_t rung, bool forgive_noise);

  [[nodiscard]] double pcc() const { return pcc_; }
  [[nodiscard]] double loss() const { return loss_; }
  [[nodiscard]] double loss_of(const Values& output) const;
  /// For each element, how much the last move added to its part of the loss, in no particular unit.
  [[nodiscard]] std::span<const double> gains() const { return gains_; }

 private:
  struct Piece {
    MetricsAccumulator metrics;
    double relative_sum = 0;
  };
  struct PieceChange;

  [[nodiscard]] double error(size_t index, double value) const;
  [[nodiscard]] Piece measure_piece(size_t first, std::span<const double> values) const;
  /// The PCC and the loss.
  [[nodiscard]] std::pair<double, double> total(const std::vector<Piece>& pieces) const;
  PieceChange move_piece(size_t first, size_t count, const Update& update, size_t rung, bool forgive_noise);

  LossMeasure yardstick_;
  Threads host_;
  Doubles values_;
  Doubles gains_;
  std::vector<uint16_t> owners_;
  std::vector<Piece> pieces_;
  double pcc_ = 1;
  double loss_ = 0;
};

}  // namespace sfpusim::explainer
