#pragma once

#include <cstdint>
#include <filesystem>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace laggard {

struct CallTarget;

struct SourceFrame {
  std::string function;
  std::string_view declared_in;
  std::string_view file;
  std::uint32_t line = 0;
  bool is_standard_library = false;  ///< a template or inline function, compiled into the module
};

struct CodeDescription {
  /// The function, then those inlined at the address. Empty in a linker's stub.
  std::vector<SourceFrame> frames;
  std::uint64_t function_start = 0;
  bool has_symbol = false;  ///< otherwise the function is called MODULE+0xSTART
};

/// Names addresses in one program or library. Nothing is indexed until it is asked for.
class ModuleSymbols {
 public:
  struct Source {
    std::filesystem::path path;
    /// Where the file may still be found if `path` is gone, or holds another build by now.
    std::vector<std::filesystem::path> other_paths;
    std::uint64_t build_id = 0;  ///< its first bytes, or 0 if it has none
    bool wants_lines = true;
  };

  explicit ModuleSymbols(const Source& source);
  ~ModuleSymbols();

  [[nodiscard]] bool has_file() const;

  /// Frees it, and gives no lines or inlined frames from now on.
  void drop_debug_data();

  // Addresses are those of the file.
  CodeDescription describe(std::uint64_t address);
  [[nodiscard]] std::optional<CallTarget> call_before(std::uint64_t return_address) const;

  /// An instruction that takes the address of the function at `start`, as one that starts a
  /// parallel region does with its body.
  [[nodiscard]] std::optional<std::uint64_t> user_of_function(std::uint64_t start) const;

  /// The symbol in another module that was called. The stack alone does not tell, when that
  /// function has jumped on to a nameless one. Empty for any other kind of call.
  std::string_view import_called_before(std::uint64_t return_address);

 private:
  struct Parts;
  std::unique_ptr<Parts> parts_;
};

}  // namespace laggard
