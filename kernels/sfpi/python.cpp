#include "kernels/sfpi/python.hpp"

#include <map>
#include <mutex>

#include "base/process.hpp"

namespace sfpusim::sfpi {

PythonPackage& python_package() {
  static PythonPackage package;
  return package;
}

std::filesystem::path python_entry_script() {
  if (const std::string& own = python_package().folder; !own.empty()) return own + "/program/__main__.py";
  std::error_code ignored;
  const std::filesystem::path home = std::filesystem::read_symlink("/proc/self/exe", ignored).parent_path();
  for (const auto& folder : {home / "python", home.parent_path() / "share/sfpusim/python"}) {
    if (auto script = folder / "sfpusim/program/__main__.py"; exists(script, ignored)) return script;
  }
  return {};
}

std::filesystem::path installed_ttnn(const std::string& interpreter) {
  // The working folder is left off the search path, since anyone could leave a "ttnn" in /tmp.
  constexpr const char* script =
      "import sys; sys.path = [p for p in sys.path if p]; import importlib.util\n"
      "print('\\n' + importlib.util.find_spec('ttnn').origin, end='')";
  static std::mutex mutex;
  static std::map<std::string, std::filesystem::path> known;
  const std::scoped_lock lock(mutex);
  const auto [entry, is_new] = known.try_emplace(interpreter);
  if (!is_new) return entry->second;
  const ProcessOutcome found = run_process({"/usr/bin/env", "--", interpreter, "-c", script});
  if (found.succeeded)
    entry->second = std::filesystem::path(found.output.substr(found.output.rfind('\n') + 1)).parent_path();
  return entry->second;
}

}  // namespace sfpusim::sfpi
