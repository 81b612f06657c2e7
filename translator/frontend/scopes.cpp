#include "frontend/scopes.h"

#include "frontend/host_uses.h"

#include <clang/AST/StmtCXX.h>
#include <llvm/ADT/StringExtras.h>
#include <llvm/Support/SaveAndRestore.h>

namespace weft::frontend {
namespace {

using clang::SourceLocation;
using clang::Stmt;
using llvm::dyn_cast;
using llvm::isa;
using Form = Scopes::Insertion::Form;

// A method that returns false has met text that it cannot edit, and its caller must treat a larger statement.
class Planner {
public:
  Planner(const std::set<Site>& stretches, const clang::ASTContext& ast, const Marks& marks, std::string name)
      : stretches_(stretches), ast_(ast), sources_(ast.getSourceManager()), marks_(marks), scope_(std::move(name)) {}

  // Memory is current when these statements start. A scope is a block, so it ends where a declaration must live on.
  void open_scopes(Statements statements) {
    const auto declares = [&](const Stmt* statement) { return outlives_stretches(statement); };
    while (!statements.empty()) {
      statements = statements.drop_until([&](const Stmt* statement) { return holds_stretch(statement); });
      Statements run = statements.take_until(declares);
      statements = statements.drop_front(std::min(statements.size(), run.size() + 1));
      while (!run.empty() && !holds_stretch(run.back()))
        run = run.drop_back();
      if (!run.empty() && !open_scope(run))
        for (const Stmt* statement : run)
          open_scopes_inside(statement);
    }
  }

  Scopes plan;

private:
  [[nodiscard]] bool lies_in(const Site& site, SourceLocation location) const {
    location = sources_.getExpansionLoc(location);
    return !(location < site.begin) && location < site.end;
  }

  // The outermost, if another instantiation has one inside it.
  [[nodiscard]] const Site* stretch_at(SourceLocation begin, SourceLocation end) const {
    const Site* found = nullptr;
    for (const Site& site : stretches_)
      if (lies_in(site, begin) && lies_in(site, end) && (found == nullptr || site.begin == found->begin))
        found = &site;
    return found;
  }
  [[nodiscard]] const Site* stretch_at(const Stmt* statement) const {
    return stretch_at(statement->getBeginLoc(), statement->getEndLoc());
  }

  // What a stretch declares for itself ends with it. If it is a declaration's value, the variable lives on.
  [[nodiscard]] bool outlives_stretches(const Stmt* statement) const {
    if (!llvm::isa_and_nonnull<clang::DeclStmt>(statement))
      return false;
    const Site* stretch = stretch_at(statement);
    return stretch == nullptr || *stretch == site_of(statement, ast_, marks_);
  }

  [[nodiscard]] bool holds_stretch(const Stmt* statement) const {
    return stretch_at(statement) != nullptr ||
           llvm::any_of(substatements(statement), [&](const Stmt* inner) { return holds_stretch(inner); });
  }

  void open_scopes_inside(const Stmt* statement) {
    if (stretch_at(statement) != nullptr)
      return;
    const std::vector<const Stmt*> inner = substatements(statement);
    if (isa<clang::CompoundStmt>(statement))
      return open_scopes(inner);
    for (const Stmt* child : inner)
      open_scopes(child);
  }

  // No jump may enter a scope, and a compound literal would die unnoticed inside one.
  [[nodiscard]] bool defies_scope(const Stmt* statement, bool in_switch) const {
    if (statement == nullptr || (!isa<clang::Expr>(statement) && stretch_at(statement) != nullptr))
      return false;
    return isa<clang::LabelStmt, clang::IndirectGotoStmt, clang::AsmStmt, clang::CompoundLiteralExpr>(statement) ||
           (isa<clang::SwitchCase>(statement) && !in_switch) ||
           llvm::any_of(statement->children(), [&](const Stmt* child) {
             return defies_scope(child, in_switch || isa<clang::SwitchStmt>(statement));
           });
  }

  // At a barrier, say, other threads expect to see what this one has stored.
  [[nodiscard]] bool involves_threads(const Site& site) const {
    return llvm::any_of(marks_.directives(), [&](const Directive& directive) {
      return (directive.kind == Directive::Kind::Team || directive.kind == Directive::Kind::Exclusive) &&
             lies_in(site, directive.begin) && stretch_at(directive.begin, directive.begin) == nullptr;
    });
  }

  bool open_scope(Statements run) {
    const std::optional<Site> site = site_of(run, ast_, marks_);
    if (!site || involves_threads(*site) || llvm::any_of(run, [&](const Stmt* s) { return defies_scope(s, false); }))
      return false;
    const Scopes before = plan;
    const llvm::SaveAndRestore name(scope_, scope_ + std::to_string(++scope_count_));
    const llvm::SaveAndRestore calls(calls_, 0U);
    const llvm::SaveAndRestore repeats(repeats_, false);
    if (!visit_all(run) || calls_ < 2) {
      plan = before;
      --scope_count_;
      return false;
    }
    plan.insertions.push_back({Form::Scope, *site, "WEFT_SCOPE(" + scope_ + ");"});
    return true;
  }

  [[nodiscard]] std::string request(const std::optional<std::set<UsedObject>>& objects) const {
    if (!objects)
      return "weft_use_anything(&" + scope_ + ")";
    std::vector<std::string> calls;
    for (const auto& [name, pointer] : *objects) {
      const std::string call = "WEFT_USE(" + scope_ + ", " + name + ")";
      calls.push_back(pointer.empty() ? call : "(" + pointer + " ? " + call + " : (void)0)");
    }
    return llvm::join(calls, ", ");
  }

  bool insert(Form form, const std::optional<Site>& site, const std::string& text) {
    if (site && !text.empty())
      plan.insertions.push_back({form, *site, text + (form == Form::Operand ? "," : ";")});
    return site || text.empty();
  }

  bool precede(const Stmt* statement, const std::string& text) {
    return insert(isa<clang::DeclStmt>(statement) ? Form::Declaration : Form::Statement,
                  site_of(statement, ast_, marks_), text);
  }

  bool visit_operand(const clang::Expr* operand) {
    return operand == nullptr ||
           insert(Form::Operand, site_of_operand(*operand, ast_), request(objects_used_by(operand, ast_)));
  }

  bool visit_all(Statements statements) {
    return llvm::all_of(statements, [&](const Stmt* statement) { return visit(statement); });
  }

  bool visit(const Stmt* statement) {
    if (const Site* stretch = stretch_at(statement)) {
      if (plan.of_stretch.try_emplace(*stretch, scope_).second)
        calls_ += repeats_ ? 2 : 1;
      return true;
    }
    const bool has_stretch = holds_stretch(statement);
    if (const auto objects = objects_used_by(statement, ast_); objects && !has_stretch)
      return precede(statement, request(objects));
    const Scopes before = plan;
    const unsigned calls_before = calls_;
    if ((has_stretch || !is_loop(statement)) && visit_parts(statement))
      return true;
    plan = before;
    calls_ = calls_before;
    open_scopes_inside(statement);
    return precede(statement, request(std::nullopt));
  }

  // So that a branch which is not taken asks for nothing.
  bool visit_parts(const Stmt* statement) {
    const auto needs_destruction = [&](const Stmt* part) {
      return outlives_stretches(part) && !ends_unnoticed(llvm::cast<clang::DeclStmt>(*part), ast_);
    };
    const auto is_foreign = [](const Directive* directive) { return directive->kind != Directive::Kind::Weft; };
    if (llvm::any_of(statement->children(), needs_destruction) || llvm::any_of(marks_.before(statement), is_foreign))
      return false;
    const auto head = [&](Statements parts) { return precede(statement, request(objects_used_by(parts, ast_))); };
    const llvm::SaveAndRestore repeats(repeats_, repeats_ || is_loop(statement));
    bool is_editable = isa<clang::CompoundStmt>(statement);
    if (const auto* branch = dyn_cast<clang::IfStmt>(statement))
      is_editable = head({branch->getInit(), branch->getConditionVariableDeclStmt(), branch->getCond()});
    else if (const auto* counted = dyn_cast<clang::ForStmt>(statement))
      is_editable = counted->getConditionVariable() == nullptr && head(counted->getInit()) &&
                    visit_operand(counted->getCond()) && visit_operand(counted->getInc());
    else if (const auto* plain = dyn_cast<clang::WhileStmt>(statement))
      is_editable = plain->getConditionVariable() == nullptr && visit_operand(plain->getCond());
    else if (const auto* once = dyn_cast<clang::DoStmt>(statement))
      is_editable = visit_operand(once->getCond());
    return is_editable && visit_all(substatements(statement));
  }

  const std::set<Site>& stretches_;
  const clang::ASTContext& ast_;
  const clang::SourceManager& sources_;
  const Marks& marks_;
  std::string scope_;
  unsigned scope_count_ = 0;
  unsigned calls_ = 0;   // How many calls the scope may see; 2 stands for more.
  bool repeats_ = false; // Inside a loop of the scope.
};

} // namespace

Scopes plan_scopes(const MarkedRegion& region, const std::set<Site>& stretches, const clang::ASTContext& ast,
                   const Marks& marks, const std::string& name) {
  std::optional<Scopes> common;
  for (const Instance& instance : region.instances) {
    Planner planner(stretches, ast, marks, name);
    planner.open_scopes(instance.statements);
    if (common && *common != planner.plan) // One text serves all instantiations.
      return {};
    common = std::move(planner.plan);
  }
  return common.value_or(Scopes{});
}

} // namespace weft::frontend
