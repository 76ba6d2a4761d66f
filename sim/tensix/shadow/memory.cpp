#include "sim/tensix/shadow/memory.hpp"

#include <algorithm>

namespace sfpusim::tensix::shadow {
namespace {

constexpr uint64_t widest_datum = 32;
constexpr uint64_t longest_run = 16 * widest_datum;
/// A positive, finite datum in every format, and a fair shared exponent.
constexpr uint8_t plain_byte = 0x77;

}  // namespace

CellMemory::Runs CellMemory::within(uint64_t start, uint64_t end) const {
  Runs found;
  for (auto at = runs_.lower_bound(start - std::min(start, longest_run)); at != runs_.end() && at->first < end; ++at) {
    const auto& [place, run] = *at;
    const auto skipped = static_cast<uint32_t>((std::max(start, place) - place + run.bits - 1) / run.bits);
    const auto stop = static_cast<uint32_t>(std::min<uint64_t>(run.count, (end - place) / run.bits));
    if (skipped >= stop) continue;
    found.emplace_back(place + uint64_t{skipped} * run.bits,
                       Run{run.row, run.first + skipped, stop - skipped, run.bits});
  }
  return found;
}

void CellMemory::erase(uint64_t start, uint64_t end) {
  auto at = runs_.lower_bound(start);
  if (at != runs_.begin()) --at;
  while (at != runs_.end() && at->first < end) {
    const auto [place, run] = *at;
    if (place + uint64_t{run.count} * run.bits <= start) {
      ++at;
      continue;
    }
    at = runs_.erase(at);
    const auto before = static_cast<uint32_t>((std::max(start, place) - place) / run.bits);
    if (before > 0) runs_.emplace(place, Run{run.row, run.first, before, run.bits});
    const uint64_t after = (end - place + run.bits - 1) / run.bits;
    if (after >= run.count) continue;
    const auto gone = static_cast<uint32_t>(after);
    runs_.emplace(place + after * run.bits, Run{run.row, run.first + gone, run.count - gone, run.bits});
  }
}

void CellMemory::write(uint64_t place, uint32_t bits, std::span<const Cell> cells) {
  if (cells.empty()) return;
  auto row = std::make_shared<CellRow>();
  std::ranges::copy(cells, row->begin());
  const std::scoped_lock lock(busy_);
  erase(place, place + cells.size() * bits);
  runs_.emplace(place, Run{std::move(row), 0, static_cast<uint32_t>(cells.size()), bits});
}

Cell CellMemory::read(uint64_t place, uint32_t bits, double on_card) const {
  const std::scoped_lock lock(busy_);
  auto at = runs_.upper_bound(place);
  if (at == runs_.begin()) return Cell::constant(on_card);
  const auto& [start, run] = *--at;
  const uint64_t index = (place - start) / run.bits;
  if (run.bits != bits || index >= run.count) return Cell::constant(on_card);
  return (*run.row)[run.first + index].or_else(on_card);
}

void CellMemory::copy(uint64_t from, uint64_t to, uint64_t bits) {
  if (bits == 0) return;
  const std::scoped_lock lock(busy_);
  const Runs moved = within(from, from + bits);
  erase(to, to + bits);
  for (const auto& [place, run] : moved) runs_.emplace(place - from + to, run);
}

void CellMemory::copy_piece(uint64_t from, uint64_t to, uint32_t bits) {
  const std::scoped_lock lock(busy_);
  Runs moved;
  for (auto [place, run] : within(from - std::min<uint64_t>(from, widest_datum), from + bits)) {
    const auto earlier = static_cast<uint32_t>((std::max(from, place) - place) / run.bits);
    if (earlier >= run.count) continue;
    moved.emplace_back(place + uint64_t{earlier} * run.bits - from + to,
                       Run{run.row, run.first + earlier, run.count - earlier, run.bits});
  }
  for (const auto& [place, run] : moved) {
    erase(place, place + uint64_t{run.count} * run.bits);
    runs_.emplace(place, run);
  }
}

void CellMemory::label(uint64_t place, std::span<uint8_t> bytes, uint32_t bit, std::vector<Cell>& numbered) const {
  const std::scoped_lock lock(busy_);
  const Runs found = within(place, place + 8 * bytes.size());
  if (!found.empty()) std::ranges::fill(bytes, plain_byte);
  for (const auto& [start, run] : found) {
    for (uint64_t i = 0; i < run.count; ++i) {
      numbered.push_back((*run.row)[run.first + i]);
      const uint64_t sign = start - place + (i + 1) * run.bits - 1;
      bytes[sign / 8] |= (numbered.size() >> bit & 1) << sign % 8;
    }
  }
}

}  // namespace sfpusim::tensix::shadow
