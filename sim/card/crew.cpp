#include "sim/card/crew.hpp"

#include <chrono>
#include <utility>

#include "base/float_mode.hpp"

namespace sfpusim::card {
namespace {

/// Sleeping and waking take longer than the usual pause between two rounds.
constexpr std::chrono::microseconds longest_spin{200};

void await_change(const std::atomic<uint32_t>& value, uint32_t old) {
  const auto end = std::chrono::steady_clock::now() + longest_spin;
  while (value == old && std::chrono::steady_clock::now() < end) std::this_thread::yield();
  value.wait(old);
}

}  // namespace

Crew::Crew(size_t size) : stints_(size) {
  for (size_t member = 1; member < size; ++member) threads_.emplace_back(&Crew::serve, this, member);
}

Crew::~Crew() {
  work_ = nullptr;
  ++round_;
  round_.notify_all();
  for (std::thread& thread : threads_) thread.join();
}

void Crew::serve(size_t member) {
  const DefaultFloatMode mode;
  for (uint32_t done = 0;; ++done) {
    await_change(round_, done);
    if (work_ == nullptr) return;
    take_pieces(member);
    if (--busy_ == 0) busy_.notify_one();
  }
}

void Crew::take_pieces(size_t member) {
  try {
    for (size_t i = 0; i < stints_.size(); ++i) {
      Stint& stint = stints_[(member + i) % stints_.size()];
      for (size_t piece = stint.next++; piece < stint.end; piece = stint.next++) (*work_)(member, piece);
    }
  } catch (...) {
    stints_[member].failure = std::current_exception();
  }
}

void Crew::share(size_t count, const std::function<void(size_t, size_t)>& work) {
  if (threads_.empty() || count < 2 * stints_.size()) {
    for (size_t piece = 0; piece < count; ++piece) work(0, piece);
    return;
  }
  for (size_t member = 0; member < stints_.size(); ++member) {
    stints_[member].next = count * member / stints_.size();
    stints_[member].end = count * (member + 1) / stints_.size();
  }
  work_ = &work;
  busy_ = threads_.size();
  ++round_;
  round_.notify_all();
  take_pieces(0);
  for (uint32_t busy = busy_; busy != 0; busy = busy_) await_change(busy_, busy);
  for (Stint& stint : stints_) {
    if (stint.failure) std::rethrow_exception(std::exchange(stint.failure, nullptr));
  }
}

}  // namespace sfpusim::card
