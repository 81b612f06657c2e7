// Statements and control flow. Every loop becomes a While; a later pass finds the counted ones.
#include "frontend/jumps.h"
#include "frontend/lowering.h"
#include "ir/walk.h"

#include <llvm/Support/SaveAndRestore.h>

namespace weft::frontend {

using llvm::dyn_cast;
using llvm::isa;
using llvm::SaveAndRestore;

constexpr std::size_t max_statements = 20000;

ir::Location location_of(const clang::SourceManager& sources, clang::SourceLocation location) {
  return {location.getRawEncoding(), sources.getPresumedLineNumber(location)};
}

Lowered lower(const Surroundings& surroundings, Statements statements, const ir::Options& options) {
  std::set<std::string> moving_pointers;
  while (true) {
    try {
      return Lowering(surroundings, statements, moving_pointers).run(options);
    } catch (const Lowering::Retry&) { // NOLINT(bugprone-empty-catch): the set has grown.
    }
  }
}

Lowering::Lowering(const Surroundings& surroundings, Statements statements, std::set<std::string>& moving_pointers)
    : around_(surroundings), ast_(surroundings.ast), statements_(statements), moving_pointers_(moving_pointers),
      frames_{{&surroundings.function}} {}

Lowered Lowering::run(const ir::Options& options) {
  stretch_.options = options;
  stretch_.function = around_.function.getNameAsString();
  lowered_.value = value_of_statement();
  if (lowered_.value != nullptr)
    hand_over(lowered_.value);
  for (const clang::Stmt* stmt : statements_.drop_front(lowered_.value != nullptr ? 1 : 0)) {
    here_ = stmt->getBeginLoc();
    if (const auto* declarations = dyn_cast<clang::DeclStmt>(stmt))
      for (const clang::Decl* decl : declarations->decls())
        if (const auto* var = dyn_cast<clang::VarDecl>(decl);
            var == nullptr || around_.usage.is_named_after(var, statements_))
          leave_on_host("later statements need this declaration");
    statement(stmt);
  }
  require_pointers_at_home();
  stretch_.body.insert(stretch_.body.begin(), prologue_.begin(), prologue_.end());
  const auto sizes_section = [&](const ir::Var& var) {
    return section_names_.contains(var->name.substr(var->name.rfind('.') + 1));
  };
  if (llvm::any_of(ir::effects_of(stretch_.body).assigned, sizes_section)) // Its size at the call says nothing.
    ir::expand(stretch_.body, [](ir::Stmt stmt) {
      stmt.promises.private_sizes.clear();
      return ir::Block{std::move(stmt)};
    });
  settle_row_sizes();
  choose_passing();
  return std::move(lowered_);
}

void Lowering::refuse(const std::string& cause, const std::string& advice) const {
  const std::string callee =
      frames_.size() > 1 ? ", in the call of '" + frames_[1].function->getNameAsString() + "'" : "";
  throw ir::Refusal{location_of(ast_.getSourceManager(), here_), cause + callee, advice};
}

void Lowering::leave_on_host(const std::string& cause) const {
  throw ir::Refusal{.location = location_of(ast_.getSourceManager(), here_),
                    .cause = cause,
                    .nature = ir::Refusal::Nature::HostStatement};
}

void Lowering::emit(ir::Stmt stmt) {
  if (++statement_count_ > max_statements)
    refuse("the code has more than " + std::to_string(max_statements) + " statements once its calls are inlined");
  if (stmt.location.encoding == 0)
    stmt.location = location_of(ast_.getSourceManager(), here_);
  block_->push_back(std::move(stmt));
}

ir::Block Lowering::capture(llvm::function_ref<void()> generate) {
  ir::Block block;
  const SaveAndRestore target(block_, &block);
  generate();
  return block;
}

// Code that may run any number of times must leave each older pointer naming the array that it named before.
ir::Block Lowering::conditionally(llvm::function_ref<void()> generate) {
  std::erase_if(slots_, [](const auto& slot) { return slot.expired(); });
  std::vector<std::pair<std::shared_ptr<Slot>, ir::Array>> before;
  for (const auto& weak : slots_)
    if (const auto slot = weak.lock(); slot->pointee)
      before.emplace_back(slot, slot->pointee->array);
  const SaveAndRestore scope(scope_, ++scope_count_);
  ir::Block block = capture(generate);
  for (const auto& [slot, array] : before)
    if (slot->pointee && slot->pointee->array != array)
      throw ir::Refusal(not_a_swap_);
  for (const auto& weak : slots_)
    if (const auto slot = weak.lock(); slot && slot->scope == scope_ && !slot->home) {
      slot->pointee.reset();
      slot->moving.reset();
      slot->unusable = true;
    }
  if (ir::contains(block, ir::Kind::Swap))
    require_pointers_at_home();
  return block;
}

void Lowering::jump_target(ir::Var& flag, const char* name, llvm::function_ref<void()> generate) {
  const SaveAndRestore target(flag, ir::make_var(name, ir::Type::Bool, true));
  emit(ir::declare(flag, ir::boolean(false)));
  ir::Block block = capture(generate);
  structure_jumps(block, flag);
  ir::append(*block_, std::move(block));
}

void Lowering::jump(const ir::Var& flag, const char* keyword) {
  if (!flag)
    leave_on_host(std::string("'") + keyword + "' leaves the loop early");
  require_pointers_at_home();
  emit(ir::assign(flag, ir::boolean(true)));
}

void Lowering::repeat(const ir::Expr& count, llvm::function_ref<void(const ir::Expr&)> body) {
  const ir::Var counter = ir::make_var("k", ir::Type::Index);
  emit(ir::for_loop(counter, ir::integer(0), count, conditionally([&] { body(counter); })));
}

void Lowering::statement(const clang::Stmt* stmt) {
  if (stmt == nullptr)
    return;
  const SaveAndRestore here(here_, frames_.size() == 1 ? stmt->getBeginLoc() : here_);
  for (const Directive* directive : around_.marks.before(stmt)) {
    stretch_.options.exact |= directive->options.exact;
    exclusive_count_ += directive->kind == Directive::Kind::Exclusive ? 1 : 0;
    if (directive->kind == Directive::Kind::Team)
      refuse("an OpenMP directive shares this statement among a team of threads",
             "use '#pragma omp parallel for', or remove the directive");
  }
  Frame& frame = frames_.back();

  if (const auto* expr = dyn_cast<clang::Expr>(stmt)) {
    evaluate(expr);
  } else if (isa<clang::CompoundStmt, clang::AttributedStmt, clang::NullStmt>(stmt)) {
    for (const clang::Stmt* child : stmt->children())
      statement(child);
  } else if (const auto* declarations = dyn_cast<clang::DeclStmt>(stmt)) {
    for (const clang::Decl* decl : declarations->decls())
      if (const auto* var = dyn_cast<clang::VarDecl>(decl))
        declaration(var);
  } else if (const auto* test = dyn_cast<clang::IfStmt>(stmt)) {
    branch(test);
  } else if (const auto* counted = dyn_cast<clang::ForStmt>(stmt);
             counted != nullptr && !counted->getConditionVariable()) {
    statement(counted->getInit());
    loop(stmt, counted->getCond(), counted->getInc(), [&] { statement(counted->getBody()); });
  } else if (const auto* plain = dyn_cast<clang::WhileStmt>(stmt); plain != nullptr && !plain->getConditionVariable()) {
    loop(stmt, plain->getCond(), nullptr, [&] { statement(plain->getBody()); });
  } else if (const auto* once = dyn_cast<clang::DoStmt>(stmt)) {
    loop(stmt, once->getCond(), nullptr, [&] { statement(once->getBody()); });
  } else if (const auto* range = dyn_cast<clang::CXXForRangeStmt>(stmt)) {
    for (const clang::Stmt* part : std::initializer_list<const clang::Stmt*>{
             range->getInit(), range->getRangeStmt(), range->getBeginStmt(), range->getEndStmt()})
      statement(part);
    loop(stmt, range->getCond(), range->getInc(), [&] {
      statement(range->getLoopVarStmt());
      statement(range->getBody());
    });
  } else if (const auto* cases = dyn_cast<clang::SwitchStmt>(stmt)) {
    multiway(cases);
  } else if (isa<clang::BreakStmt>(stmt)) {
    jump(frame.breaks, "break");
  } else if (isa<clang::ContinueStmt>(stmt)) {
    jump(frame.continues, "continue");
  } else if (const auto* exit = dyn_cast<clang::ReturnStmt>(stmt)) {
    if (frames_.size() == 1)
      jump(nullptr, "return");
    const clang::Expr* value = exit->getRetValue();
    const QualType type = frame.function->getReturnType().getNonReferenceType();
    if (value != nullptr && frame.result)
      store(*frame.result, type, value->isGLValue() ? load(evaluate(value).place, type) : evaluate(value));
    else if (value != nullptr)
      frame.returned = evaluate(value);
    if (frame.returns)
      jump(frame.returns, "return");
  } else {
    leave_on_host(isa<clang::GotoStmt, clang::LabelStmt>(stmt) ? "the code uses 'goto'"
                                                               : "this kind of statement is not translated");
  }
}

void Lowering::declaration(const clang::VarDecl* var) {
  const std::string name = var->getNameAsString();
  if (!var->hasLocalStorage()) {
    if (var->isStaticLocal() &&
        !(var->getType().isConstant(ast_) && var->hasInit() && var->getInit()->isConstantInitializer(ast_, false)))
      refuse("the static variable '" + name + "' keeps state between iterations");
    if (!var->isStaticLocal())
      return;
  }
  if (var->hasAttr<clang::CleanupAttr>())
    refuse("'" + name + "' has a cleanup function");
  const Place place =
      bind(var->getType(), var->getInit(), name.empty() ? "parts" : name, var->isImplicit() || name.starts_with("__"));
  frames_.back().variables[var] = place;
  if (const auto* parts = dyn_cast<clang::DecompositionDecl>(var))
    for (const clang::BindingDecl* part : parts->bindings())
      if (const clang::VarDecl* holder = part->getHoldingVar())
        declaration(holder);
}

void Lowering::branch(const clang::IfStmt* stmt) {
  if (is_optional_unrolling(stmt))
    return;
  statement(stmt->getInit());
  statement(stmt->getConditionVariableDeclStmt());
  const ir::Expr test = stmt->isConsteval() ? ir::boolean(stmt->isNegatedConsteval()) : condition(stmt->getCond());
  if (test->op == ir::Op::Constant)
    return statement(test->integer != 0 ? stmt->getThen() : stmt->getElse());
  ir::Block then = conditionally([&] { statement(stmt->getThen()); });
  emit(ir::if_then(test, std::move(then), conditionally([&] { statement(stmt->getElse()); })));
}

// The call evaluates the section's own text, so this is null unless its names mean the same there.
ir::Expr Lowering::end_of(const Section& section) {
  if (std::int64_t size = 0; !llvm::StringRef(section.end).getAsInteger(0, size))
    return ir::integer(size);
  const auto is_named = [&](const auto& entry) { return llvm::is_contained(section.names, entry.first->getName()); };
  if (frames_.size() > 1 || llvm::any_of(frames_.back().variables, is_named))
    return {};
  section_names_.insert(section.names.begin(), section.names.end());
  return passed_number(section.array + "_size", "(long long)(" + section.end + ")");
}

ir::Promises Lowering::promises_for(const clang::Stmt* stmt) {
  ir::Promises promises;
  if (collapsed_.first > 0) {
    promises = collapsed_.second;
    --collapsed_.first;
  }
  for (const Directive* directive : around_.marks.before(stmt)) {
    promises.independent |= directive->promises.independent;
    llvm::append_range(promises.private_names, directive->promises.private_names);
    for (const Section& section : directive->sections)
      if (const ir::Expr end = end_of(section))
        promises.private_sizes[section.array] = end;
    if (directive->collapse > 1)
      collapsed_ = {directive->collapse - 1, directive->promises};
  }
  return promises;
}

void Lowering::loop(const clang::Stmt* stmt, const clang::Expr* test, const clang::Stmt* step,
                    llvm::function_ref<void()> body) {
  Frame& frame = frames_.back();
  const bool tests_last = isa<clang::DoStmt>(stmt);
  if (const ir::Expr known = test != nullptr ? constant(test) : ir::Expr();
      tests_last && known && ir::is_constant(known, 0))
    return jump_target(frame.breaks, "stop", [&] {
      ir::append(*block_, conditionally([&] { jump_target(frame.continues, "skip", body); }));
    });

  // `while (k-- > 0)` is `while (k > 0) { k--; ... }` and one more `k--`.
  const auto* comparison =
      llvm::dyn_cast_or_null<clang::BinaryOperator>(test != nullptr ? test->IgnoreParenImpCasts() : nullptr);
  const clang::Expr* left = comparison != nullptr && comparison->isComparisonOp() ? comparison->getLHS() : test;
  const auto* countdown =
      llvm::dyn_cast_or_null<clang::UnaryOperator>(left != nullptr ? left->IgnoreParenImpCasts() : nullptr);
  const bool steps_in_test =
      countdown != nullptr && countdown->isPostfix() && countdown->getType()->isIntegerType() && !tests_last;

  ir::Promises promises = promises_for(stmt);
  const unsigned exclusive_before = exclusive_count_;
  const SaveAndRestore stop(frame.breaks, ir::make_var("stop", ir::Type::Bool, true));
  emit(ir::declare(frame.breaks, ir::boolean(false)));
  ir::Block deferred;
  const auto leave_unless_test = [&] {
    if (test == nullptr)
      return;
    ir::Expr holds;
    ir::Block prelude = capture([&] { holds = condition(test); });
    if (steps_in_test && prelude.size() == 2 && prelude[0].kind == ir::Kind::Declare &&
        prelude[1].kind == ir::Kind::Assign) {
      const auto unfreeze = ir::substituting({{prelude[0].var, prelude[0].value}});
      holds = ir::rewrite(holds, unfreeze);
      ir::rewrite(prelude, unfreeze);
      deferred = {prelude[1]};
      prelude.clear();
    }
    ir::append(*block_, std::move(prelude));
    if (!ir::is_constant(holds, 1))
      emit(ir::if_then(ir::invert(holds), {ir::assign(frame.breaks, ir::boolean(true))}));
    ir::append(*block_, deferred);
  };
  const ir::Var broke = ir::make_var("broke", ir::Type::Bool, true);
  ir::Block block = conditionally([&] {
    if (!tests_last)
      leave_unless_test();
    ir::Block work = capture([&] { jump_target(frame.continues, "skip", body); });
    if (!deferred.empty()) // A `break` skips the last decrement.
      ir::expand(work, [&](const ir::Stmt& inner) {
        const bool breaks = ir::assigns(inner, frame.breaks);
        return breaks ? ir::Block{ir::assign(broke, ir::boolean(true)), inner} : ir::Block{inner};
      });
    ir::append(*block_, std::move(work));
    statement(step);
    if (tests_last)
      leave_unless_test();
  });
  structure_jumps(block, frame.breaks);
  const bool may_break = ir::mentions(block, broke);
  if (may_break)
    emit(ir::declare(broke, ir::boolean(false)));
  ir::Stmt result = ir::while_loop(ir::invert(frame.breaks), std::move(block));
  promises.independent &= exclusive_count_ == exclusive_before;
  result.promises = std::move(promises);
  emit(std::move(result));
  ir::append(*block_, may_break ? ir::Block{ir::if_then(ir::invert(broke), deferred)} : deferred);
}

// Each run of statements after labels executes if one of its labels, or of those that fall into it, matches.
void Lowering::multiway(const clang::SwitchStmt* stmt) {
  statement(stmt->getInit());
  statement(stmt->getConditionVariableDeclStmt());
  const ir::Expr value = freeze(number(stmt->getCond()), "selector");
  const auto matches = [&](const clang::CaseStmt* label) {
    const ir::Expr first = ir::cast(value->type, number(label->getLHS()));
    return label->caseStmtIsGNURange()
               ? ir::both(ir::at_most(first, value), ir::at_most(value, ir::cast(value->type, number(label->getRHS()))))
               : ir::equal(value, first);
  };
  ir::Expr any_case = ir::boolean(false);
  for (const clang::SwitchCase* label = stmt->getSwitchCaseList(); label != nullptr; label = label->getNextSwitchCase())
    if (const auto* valued = dyn_cast<clang::CaseStmt>(label))
      any_case = ir::either(matches(valued), any_case);

  const std::vector<const clang::Stmt*> items =
      isa<clang::CompoundStmt>(stmt->getBody()) ? substatements(stmt->getBody()) : std::vector{stmt->getBody()};
  jump_target(frames_.back().breaks, "stop", [&] {
    ir::Expr entered = ir::boolean(false);
    for (auto item = items.begin(); item != items.end();) {
      const clang::Stmt* first = *item;
      while (const auto* label = dyn_cast<clang::SwitchCase>(first)) {
        const auto* valued = dyn_cast<clang::CaseStmt>(label);
        entered = ir::either(entered, valued != nullptr ? matches(valued) : ir::invert(any_case));
        first = label->getSubStmt();
      }
      const auto next =
          std::find_if(item + 1, items.end(), [](const clang::Stmt* s) { return isa<clang::SwitchCase>(s); });
      if (next != items.end() && std::any_of(item, next, [](const clang::Stmt* s) { return isa<clang::DeclStmt>(s); }))
        refuse("a variable is declared across the labels of a 'switch'", "put braces around each case");
      ir::Block block = conditionally([&] {
        statement(first);
        std::for_each(item + 1, next, [&](const clang::Stmt* s) { statement(s); });
      });
      const bool falls_through = !always_jumps(block, frames_.back().breaks);
      emit(ir::if_then(entered, std::move(block)));
      entered = falls_through ? entered : ir::boolean(false);
      item = next;
    }
  });
}

} // namespace weft::frontend
