// The files that an op is made from: the user's, the library's, and compiled kernels.
#pragma once

#include <memory>
#include <string>
#include <vector>

#include "kernels/language/resolve/frame.hpp"

namespace sfpusim::language {

enum class FileKind { not_a_file, graph, assembly, elf, sfpi };

/// By its extension; failing that, a file that exists is known by its first bytes.
FileKind file_kind(const std::string& name);

/// The same without a look at the file.
FileKind kind_by_extension(const std::string& name);

/// Whether assembly has this word outside its comments.
bool mentions_word(std::string_view text, std::string_view word);

/// What a `sfpu` line asks for.
struct KernelRequest {
  std::string path;
  Symbols symbols;  ///< For assembly.
  SfpiOptions sfpi;
  SfpiTarget target;
};

/// Reads each file and builds each Program once, and notes in `op` what was used.
class Sources {
 public:
  Sources(const OpSource& source, Op& op) : source_(source), op_(op) {}

  /// `path` as named in the file `from`.
  [[nodiscard]] static std::string locate(const std::string& path, const std::string& from);

  SourceFile text(const std::string& path);
  std::shared_ptr<const Program> program(const KernelRequest& request, Arch arch);
  /// Whether a program that was built came from SFPI source, with the headers of a tt-metal from before 2026.
  [[nodiscard]] bool needs_old_headers(const KernelRequest& request, Arch arch) const;
  void note_used(const SourceFile& source);

 private:
  Program assembled(const KernelRequest& request, Arch arch);
  Program captured(const KernelRequest& request, Arch arch, const std::string& key);

  const OpSource& source_;
  Op& op_;
  std::map<std::string, std::shared_ptr<const Program>> programs_;
};

/// What an OP argument defines. The last definition is the one that runs, unless `builtin` names it.
struct UserOp {
  std::string builtin;
  std::vector<Definition> definitions;
  bool bare_kernel = false;
};

UserOp load_user_op(const OpSource& source, Sources& sources, size_t kernel_operands,
                    const std::string& kernel_meaning);

}  // namespace sfpusim::language
