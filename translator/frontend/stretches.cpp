#include "frontend/stretches.h"

#include "frontend/captures.h"

#include <clang/AST/ASTLambda.h>

namespace weft::frontend {
namespace {

using clang::SourceLocation;
using Nature = ir::Refusal::Nature;

class Cutter {
public:
  Cutter(const Surroundings& around, const ir::Options& options, const std::function<void(ir::Stretch&)>& compile)
      : around_(around), sources_(around.ast.getSourceManager()), options_(options), compile_(compile) {}

  // Takes as many statements together as it can. What it refuses, it cuts out and looks into.
  void cut(Statements statements) {
    if (statements.empty())
      return;
    try {
      translate(statements);
    } catch (const ir::Refusal& refusal) {
      const SourceLocation where =
          sources_.getExpansionLoc(SourceLocation::getFromRawEncoding(refusal.location.encoding));
      std::size_t culprit = 0;
      while (
          culprit + 1 < statements.size() && where.isValid() &&
          !sources_.isBeforeInTranslationUnit(where, sources_.getExpansionLoc(statements[culprit + 1]->getBeginLoc())))
        ++culprit;
      if (statements.size() == 1)
        return give_up(statements[0], refusal);
      cut(statements.take_front(culprit));
      cut(statements.slice(culprit, 1));
      cut(statements.drop_front(culprit + 1));
    }
  }

  Cut result;
  const clang::Stmt* whole = nullptr;

private:
  void give_up(const clang::Stmt* statement, const ir::Refusal& refusal) {
    const std::size_t translated = result.stretches.size();
    look_into(statement, refusal);
    // Between parallel loops a hidden call is a host statement like any other. Inside the only loop, it is the
    // obstacle.
    for (ir::Refusal& each : result.refusals)
      if (refusal.nature == Nature::HiddenCall && is_loop(statement) &&
          each.location.encoding == refusal.location.encoding && each.nature == Nature::HiddenCall)
        each.nature = result.stretches.size() > translated ? Nature::HostStatement : Nature::Limitation;
  }

  void look_into(const clang::Stmt* statement, ir::Refusal refusal) {
    if (refusal.location.encoding == 0)
      refusal.location = location_of(sources_, statement->getBeginLoc());
    if (any_loop(statement) && llvm::none_of(result.refusals, [&](const ir::Refusal& r) {
          return r.location.encoding == refusal.location.encoding;
        }))
      result.refusals.push_back(std::move(refusal));
    // A loop under another tool's directive must keep its shape.
    if (llvm::any_of(around_.marks.before(statement),
                     [](const Directive* d) { return d->kind == Directive::Kind::Team || d->collapse > 1; }))
      return;
    const std::vector<const clang::Stmt*> inner = substatements(statement);
    if (llvm::isa<clang::CompoundStmt>(statement))
      return cut(inner);
    for (const clang::Stmt* child : inner)
      cut(child);
  }

  void translate(Statements statements) {
    Lowered lowered = lower(around_, statements, options_);
    compile_(lowered.stretch);
    const auto kernels = ir::kernels_of(lowered.stretch.body);
    if (llvm::all_of(kernels, [](const auto& kernel) { return kernel->sequential; }))
      return llvm::append_range(result.refusals, lowered.stretch.obstacles);
    for (const clang::CXXRecordDecl* closure : lowered.closures)
      if (has_unsure_layout(*closure) && !can_list_captures(*closure, around_.marks))
        throw ir::Refusal{location_of(sources_, statements[0]->getBeginLoc()),
                          "a lambda in a template or macro captures by default, and no one list can replace that",
                          "list what it captures", location_of(sources_, closure->getLocation()), "the lambda is here"};
    const std::optional<Site> site = site_of(statements, around_.ast, around_.marks);
    const std::optional<Site> wrapped = lowered.value != nullptr ? site_of_operand(*lowered.value, around_.ast) : site;
    if (!site || !wrapped)
      throw ir::Refusal{location_of(sources_, statements.front()->getBeginLoc()),
                        "these statements are only part of a macro", "mark a statement that holds the whole macro"};
    result.stretches.push_back({*site, &around_.function, std::move(lowered), *wrapped});
  }

  // A statement without one loses nothing by staying on the host, unless the region is that statement alone.
  bool any_loop(const clang::Stmt* statement) const {
    return is_loop(statement) || statement == whole ||
           llvm::any_of(substatements(statement), [&](const clang::Stmt* s) { return any_loop(s); });
  }

  const Surroundings& around_;
  const clang::SourceManager& sources_;
  const ir::Options& options_;
  const std::function<void(ir::Stretch&)>& compile_;
};

} // namespace

Cut cut_into_stretches(const Surroundings& surroundings, Statements statements, const ir::Options& options,
                       const std::function<void(ir::Stretch&)>& compile) {
  Cutter cutter(surroundings, options, compile);
  cutter.whole = statements.size() == 1 ? statements[0] : nullptr;
  if ((surroundings.function.isConstexprSpecified() && !clang::isLambdaCallOperator(&surroundings.function)) ||
      surroundings.function.isConsteval())
    cutter.result.refusals.push_back(
        {location_of(surroundings.ast.getSourceManager(), statements[0]->getBeginLoc()), "the function is constexpr"});
  else
    cutter.cut(statements);
  return std::move(cutter.result);
}

} // namespace weft::frontend
