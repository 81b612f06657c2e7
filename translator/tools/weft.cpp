// The translator's command.
#include "emit/emit.h"
#include "tools/command_line.h"
#include "tools/output.h"
#include "transform/pipeline.h"

#include <llvm/ADT/StringExtras.h>
#include <llvm/Support/CommandLine.h>
#include <llvm/Support/InitLLVM.h>
#include <llvm/Support/Path.h>
#include <llvm/Support/WithColor.h>

namespace {

using namespace weft;
namespace cl = llvm::cl;

struct Options {
  cl::OptionCategory category{"Options"};
  cl::opt<std::string> source{cl::Positional, cl::Required, cl::desc("<source> [-- <compiler flags>]"),
                              cl::cat(category)};
  cl::opt<std::string> folder{"o", cl::value_desc("folder"), cl::desc("Write the generated files here"),
                              cl::cat(category)};
  cl::opt<std::string> build{"p", cl::value_desc("folder"),
                             cl::desc("Take the compiler flags from this build's compile_commands.json"),
                             cl::cat(category)};
  cl::opt<bool> exact{"exact", cl::desc("Keep the sequential program's bits in every region"), cl::cat(category)};
  cl::opt<bool> explain{"explain", cl::desc("Say what became of each loop, and why"), cl::cat(category)};
  cl::opt<std::string> print_after{"print-after", cl::value_desc("pass"),
                                   cl::desc("Print each stretch's IR after this pass"), cl::cat(category)};
};

int fail(const llvm::Twine& message) {
  llvm::WithColor::error(llvm::errs(), "weft") << message << "\n";
  return 1;
}

void explain(const frontend::Region& region) {
  std::vector<ir::Remark> remarks = region.remarks;
  for (const ir::Stretch& stretch : region.stretches)
    llvm::append_range(remarks, emit::explain(stretch));
  llvm::stable_sort(remarks,
                    [](const ir::Remark& a, const ir::Remark& b) { return a.location.line < b.location.line; });
  llvm::outs() << region.file << ":" << region.line << ": region\n";
  std::set<std::pair<unsigned, std::string>> said; // Instantiations mostly agree.
  for (const ir::Remark& remark : remarks)
    if (said.emplace(remark.location.line, remark.text).second)
      llvm::outs() << region.file << ":" << remark.location.line << ": " << remark.text << "\n";
}

std::map<std::string, std::string> generate(const frontend::Request& request, const frontend::Translation& translation,
                                            const std::string& folder) {
  emit::Unit unit{llvm::sys::path::filename(request.source).str(), request.stem, {}, {}};
  for (const frontend::Region& region : translation.regions) {
    for (const ir::Stretch& stretch : region.stretches)
      unit.stretches.push_back(&stretch);
    if (region.stretches.empty())
      unit.sequential_regions.emplace_back(region.file, region.line);
  }
  emit::name_kernels(unit);
  const std::string prefix = request.stem + ".weft.", rewritten = prefix + (translation.is_c ? "c" : "cpp");
  std::map<std::string, std::string> files = translation.rewritten_headers;
  files[rewritten] = translation.rewritten_source;
  files[prefix + "cl"] = emit::opencl_file(unit);
  files[prefix + "cu"] = emit::cuda_file(unit);
  files[prefix + "host.cpp"] = emit::host_file(unit, files[prefix + "cl"]);
  files[prefix + "d"] = tools::depfile(folder + "/" + rewritten, translation.dependencies);
  return files;
}

} // namespace

int main(int count, char** words) {
  const llvm::InitLLVM llvm(count, words);
  llvm::setBugReportMsg("weft crashed. Please report this as a bug, with the source file and this trace.\n");
  char** const separator = std::find(words, words + count, std::string_view("--"));
  const std::vector<std::string> flags(std::min(separator + 1, words + count), words + count);
  // libLLVM registers hundreds of options of its own, some under the names that these need.
  cl::getRegisteredOptions().erase("print-after");
  Options options;
  cl::HideUnrelatedOptions(options.category);
  cl::SetVersionPrinter([](llvm::raw_ostream& out) {
    out << "weft " WEFT_VERSION " (LLVM " LLVM_VERSION_STRING ", "
        << llvm::StringRef(transform::isl_version_text()).trim() << ")\n";
  });
  cl::ParseCommandLineOptions(static_cast<int>(separator - words), words,
                              "Translates marked C and C++ loops into CPU, CUDA, OpenCL and MPI code.\n");
  if (options.folder.empty() && !options.explain && options.print_after.empty())
    return fail("nothing to do: name an output folder with -o, or pass --explain");
  if (!options.print_after.empty() && !llvm::is_contained(transform::pass_names(), options.print_after))
    return fail("unknown pass '" + options.print_after + "'; the passes are " +
                llvm::join(transform::pass_names(), ", "));

  llvm::Expected<frontend::Request> request = tools::request_for(options.source, options.build, flags);
  if (!request)
    return fail(llvm::toString(request.takeError()));
  request->exact = options.exact;
  request->compile = [&](ir::Stretch& stretch) {
    transform::compile(stretch, [&](std::string_view pass, const ir::Stretch& state) {
      if (pass == options.print_after)
        llvm::outs() << "// " << state.function << ", after " << pass << "\n" << emit::dump(state);
    });
  };
  const std::optional<frontend::Translation> translation = frontend::translate(*request);
  if (!translation)
    return 1;
  if (options.explain)
    llvm::for_each(translation->regions, explain);
  if (!options.folder.empty())
    if (llvm::Error error = tools::write_files(options.folder, generate(*request, *translation, options.folder)))
      return fail(llvm::toString(std::move(error)));
  return 0;
}
