// Host threads that stay at hand between rounds, since a round can be shorter than starting a thread.
#pragma once

#include <atomic>
#include <cstddef>
#include <exception>
#include <functional>
#include <thread>
#include <vector>

namespace sfpusim::card {

class Crew {
 public:
  /// With a size of 1 it starts no thread.
  explicit Crew(size_t size);
  Crew(const Crew&) = delete;
  Crew& operator=(const Crew&) = delete;
  ~Crew();

  /// Calls `work(member, piece)` for each piece below `count`. The caller is member 0, and gets any exception.
  /// A member starts on the same pieces every time, which keeps a core's memory in one processor's cache.
  void share(size_t count, const std::function<void(size_t, size_t)>& work);

 private:
  struct alignas(64) Stint {
    std::atomic<size_t> next = 0;
    size_t end = 0;
    std::exception_ptr failure;
  };

  void serve(size_t member);
  void take_pieces(size_t member);

  std::vector<Stint> stints_;
  const std::function<void(size_t, size_t)>* work_ = nullptr;  ///< Null tells the members to leave.
  std::atomic<uint32_t> round_ = 0;
  std::atomic<uint32_t> busy_ = 0;
  std::vector<std::thread> threads_;
};

}  // namespace sfpusim::card
