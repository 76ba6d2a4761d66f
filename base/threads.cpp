#include "base/threads.hpp"

#include <sched.h>

#include <algorithm>
#include <atomic>
#include <exception>
#include <system_error>
#include <thread>
#include <vector>

#include "base/error.hpp"
#include "base/float_mode.hpp"

namespace sfpusim {

int thread_count(const Threads& host) {
  if (host.count > 0) return host.count;
#ifdef CPU_COUNT
  // A container or taskset may allow fewer processors than the machine has.
  cpu_set_t allowed;
  if (sched_getaffinity(0, sizeof allowed, &allowed) == 0) return CPU_COUNT(&allowed);
#endif
  return static_cast<int>(std::max(1U, std::thread::hardware_concurrency()));
}

void check_cancelled(const Threads& host) {
  if (host.cancelled && host.cancelled()) fail(ErrorKind::cancelled, "interrupted");
}

void parallel_for(size_t count, const Threads& host, const std::function<void(size_t)>& work) {
  std::atomic<size_t> next = 0;
  std::atomic<bool> failed = false;
  std::exception_ptr failure;
  const auto take_pieces = [&](bool caller) {
    const DefaultFloatMode mode;
    try {
      for (size_t piece = next++; piece < count && !failed; piece = next++) {
        if (caller) check_cancelled(host);
        work(piece);
      }
    } catch (...) {
      if (!failed.exchange(true)) failure = std::current_exception();
    }
  };
  std::vector<std::thread> workers;
  const size_t threads = count > 1 ? std::min<size_t>(count, thread_count(host)) : 1;
  workers.reserve(threads - 1);
  while (workers.size() + 1 < threads) {
    try {
      workers.emplace_back(take_pieces, false);
    } catch (const std::system_error&) {
      break;  // The threads that did start share the work.
    }
  }
  take_pieces(true);
  for (std::thread& worker : workers) worker.join();
  if (failure) std::rethrow_exception(failure);
}

void parallel_blocks(size_t size, size_t block, const Threads& host, const std::function<void(size_t, size_t)>& work) {
  parallel_for((size + block - 1) / block, host,
               [&](size_t piece) { work(piece * block, std::min(block, size - piece * block)); });
}

}  // namespace sfpusim
