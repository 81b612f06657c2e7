#include "tools/output.h"

#include <llvm/ADT/ScopeExit.h>
#include <llvm/Support/FileSystem.h>
#include <llvm/Support/raw_ostream.h>

namespace weft::tools {

namespace fs = llvm::sys::fs;

llvm::Error write_files(const std::string& folder, const std::map<std::string, std::string>& files) {
  const auto failure = [](const std::string& path, const std::string& cause) {
    return llvm::createStringError("cannot write '" + path + "': " + cause);
  };
  if (const std::error_code error = fs::create_directories(folder))
    return failure(folder, error.message());
  // Each is written under another name first, so that a full disk leaves the old files whole.
  std::vector<std::pair<fs::TempFile, std::string>> drafts;
  const auto discard_the_rest = llvm::make_scope_exit([&] {
    for (auto& [draft, path] : drafts)
      llvm::consumeError(draft.discard());
  });
  for (const auto& [name, text] : files) {
    const std::string path = folder + "/" + name;
    llvm::Expected<fs::TempFile> draft = fs::TempFile::create(folder + "/.weft-%%%%%%%%");
    if (!draft)
      return failure(path, llvm::toString(draft.takeError()));
    drafts.emplace_back(std::move(*draft), path);
    llvm::raw_fd_ostream out(drafts.back().first.FD, false);
    (out << text).flush();
    const std::error_code error =
        fs::is_directory(path) ? std::make_error_code(std::errc::is_a_directory) : out.error();
    out.clear_error();
    if (error)
      return failure(path, error.message());
  }
  while (!drafts.empty()) {
    auto [draft, path] = std::move(drafts.back());
    drafts.pop_back();
    if (llvm::Error error = draft.keep(path))
      return failure(path, llvm::toString(std::move(error)));
  }
  return llvm::Error::success();
}

std::string depfile(const std::string& target, const std::vector<std::string>& dependencies) {
  const auto escaped = [](const std::string& path) {
    std::string text;
    for (const char c : path)
      text += std::string(c == '$' ? "$" : c == ' ' || c == '#' ? "\\" : "") + c;
    return text;
  };
  std::string text = escaped(target) + ":";
  for (const std::string& path : dependencies)
    text += " \\\n  " + escaped(path);
  return text + "\n";
}

} // namespace weft::tools
