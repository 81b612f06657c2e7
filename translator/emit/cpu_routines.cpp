// Statements of CPU kernels that the runtime's headers carry out.
#include "analysis/polynomial.h"
#include "emit/printer.h"
#include "ir/contraction.h"
#include "ir/walk.h"

#include <llvm/ADT/StringExtras.h>

namespace weft::emit {

using namespace ir;

namespace {

bool lies_along(const Expr& operand, const Var& counter) {
  return operand->array && operand->field < 0 &&
         analysis::stride_of(linear_subscript(operand), counter) == analysis::Polynomial(1);
}

} // namespace

std::string Printer::print_buffer(const Stmt& declaration) {
  const std::string element = element_type(declaration.array), size = (*this)(declaration.value);
  const std::string name = names.declare(*declaration.array), owner = names.claim(name + "_buffer");
  return "const weft::Buffer<" + element + "> " + owner + "(" + size + ");\n" + element + "* __restrict const " + name +
         " = " + owner + ".data();\n";
}

std::string Printer::print_contraction(const Contraction& c) {
  const Names::Scope scope(names);
  const std::string number = type(c.target->type);
  const auto range = [&](const Interval& interval) {
    return "{" + (*this)(interval.begin) + ", " + (*this)(interval.end) + "}";
  };
  std::vector<std::string> arguments = {range(c.rows.range), range(c.columns.range), range(c.depth.range)};
  const std::string i = declare(c.rows.counter), j = declare(c.columns.counter), k = declare(c.depth.counter);
  const auto function = [](const std::string& parameters, const std::string& result, const std::string& value) {
    return "\n[=](" + parameters + ") -> " + result + " { return " + value + "; }";
  };
  arguments.push_back(function(i + ", " + j, number + "&", (*this)(c.target)));
  for (const auto& [line, operand] : {std::pair(i, c.left), std::pair(j, c.right)})
    arguments.push_back(function(llvm::join_items(", ", line, k),
                                 lies_along(operand, c.depth.counter) ? "const " + number + "&" : number,
                                 (*this)(operand)));
  std::string update = "[=](auto& " + names.declare(*c.sum);
  for (const Var& operand : {c.a, c.b})
    update += ", const auto& " + names.declare(*operand);
  arguments.push_back(update + ") { " + print_assignment(assign(c.sum, c.update)) + "}");

  if (c.meets) {
    std::vector<std::string> sides;
    for (const Interval& side : c.tile) {
      const std::string name = names.claim(std::array{"rows", "columns", "depth"}.at(sides.size()));
      names.alias(*side.begin->var, name + ".begin");
      names.alias(*side.end->var, name + ".end");
      sides.push_back("weft::Range " + name);
    }
    arguments.push_back("weft::Convex{" + function(i + ", " + j, "weft::Range", range(c.own_depth)) + ", " +
                        function(llvm::join(sides, ", "), "bool", (*this)(c.meets)) + "}");
  }
  return "// Packed, and blocked for the caches and the registers.\nweft::contract<" + number + ">(" +
         llvm::join(arguments, ", ") + ");\n";
}

std::string Printer::print_transposition(const Stmt& rows) {
  const Names::Scope scope(names);
  const Stmt &columns = rows.body[0], &copy = columns.body[0];
  const auto start_of = [&](const Expr& element, const Var& line, const Var& along) {
    const std::string parameter = declare(line);
    return ", [=](" + parameter + ") { return &" + (*this)(substitute(element, along, integer(0))) + "; }";
  };
  const std::string from = start_of(copy.value, rows.var, columns.var),
                    to = start_of(copy.target, columns.var, rows.var);
  return "weft::transpose<" + type(copy.value->type) + ">(" + (*this)(rows.end) + ", " + (*this)(columns.end) + from +
         to + ");\n";
}

} // namespace weft::emit
