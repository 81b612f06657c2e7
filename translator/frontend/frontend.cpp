#include "frontend/frontend.h"

#include "frontend/instances.h"
#include "frontend/rewriter.h"
#include "ir/c_text.h"

#include <clang/Frontend/CompilerInstance.h>
#include <clang/Frontend/FrontendAction.h>
#include <clang/Tooling/Tooling.h>
#include <llvm/Support/WithColor.h>
#include <llvm/Support/xxhash.h>

namespace weft::frontend {
namespace {

using clang::SourceLocation;
using Nature = ir::Refusal::Nature;

class InclusionRecorder : public clang::PPCallbacks {
public:
  InclusionRecorder(const clang::SourceManager& sources, std::vector<Inclusion>& inclusions)
      : sources_(sources), inclusions_(inclusions) {}

  void InclusionDirective(SourceLocation hash, const clang::Token&, llvm::StringRef, bool, clang::CharSourceRange name,
                          clang::OptionalFileEntryRef file, llvm::StringRef, llvm::StringRef, const clang::Module*,
                          bool, clang::SrcMgr::CharacteristicKind) override {
    if (file && name.getBegin().isFileID() && !sources_.isInSystemHeader(hash))
      inclusions_.push_back({name, *file});
  }

private:
  const clang::SourceManager& sources_;
  std::vector<Inclusion>& inclusions_;
};

SourceLocation decode(ir::Location location) { return SourceLocation::getFromRawEncoding(location.encoding); }

class Translator : public clang::ASTConsumer {
public:
  Translator(clang::CompilerInstance& compiler, const Request& request, Translation& translation)
      : request_(request), translation_(translation), sources_(compiler.getSourceManager()) {
    collect_directives(compiler.getPreprocessor(), directives_);
    compiler.getPreprocessor().addPPCallbacks(std::make_unique<InclusionRecorder>(sources_, inclusions_));
  }

  void HandleTranslationUnit(clang::ASTContext& ast) override {
    if (ast.getDiagnostics().hasErrorOccurred())
      return;
    ast.getDiagnostics().setIgnoreAllWarnings(false); // The user's compiler gives its own; Weft's come from here on.
    ast.getDiagnostics().setWarningsAsErrors(false);
    const Marks marks(ast, directives_);
    if (ast.getDiagnostics().hasErrorOccurred())
      return;
    Rewriter rewriter(ast, marks, request_.stem);
    for (const MarkedRegion& region : marks.regions())
      translate(ast, marks, region, rewriter);
    for (const Directive& directive : directives_)
      if (directive.kind <= Directive::Kind::EndScop)
        rewriter.remove_pragma(directive);
    rewriter.write(inclusions_, translation_);
    translation_.is_c = !ast.getLangOpts().CPlusPlus;
    std::set<std::string> files = {request_.source};
    for (const Inclusion& inclusion : inclusions_)
      files.insert(inclusion.file.getFileEntry().tryGetRealPathName().str());
    translation_.dependencies.assign(files.begin(), files.end());
  }

private:
  void translate(clang::ASTContext& ast, const Marks& marks, const MarkedRegion& marked, Rewriter& rewriter) {
    const clang::PresumedLoc pragma = sources_.getPresumedLoc(marked.directive->begin);
    Region region{pragma.getFilename(), pragma.getLine(), {}, {}};
    ir::Options options = marked.options;
    options.exact |= request_.exact;
    std::vector<PlacedStretch> stretches;
    std::vector<Identity> identities;
    for (const Instance& instance : marked.instances)
      identities.push_back(identify(*instance.function, &marks));
    for (const auto& [instance, identity] : llvm::zip(marked.instances, identities)) {
      const Usage& usage = usages_.try_emplace(instance.function, *instance.function, sources_).first->second;
      Cut cut;
      if (is_recognisable(identity, identities))
        cut =
            cut_into_stretches({ast, marks, *instance.function, usage}, instance.statements, options, request_.compile);
      else
        cut.refusals.push_back(
            {location_of(sources_, instance.statements[0]->getBeginLoc()),
             "two instantiations differ only in template arguments that have no name outside a function",
             "declare those types at namespace scope"});
      std::erase_if(cut.stretches, [&](const PlacedStretch& placed) {
        return llvm::any_of(stretches, [&](const PlacedStretch& other) { return straddle(placed.site, other.site); });
      });
      warn(ast, marked, cut, region);
      std::ranges::move(cut.stretches, std::back_inserter(stretches));
    }
    drop_values_of_some_instances(ast, marked, stretches, region);
    for (PlacedStretch& placed : stretches) {
      ir::Stretch& stretch = placed.lowered.stretch;
      stretch.file = region.file;
      stretch.pragma_line = region.line;
      stretch.entry =
          "weft_" + ir::identifier_from(request_.stem) + "_" + std::to_string(region.line) + "_" + unique_suffix();
    }
    rewriter.add_region(marked, stretches);
    for (PlacedStretch& placed : stretches)
      region.stretches.push_back(std::move(placed.lowered.stretch));
    translation_.regions.push_back(std::move(region));
  }

  // The call copies the value's bytes, which the type in another instantiation may not allow.
  void drop_values_of_some_instances(clang::ASTContext& ast, const MarkedRegion& marked,
                                     std::vector<PlacedStretch>& stretches, Region& region) {
    std::map<Site, std::size_t> counts;
    for (const PlacedStretch& placed : stretches)
      if (placed.lowered.value != nullptr)
        ++counts[placed.wrapped];
    for (const auto& [site, count] : counts) {
      if (count == marked.instances.size())
        continue;
      std::erase_if(stretches, [&](const PlacedStretch& placed) { return placed.wrapped == site; });
      Cut rest{std::move(stretches),
               {{location_of(sources_, site.begin), "this value cannot be translated in every instantiation",
                 "declare a variable first, and assign the value to it"}}};
      warn(ast, marked, rest, region);
      stretches = std::move(rest.stretches);
    }
  }

  static bool is_recognisable(const Identity& identity, const std::vector<Identity>& all) {
    return llvm::all_of(all, [&](const Identity& other) { return &other == &identity || rules_out(identity, other); });
  }

  static bool straddle(const Site& a, const Site& b) {
    return (a.begin < b.begin && b.begin < a.end && a.end < b.end) ||
           (b.begin < a.begin && a.begin < b.end && b.end < a.end);
  }

  // One file may be built twice with other flags, and linked into one program.
  std::string unique_suffix() {
    const std::string key = request_.directory + llvm::join(request_.command, "\n") + std::to_string(++stretch_count_) +
                            sources_.getBufferData(sources_.getMainFileID()).str();
    return llvm::utohexstr(llvm::xxh3_64bits(key) >> 24, true, 10);
  }

  // Output and early exits belong on the host, so they are worth a warning only if nothing at all runs in parallel.
  void warn(clang::ASTContext& ast, const MarkedRegion& marked, const Cut& cut, Region& region) {
    const Severity severity = request_.warnings_are_errors ? Severity::Error : Severity::Warning;
    const bool nothing_parallel = cut.stretches.empty();
    if (nothing_parallel && cut.refusals.empty() && warned_.insert(marked.directive->begin).second)
      report(ast, severity, marked.directive->begin, "this region has no loop over arrays, so it stays sequential");
    for (const ir::Refusal& refusal : cut.refusals) {
      const std::string verdict =
          refusal.nature >= Nature::HiddenCall && !nothing_parallel ? "runs on the host: " : "stays sequential: ";
      region.remarks.push_back({refusal.location, verdict + refusal.cause});
      if ((!nothing_parallel && refusal.nature != Nature::Limitation) ||
          !warned_.insert(decode(refusal.location)).second)
        continue;
      report(ast, severity, decode(refusal.location),
             (nothing_parallel ? "the region " : "this part of the region ") + verdict + refusal.cause);
      if (refusal.other.encoding != 0)
        report(ast, Severity::Note, decode(refusal.other), refusal.other_role);
      if (!refusal.advice.empty())
        report(ast, Severity::Note, decode(refusal.location), refusal.advice);
    }
  }

  const Request& request_;
  Translation& translation_;
  const clang::SourceManager& sources_;
  std::vector<Directive> directives_;
  std::vector<Inclusion> inclusions_;
  std::map<const clang::FunctionDecl*, Usage> usages_;
  std::set<SourceLocation> warned_;
  unsigned stretch_count_ = 0;
};

class Action : public clang::ASTFrontendAction {
public:
  Action(const Request& request, Translation& translation) : request_(request), translation_(translation) {}

  std::unique_ptr<clang::ASTConsumer> CreateASTConsumer(clang::CompilerInstance& compiler, llvm::StringRef) override {
    return std::make_unique<Translator>(compiler, request_, translation_);
  }

private:
  const Request& request_;
  Translation& translation_;
};

} // namespace

std::optional<Translation> translate(const Request& request) {
  Translation translation;
  const llvm::IntrusiveRefCntPtr<llvm::vfs::FileSystem> disk(llvm::vfs::createPhysicalFileSystem().release());
  if (const std::error_code error = disk->setCurrentWorkingDirectory(request.directory)) {
    llvm::WithColor::error(llvm::errs(), "weft")
        << "cannot enter '" << request.directory << "': " << error.message() << "\n";
    return std::nullopt;
  }
  const auto files = llvm::makeIntrusiveRefCnt<clang::FileManager>(clang::FileSystemOptions{}, disk);
  clang::tooling::ToolInvocation invocation(request.command, std::make_unique<Action>(request, translation),
                                            files.get());
  if (!invocation.run())
    return std::nullopt;
  return translation;
}

} // namespace weft::frontend
