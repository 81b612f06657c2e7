// A stretch's entry function: it reads the program's variables, checks the guard, and describes memory to the runtime.
#include "emit/common.h"
#include "ir/c_text.h"
#include "ir/walk.h"

#include <llvm/ADT/StringExtras.h>

namespace weft::emit {

using namespace ir;
using Holder = ArrayBinding::Holder;

namespace {

class Entry {
public:
  Entry(const Stretch& stretch, Records& records)
      : stretch_(stretch), print_(Dialect::Host, records, false), effects_(effects_of(stretch.body)) {}

  std::string text(const std::string& space) {
    // In the driver's order, so that both give the scalars the same names.
    for (const Var& var : inputs_of(stretch_))
      print_.names.declare(*var);
    for (const Array& array : arrays_of(stretch_))
      print_.names.declare(*array);
    const std::string signature =
        "extern \"C\" int " + stretch_.entry + "(" + parameters() + ") {\nusing namespace " + space + ";\n";
    if (stretch_.has_scope)
      scope_ = print_.names.claim("scope");
    std::string text = load_scalars();
    text += "const double work = " + print_(stretch_.total_work) + ";\n";
    const bool launches_once = stretch_.launches->op == Op::Constant && stretch_.launches->real <= 1;
    const std::string work =
        launches_once ? "{work, work}" : "{work, work / weft::max(" + print_(stretch_.launches) + ", 1.0)}";
    // Bringing the arrays back would cost more than any small launch.
    text += "if (!weft::is_worthwhile(stretch, " + work + ")" +
            (stretch_.has_scope ? " && !" + scope_ + "->away" : "") +
            ")\nreturn WEFT_RUN_ORIGINAL;\n\nweft::Entry entry(stretch, " + work +
            (stretch_.has_scope ? ", " + scope_ : "") + ");\n";
    for (const Check& check : stretch_.checks)
      text += "if (" + print_(invert(check.condition)) + ")\nreturn entry.refuse(" + c_string_literal(check.failure) +
              ");\n";
    for (const ArrayBinding& binding : stretch_.arrays)
      text += load_array(binding);
    for (const ArrayBinding& binding : stretch_.arrays)
      text += "\n" + describe(binding.array);

    for (const auto& [input, output] : stretch_.in_place)
      if (operands_.contains(input) && operands_.contains(output))
        text += operands_.at(input) + ".may_be(" + operands_.at(output) + ");\n";

    const VarSet late = measured_inputs();
    std::vector<std::string> values;
    for (const Var& var : inputs_of(stretch_))
      values.push_back(late.contains(var) ? "0" : var->type == Type::Bool ? print_(var) + " != 0" : print_(var));
    text += "\nScalars scalars{" + llvm::join(values, ", ") + "};\n";
    for (const ScalarBinding& scalar : stretch_.scalars)
      if (stretch_.results.contains(scalar.var))
        text += "entry.writes(" + c_string_literal(scalar.spelling) + ", " + address(scalar.source) + ", scalars." +
                print_(scalar.var) + ");\n";
    for (const Input& input : inputs_)
      if (!input.name.empty())
        text += "entry.reads(" + c_string_literal(input.name) + ", " + input.bytes + ");\n";
    if (!stretch_.measured.empty() ||
        llvm::any_of(stretch_.arrays, [](const auto& each) { return each.array->ragged; }))
      text += weigh_checks(number(0, Type::F64), false);
    text += inspect();
    text += measure();
    for (const Array& array : arrays_of(stretch_))
      text += array->storage == Storage::Temporary ? describe(array) : "";
    return signature + join_scope() + text + "return entry.run(&scalars);\n}\n\n";
  }

private:
  // What the entry loads from the program's memory.
  struct Input {
    std::string name;  // Empty if it is a result too.
    std::string bytes; // An address and a size.
    bool operator==(const Input&) const = default;
  };

  [[nodiscard]] std::string join_scope() const {
    if (!stretch_.has_scope)
      return "";
    std::string uses;
    for (const Input& input : inputs_)
      uses += "weft::use(" + scope_ + ", " + input.bytes + ");\n";
    return "weft_scope* const " + scope_ + " = static_cast<weft_scope*>(const_cast<void*>(" + arguments_.back() +
           "));\n" +
           (uses.empty() ? ""
                         : "if (" + scope_ +
                               "->away) { // An input might lie in an array that an earlier call left elsewhere.\n" +
                               uses + "}\n");
  }

  std::string parameters() {
    std::vector<std::string> declarations;
    for (const Argument& argument : stretch_.arguments) {
      const auto scalar = std::ranges::find_if(
          stretch_.scalars, [&](const ScalarBinding& s) { return s.source.argument == arguments_.size(); });
      arguments_.push_back(
          argument.passing == Argument::Passing::Number
              ? print_(scalar->var)
              : print_.names.claim(argument.name +
                                   (argument.passing == Argument::Passing::Pointer ? "_pointer" : "_address")));
      declarations.push_back(parameter_type(argument) + " " + arguments_.back());
    }
    return llvm::join(declarations, ", ");
  }

  // Each pointer on the way is one more thing that the stretch must not overwrite.
  std::string address(const Source& source) {
    std::string text = arguments_[source.argument];
    for (std::size_t k = 0; k < source.offsets.size(); ++k) {
      if (k > 0) {
        claim("a pointer in " + stretch_.arguments[source.argument].name, text, 8);
        text = "weft::load<void*>(" + text + ")";
      }
      text = "weft::member(" + text + ", " + std::to_string(source.offsets[k]) + ")";
    }
    return text;
  }

  void claim(const std::string& name, const std::string& where, std::int64_t bytes) {
    const Input input{name, where + ", " + std::to_string(bytes)};
    if (!llvm::is_contained(inputs_, input))
      inputs_.push_back(input);
  }

  std::string load_scalars() {
    std::string text;
    for (const ScalarBinding& scalar : stretch_.scalars) {
      const Type type = scalar.var->type;
      if (stretch_.arguments[scalar.source.argument].passing == Argument::Passing::Number)
        continue;
      const std::string where = address(scalar.source);
      const bool is_size = scalar.vector_element_size != 0;
      text += "const " + print_.type(type) + " " + print_(scalar.var) + " = " +
              (scalar.source.offsets.empty() ? "reinterpret_cast<long long>(" + where + ")"
               : is_size ? "weft::vector_size(" + where + ", " + std::to_string(scalar.vector_element_size) + ")"
                         : "weft::load<" + print_.type(type) + ">(" + where + ")") +
              ";\n";
      if (!is_size && !scalar.source.offsets.empty())
        claim(stretch_.results.contains(scalar.var) ? "" : scalar.spelling, where, size_of(type));
    }
    for (const ArrayBinding& binding : stretch_.arrays)
      if (binding.row_size)
        text += "const Index " + print_(binding.row_size) + " = weft::first_row_size(" + address(binding.source) +
                ", " + std::to_string(binding.array->element_size()) + ");\n";
    return text;
  }

  std::string load_array(const ArrayBinding& binding) {
    const Array& array = binding.array;
    const std::string where = address(binding.source), type = print_.element_type(array),
                      name = print_.names.of(*array);
    const bool is_direct = binding.holder == Holder::Itself || binding.source.offsets.empty();
    if (!is_direct && !effects_.swapped.contains(array))
      claim(binding.spelling, where, binding.holder == Holder::Vector ? 16 : 8);
    const std::string pointer_type = array->storage == Storage::Rows ? "const char*" : "const " + type + "*";
    const std::string start = is_direct ? "static_cast<" + pointer_type + ">(static_cast<const void*>(" + where + "))"
                                        : "weft::load<" + pointer_type + ">(" + where + ")";
    if (array->storage != Storage::Rows)
      return pointer_type + " const " + name + " = " +
             (is_direct && binding.source.offsets.empty() ? "static_cast<" + pointer_type + ">(" + where + ")"
                                                          : start) +
             (is_constant(binding.origin, 0) ? "" : " + (" + print_(binding.origin) + ")") + ";\n";
    if (array->ragged) {
      tables_[array] = "{weft::member(" + start + ", " + std::to_string(binding.row_offset) + "), " +
                       std::to_string(binding.row_stride) + "}";
      return "";
    }
    std::string text =
        "const weft::Rows<" + type + "> " + name + "{" + start + ", " + std::to_string(binding.row_stride) + "};\n";
    text += "const Index " + print_(array->extents[0]) + " = " + print_(columns_of(array).end) + ";\n";
    if (binding.row_size)
      text += "if (!weft::rows_are_alike(" + where + "))\nreturn entry.refuse(" +
              c_string_literal("the rows of '" + binding.spelling + "' differ in size") + ");\n";
    return text;
  }

  [[nodiscard]] Interval columns_of(const Array& array) const {
    std::optional<Interval> hull;
    for (const Array& each : swap_group(stretch_.body, array))
      if (const auto found = stretch_.columns.find(each); found != stretch_.columns.end())
        hull =
            hull ? Interval{min(hull->begin, found->second.begin), max(hull->end, found->second.end)} : found->second;
    return hull.value_or(Interval{integer(0), integer(0)});
  }

  std::string weigh_checks(const Expr& inspection, bool is_shared) {
    return "if (!entry.repays_checks(" + print_(stretch_.loop_work) + ", " + print_(inspection) +
           (is_shared ? ", /*in_parts=*/true" : "") +
           "))\nreturn entry.refuse(\"checking the subscripts would cost more than threads gain\");\n";
  }

  std::string inspect() {
    if (stretch_.inspector.empty() && stretch_.inspected.empty())
      return "";
    ArraySet read = effects_of(stretch_.inspector).loaded;
    for_each_stmt(stretch_.inspector, [&](const Stmt& stmt) {
      if (stmt.kind == Kind::NoteRow)
        read.insert(stmt.array);
    });
    std::string text = contains(stretch_.inspector, Kind::NoteRow) ? "{" : "if (entry.needs_exact_spans()) {";
    text += " // Spans depend on data, so the loops that decide them run ahead.\n";
    for (const Array& array : read) {
      if (array->storage == Storage::Program || array->storage == Storage::Rows)
        text += "if (!" + print_.names.of(*array) + (array->storage == Storage::Rows ? ".table" : "") +
                ")\nreturn entry.refuse(" + c_string_literal("'" + array->name + "' is null") + ");\n";
      if (stretch_.has_scope && operands_.contains(array))
        text += operands_.at(array) + ".will_be_inspected();\n";
    }

    const Var &part = stretch_.inspector_part, &parts = stretch_.inspector_parts;
    VarSet ends;
    std::string work;
    for (const auto& [array, span] : stretch_.inspected)
      if (ends.insert(span.first[0]->var).second && ends.insert(span.last[0]->var).second)
        work += "Index " + print_.names.declare(*span.first[0]->var) + " = weft::anywhere.end, " +
                print_.names.declare(*span.last[0]->var) + " = weft::anywhere.begin;\n";
    const bool is_shared = part != nullptr;
    text += weigh_checks(stretch_.inspector_work, is_shared);
    const std::string opening = is_shared ? "entry.inspect_in_parts([&](Index " + print_.names.declare(*part) +
                                                ", Index " + print_.names.declare(*parts) + ") WEFT_CPU_KERNEL {\n"
                                          : "";
    work += print_(stretch_.inspector);
    for (const auto& [array, span] : stretch_.inspected)
      work += operands_.at(array) + ".was_inspected(" + print_(span.first[0]) + ", " + print_(span.last[0]) +
              (span.certain ? "" : ", /*certain=*/false") + ");\n";
    return text + opening + work + (is_shared ? "});\n}\n" : "}\n");
  }

  // The driver's inputs that are known only after the inspector.
  [[nodiscard]] VarSet measured_inputs() const {
    VarSet vars;
    for (const auto& [array, span] : stretch_.measured)
      vars.insert({span.begin->var, span.end->var});
    for (const auto& [array, table] : tables_)
      vars.insert(array->extents[0]->var);
    return vars;
  }

  std::string measure() {
    std::string text = stretch_.measured.empty() ? "" : "scalars.weft_ignores_costs = entry.ignores_costs();\n";
    const auto set = [&](const Expr& var, const std::string& value) {
      text += "[[maybe_unused]] const Index " + print_(var) + " = scalars." + print_(var) + " = " + value + ";\n";
    };
    for (const auto& [array, span] : stretch_.measured) {
      set(span.begin, operands_.at(array) + ".span().begin");
      set(span.end, operands_.at(array) + ".span().end");
    }
    for (const auto& [array, table] : tables_)
      set(array->extents[0], operands_.at(array) + ".longest_row()");
    return text;
  }

  std::string list(const std::vector<Expr>& values) {
    std::vector<std::string> texts;
    for (const Expr& value : values)
      texts.push_back(print_(value));
    return "{" + llvm::join(texts, ", ") + "}";
  }

  std::string span_of(const std::string& operand, const Span& span) {
    if (span.first.empty())
      return operand + ".may_touch_anything();\n";
    return (is_constant(span.condition, 1) ? "" : "if (" + print_(span.condition) + ")\n") + operand +
           (span.certain ? ".touches(" : ".may_touch(") + list(span.first) + ", " + list(span.last) + ");\n";
  }

  // Storage that takes turns under several names is used as all of them are.
  std::string spans_of(const std::string& operand, const ArraySet& group) {
    std::string text;
    for (const Array& array : group)
      if (const auto spans = stretch_.spans.find(array); spans != stretch_.spans.end())
        for (const Span& span : spans->second)
          text += span_of(operand, span);
    return text;
  }

  [[nodiscard]] bool is_private(const Array& array) const {
    return std::ranges::any_of(kernels_of(stretch_.body), [&](const auto& kernel) {
      return any_stmt(kernel->loop,
                      [&](const Stmt& loop) { return llvm::is_contained(loop.promises.private_names, array->name); });
    });
  }

  std::string describe(const Array& array) {
    const auto binding = std::ranges::find(stretch_.arrays, array, &ArrayBinding::array);
    const ArraySet group = swap_group(stretch_.body, array);
    const bool stored = std::ranges::any_of(group, [&](const Array& each) { return effects_.stored.contains(each); });
    const std::string name = print_.names.of(*array),
                      operand = operands_[array] = array->ragged ? name : print_.names.claim(name + "_operand"),
                      label = c_string_literal(array->name);
    const std::string access = stored ? "weft::Access::write" : "weft::Access::read";
    std::string text = "weft::Operand " + operand + " = entry.";
    if (array->storage == Storage::Temporary)
      text += "temporary<" + print_.element_type(array) + ">(" + label + ", " + list(array->extents) + ");\n";
    else if (array->ragged)
      text = "auto " + name + " = entry.ragged_rows<" + print_.element_type(array) + ">(" + label + ", " +
             tables_.at(array) + ", /*of_vectors=*/" + (binding->row_ends ? "true" : "false") + ", /*in_records=*/" +
             (binding->in_records ? "true, " : "false, ") + access + ");\n";
    else if (array->storage == Storage::Rows)
      text += "rows(" + label + ", " + name + ", " + list({columns_of(array).begin, array->extents[0]}) + ", " +
              (binding->row_ends ? "true, " : "false, ") + access + ");\n";
    else
      text += "array(" + label + ", " + name + ", " + list(array->extents) + ", " + access + ");\n";
    if (!array->fields.empty()) {
      std::vector<std::string> fields;
      for (const Field& field : array->fields)
        fields.push_back("{" + c_string_literal(field.name) + ", weft::type_of<" + print_.type(field.type) + ">(), " +
                         std::to_string(field.offset) + ", " + std::to_string(field.count) + "}");
      const std::string table = print_.names.claim(name + "_fields");
      text += "static constexpr weft::Field " + table + "[] = {" + llvm::join(fields, ", ") + "};\n" + operand +
              ".has_fields(" + table + ", " + std::to_string(fields.size()) + ");\n";
    }
    text += spans_of(operand, group);
    if (binding == stretch_.arrays.end())
      return text;
    const std::string where = address(binding->source);
    if (binding->holder == Holder::Vector)
      text += operand + ".lies_within(weft::load<void*>(" + where + "), weft::vector_end(" + where + "));\n";
    else if (binding->bytes)
      text += operand + ".lies_within(" + where + ", weft::member(" + where + ", " + print_(binding->bytes) + "));\n";
    if (const auto rows = stretch_.whole_rows.find(array); rows != stretch_.whole_rows.end())
      text += operand + ".uses_whole_vectors(" +
              (rows->second.begin ? list({rows->second.begin, rows->second.end}) : "weft::anywhere") + ");\n";
    if (is_private(array))
      text += operand + ".is_private();\n";
    if (effects_.swapped.contains(array))
      text += operand + ".is_held_in(" + where + ", " + (binding->holder == Holder::Vector ? "24" : "8") + ");\n";
    return text;
  }

  const Stretch& stretch_;
  Printer print_;
  Effects effects_;
  std::vector<std::string> arguments_;
  std::string scope_;
  std::vector<Input> inputs_; // Each after the pointers that lead to it.
  std::map<Array, std::string, ById> operands_;
  std::map<Array, std::string, ById> tables_; // Of the ragged arrays.
};

} // namespace

std::string entry_of(const Stretch& stretch, const std::string& space, Records& records) {
  return Entry(stretch, records).text(space);
}

} // namespace weft::emit
