// The Python that has ttnn, and sfpusim's own package, which runs in it.
#pragma once

#include <filesystem>
#include <string>

namespace sfpusim::sfpi {

struct PythonPackage {
  std::string interpreter = "python3";
  std::string folder;  ///< Empty: the copy beside the executable.
  bool named = false;  ///< The user chose the interpreter, so no other may stand in for it.
};

/// The front end sets it before anything runs.
PythonPackage& python_package();

/// The package's program/__main__.py. Empty if there is no package.
std::filesystem::path python_entry_script();

/// The folder of this interpreter's ttnn package. Empty if it has none.
std::filesystem::path installed_ttnn(const std::string& interpreter = python_package().interpreter);

}  // namespace sfpusim::sfpi
