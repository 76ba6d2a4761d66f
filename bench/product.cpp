#include "bench/product.hpp"

#include <fcntl.h>
#include <spawn.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <chrono>
#include <cstring>
#include <iterator>
#include <sstream>

#include "base/error.hpp"

namespace sfpusim::bench {
namespace {

double seconds_in(const timeval& time) {
  return static_cast<double>(time.tv_sec) + static_cast<double>(time.tv_usec) * 1e-6;
}

pid_t start(const std::string& program, const std::string& arguments) {
  std::istringstream stream(arguments);
  std::vector<std::string> words{program};
  words.insert(words.end(), std::istream_iterator<std::string>(stream), {});
  std::vector<char*> argv(words.size() + 1);
  std::ranges::transform(words, argv.begin(), [](std::string& word) { return word.data(); });

  posix_spawn_file_actions_t actions;
  posix_spawn_file_actions_init(&actions);
  posix_spawn_file_actions_addopen(&actions, STDOUT_FILENO, "/dev/null", O_WRONLY, 0);
  pid_t child = 0;
  const int error = posix_spawn(&child, program.c_str(), &actions, nullptr, argv.data(), environ);
  posix_spawn_file_actions_destroy(&actions);
  if (error != 0) fail(ErrorKind::input, "cannot start {}: {}", program, std::strerror(error));
  return child;
}

CommandTime timed(const std::string& program, CommandTime job) {
  const auto begin = std::chrono::steady_clock::now();
  int status = 0;
  rusage usage{};
  wait4(start(program, job.command), &status, 0, &usage);
  job.seconds = std::chrono::duration<double>(std::chrono::steady_clock::now() - begin).count();
  // Status 1 is a failed check, which is a result like any other.
  if (!WIFEXITED(status) || WEXITSTATUS(status) > 1) fail(ErrorKind::input, "sfpusim {} failed", job.command);
  job.cpu_seconds = seconds_in(usage.ru_utime) + seconds_in(usage.ru_stime);
  job.megabytes = static_cast<double>(usage.ru_maxrss) / 1024;
  return job;
}

}  // namespace

std::vector<CommandTime> time_commands(const std::string& sfpusim, int threads, int rounds) {
  std::vector<CommandTime> jobs{
      {"start", "--version"},
      {"one tile", "run log --shape 32,32", 1024},
      {"explain logit",
       "explain logit --release 2023-12 --param eps=0.64453125 --input uniform:0:0.99 --shape 9,5,160,96 --seed "
       "7340822",
       691'200},
  };
  for (const int millions : {1, 10, 100}) {
    jobs.push_back({fmt::format("{} M elements", millions), fmt::format("run log --shape {},1024,1024", millions),
                    millions * 0x1p20});
  }
  jobs.push_back({std::string(short_sweep_name), "sweep log --dtype float32 --range 1:2.5", 10 * 0x1p20});
  jobs.push_back({std::string(sweep_name), "sweep log --dtype float32", 0x1p32});

  for (CommandTime& job : jobs) {
    if (job.elements > 0) job.command += fmt::format(" --threads {}", threads);
    std::vector<CommandTime> runs{timed(sfpusim, job)};
    while (std::ssize(runs) < rounds && runs[0].seconds < 1) runs.push_back(timed(sfpusim, job));
    std::ranges::sort(runs, {}, &CommandTime::seconds);
    job = runs[runs.size() / 2];
  }
  return jobs;
}

}  // namespace sfpusim::bench
