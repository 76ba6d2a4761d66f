// The host's threads. No result depends on anything here.
#pragma once

#include <cstddef>
#include <functional>

namespace sfpusim {

struct Threads {
  int count = 0;  ///< 0 is one for each processor.
  /// Polled on the calling thread between pieces of work. True ends the run with ErrorKind::cancelled.
  std::function<bool()> cancelled;
  /// Told, on the calling thread, the share of a long job that is done.
  std::function<void(double)> progress;
};

int thread_count(const Threads& host);

/// Throws if the caller has asked to stop.
void check_cancelled(const Threads& host);

/// Calls `work(piece)` for each piece below `count`, in any order, the calling thread taking part.
/// The first exception stops the rest and is rethrown.
void parallel_for(size_t count, const Threads& host, const std::function<void(size_t)>& work);

/// The same over [0, size) cut every `block` elements: `work(first, length)`.
void parallel_blocks(size_t size, size_t block, const Threads& host, const std::function<void(size_t, size_t)>& work);

}  // namespace sfpusim
