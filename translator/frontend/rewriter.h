// Writes the user's file again with a checked call around each stretch, and private copies of headers with regions.
#pragma once

#include "frontend/scopes.h"
#include "frontend/stretches.h"

namespace weft::frontend {

struct Inclusion {
  clang::CharSourceRange name; // With its quotes or brackets.
  clang::FileEntryRef file;
};

class Rewriter {
public:
  Rewriter(clang::ASTContext& ast, const Marks& marks, std::string stem)
      : ast_(ast), marks_(marks), sources_(ast.getSourceManager()), stem_(std::move(stem)) {}

  // The stretches of all of a region's instantiations. Those that get a scope gain an argument.
  void add_region(const MarkedRegion& region, std::vector<PlacedStretch>& stretches);
  void remove_pragma(const Directive& directive);
  void write(const std::vector<Inclusion>& inclusions, Translation& translation);

private:
  struct Edit {
    unsigned offset, length;
    int order; // Among edits at one offset.
    std::string text;
    auto operator<=>(const Edit&) const = default;
  };

  void edit(clang::SourceLocation location, unsigned length, int order, std::string text);
  [[nodiscard]] std::string unused_name(std::string name) const;
  [[nodiscard]] std::string margin_of(const Site& site) const;
  // Of several texts around one site, that with the higher `level` lies outside.
  void enclose(const Site& site, int level, const std::string& opening, const std::string& closing);
  void insert(const Scopes::Insertion& insertion);
  void wrap(const PlacedStretch& placed, const std::string& call, const std::string& on_done,
            const std::string& before_comparing);
  void call_directly(const PlacedStretch& placed);
  void call_by_instance(const std::vector<const PlacedStretch*>& instances, bool number_lambdas);
  void make_captures_explicit(const clang::CXXRecordDecl& closure);
  std::string declare_entry(const ir::Stretch& stretch);
  std::string pass(const ir::Argument& argument);
  [[nodiscard]] std::string line_directive(clang::SourceLocation location) const;
  [[nodiscard]] std::string edited(clang::FileID file) const;

  clang::ASTContext& ast_;
  const Marks& marks_;
  const clang::SourceManager& sources_;
  std::string stem_;
  std::string outcome_ = unused_name("weft_outcome");
  std::string result_ = unused_name("weft_result");
  std::string scope_ = unused_name("weft_scope_");
  std::map<clang::FileID, std::set<Edit>> edits_;
  std::string prologue_, epilogue_;
  std::map<std::string, std::string> accessors_; // By the global's name.
};

} // namespace weft::frontend
