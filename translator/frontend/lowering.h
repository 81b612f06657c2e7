// Lowers statements to the IR by evaluating them symbolically, with every visible call inlined.
// The methods are spread over lower_*.cpp by topic. Whatever they cannot express, they refuse.
#pragma once

#include "frontend/place.h"
#include "frontend/usage.h"

#include <clang/AST/Attr.h>
#include <clang/AST/ExprCXX.h>
#include <clang/AST/StmtCXX.h>
#include <deque>

namespace weft::frontend {

struct Surroundings {
  clang::ASTContext& ast;
  const Marks& marks;
  const clang::FunctionDecl& function;
  const Usage& usage;
};

struct Lowered {
  ir::Stretch stretch;
  // Closures that the stretch reads. Compilers may order implicit captures differently, so these become explicit.
  std::vector<const clang::CXXRecordDecl*> closures;
  // Set if the stretch is only this part of a declaration or `return`.
  const clang::Expr* value = nullptr;
};

// Throws ir::Refusal.
Lowered lower(const Surroundings& surroundings, Statements statements, const ir::Options& options);

ir::Location location_of(const clang::SourceManager& sources, clang::SourceLocation location);

class Lowering {
public:
  // Thrown when a pointer turns out to move, so that lowering starts again and gives it a variable.
  struct Retry {};

  Lowering(const Surroundings& surroundings, Statements statements, std::set<std::string>& moving_pointers);
  Lowered run(const ir::Options& options);

private:
  using QualType = clang::QualType;
  using Operands = llvm::ArrayRef<const clang::Expr*>;

  // One inlined call. The first frame is the function that holds the region.
  struct Frame {
    const clang::FunctionDecl* function = nullptr;
    std::map<const clang::ValueDecl*, Place> variables{};
    std::optional<Place> self{};
    std::optional<Place> result{}; // Where `return` stores, if the function has several.
    Value returned{};
    ir::Var returns{}, breaks{}, continues{}; // Setting one of these flags is the jump.
  };

  // lower_stmt.cpp
  void statement(const clang::Stmt* stmt);
  void declaration(const clang::VarDecl* var);
  void branch(const clang::IfStmt* stmt);
  void loop(const clang::Stmt* stmt, const clang::Expr* test, const clang::Stmt* step, llvm::function_ref<void()> body);
  void multiway(const clang::SwitchStmt* stmt);
  void jump(const ir::Var& flag, const char* keyword);
  ir::Promises promises_for(const clang::Stmt* stmt);
  ir::Expr end_of(const Section& section);
  ir::Block capture(llvm::function_ref<void()> generate);
  ir::Block conditionally(llvm::function_ref<void()> generate);
  void jump_target(ir::Var& flag, const char* name, llvm::function_ref<void()> generate);
  void repeat(const ir::Expr& count, llvm::function_ref<void(const ir::Expr&)> body);
  void emit(ir::Stmt stmt);
  [[noreturn]] void refuse(const std::string& cause, const std::string& advice = "") const;
  [[noreturn]] void leave_on_host(const std::string& cause) const;

  // lower_expr.cpp
  Value evaluate(const clang::Expr* expr);
  Value dispatch(const clang::Expr* expr);
  ir::Expr number(const clang::Expr* expr) { return evaluate(expr).number; }
  ir::Expr condition(const clang::Expr* expr);
  ir::Expr constant(const clang::Expr* expr);
  Value conversion(const clang::CastExpr* expr);
  Value unary(const clang::UnaryOperator* expr);
  Value binary(const clang::BinaryOperator* expr);
  Value assignment(const clang::BinaryOperator* expr);
  Value logical(const clang::BinaryOperator* expr);
  Value choice(const clang::ConditionalOperator* expr);
  Value member(const clang::MemberExpr* expr);
  Value operate(clang::BinaryOperatorKind op, Value left, QualType left_type, Value right, QualType right_type);
  ir::Expr arithmetic(ir::Op op, const ir::Expr& a, const ir::Expr& b) const;
  std::pair<Value, Value> in_order(const clang::Expr* first, const clang::Expr* second);

  // lower_call.cpp
  Value call(const clang::CallExpr* expr);
  Value inline_call(const clang::FunctionDecl* function, std::optional<Place> self, Operands operands);
  Value construct(const clang::CXXConstructExpr* expr);
  Value closure(const clang::LambdaExpr* expr);
  void initialise(const Place& place, QualType type, const clang::Expr* init);
  Place bind(QualType type, const clang::Expr* init, const std::string& name, bool temporary);
  Place variable(const clang::ValueDecl* var, bool captured);
  Place field_of(const Place& record, const clang::FieldDecl* field);

  // lower_library.cpp
  std::optional<Value> library_call(const clang::FunctionDecl* function, Operands operands);
  std::optional<Value> math_call(llvm::StringRef name, const clang::FunctionDecl* function, Operands operands);
  Value vector_method(const clang::CXXMethodDecl* method, const Place& vector, QualType type, Operands operands);
  std::optional<Value> extreme_of_list(bool greatest, const clang::Expr* list);
  Value initialiser_list(const clang::CXXStdInitializerListExpr* expr);
  Value memory_call(llvm::StringRef name, Operands operands);
  Place local_vector(QualType type, const clang::Expr* init, const std::string& name);
  [[nodiscard]] bool is_optional_unrolling(const clang::IfStmt* stmt) const;
  void exchange(const Place& a, const Place& b, QualType type);

  // lower_complex.cpp
  struct Complex {
    ir::Expr re, im; // A real operand has no `im`.
  };
  Complex parts_of(const Value& value, QualType type);
  Value complex_value(const Complex& parts, QualType type);
  Value complex_operation(clang::BinaryOperatorKind op, const Complex& a, const Complex& b, QualType type);

  // lower_memory.cpp
  struct Member {
    std::int64_t offset;
    std::string name;
    QualType type;
  };
  std::vector<Member> members_of(QualType type, bool owned_by_program = false) const;
  ir::Type type_of(QualType type) const;
  std::int64_t size_of(QualType type) const;
  Place allocate(QualType type, const std::string& name, bool temporary = true);
  Place hold(const Value& value, QualType type, const std::string& name, bool temporary = true);
  ir::Array run_time_array(const std::string& name, QualType element, const ir::Expr& size);
  ir::Array shape_array(const std::string& name, QualType element, ir::Storage storage);
  ir::Expr scalar_at(const Place& place, QualType type);
  Value load(const Place& place, QualType type);
  void store(const Place& place, QualType type, const Value& value);
  void stand_in(const Place& copy, ir::Stmts filling);
  void outdate_copies_of(const ir::Expr& target);
  void clear(const Place& place, QualType type);
  Place decay(const Place& place, QualType array_type);
  Place advance(Place pointee, QualType pointee_type, const ir::Expr& steps) const;
  std::pair<ir::Expr, ir::Expr> positions(const Place& a, const Place& b);
  ir::Expr freeze(const ir::Expr& value, const std::string& name = "value");
  Value freeze(Value value);

  // lower_pointer.cpp
  Place load_pointer(const Place& place, QualType type);
  void store_pointer(const Place& place, QualType type, const Place& pointee);
  void bind_pointer(Slot& slot, const Place& pointee, const std::string& name);
  void swap_storage(Slot& slot, ir::Array wanted);
  void require_pointers_at_home() const;
  Place dereference(const Place& pointee, QualType type);
  ir::Expr address_of(const ir::Array& array);
  ir::Expr is_non_null(const Place& pointee);

  // lower_rows.cpp
  ir::Array shape_rows(ir::ArrayBinding& binding, QualType row);
  ir::Array member_rows(const Place& member, QualType type);
  ir::Expr row_size(const Place& vector, const ir::Array& rows);
  ir::Expr common_row_size(const ir::Array& rows);
  void settle_row_sizes();

  // lower_value.cpp
  [[nodiscard]] const clang::Expr* value_of_statement() const;
  void hand_over(const clang::Expr* expr);
  void hand_over(const Place& place, QualType type, const Value& value);
  ir::Expr numeric_address(const Place& pointee);

  // lower_program.cpp
  Place program_variable(const clang::ValueDecl* var);
  Place program_this();
  Place program_referent(const Place& holder);
  Slot& slot_at(const Place& place);
  ir::Var program_scalar(const Place& place, ir::Type type, std::int64_t vector_element_size = 0);
  ir::Array program_array(const Place& place, QualType element, ir::ArrayBinding::Holder holder);
  ir::Expr passed_number(const std::string& name, const std::string& expression);
  ir::Expr variable_extent(const std::string& array, unsigned depth);
  ir::ArrayBinding* binding_of(const ir::Array& array);
  void choose_passing();
  [[nodiscard]] bool is_dead_after(const Place& place) const;

  const Surroundings& around_;
  clang::ASTContext& ast_;
  Statements statements_;
  std::set<std::string>& moving_pointers_;

  Lowered lowered_;
  ir::Stretch& stretch_ = lowered_.stretch;
  ir::Block* block_ = &stretch_.body;
  ir::Block prologue_; // Declarations that the whole stretch sees.
  std::deque<Frame> frames_;
  clang::SourceLocation here_; // In the region's own text, however deep the inlining.
  ir::Refusal not_a_swap_;     // For the latest assignment that may turn out to be none.
  std::size_t statement_count_ = 0;
  std::vector<std::weak_ptr<Slot>> slots_;
  std::vector<std::weak_ptr<Object>> stand_ins_;
  ir::VarSet frozen_;
  unsigned scope_ = 1, scope_count_ = 1, local_slot_count_ = 0;
  std::map<const clang::ValueDecl*, Place> roots_; // The null key is `this`.
  std::map<ir::Array, Place, ir::ById> holders_;   // Where the program keeps each array's pointer.
  ir::ArraySet pinned_;                            // Their pointers were used in a way that a swap would outdate.
  std::map<ir::Array, ir::Var, ir::ById> addresses_;
  std::map<std::pair<unsigned, std::int64_t>, ir::Array> member_rows_; // By the id of their table, and their offset.
  std::map<ir::Array, ir::Array, ir::ById> row_tables_;                // Vectors of rows, seen as arrays of structs.
  std::pair<unsigned, ir::Promises> collapsed_{}; // How many more nested loops a `collapse` clause covers.
  std::set<std::string> section_names_;           // The variables that size private arrays.
  unsigned exclusive_count_ = 0;
};

// The element type if `type` is a std::vector with the default allocator, and null otherwise.
clang::QualType vector_element(clang::QualType type);

} // namespace weft::frontend
