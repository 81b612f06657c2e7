// The program's own variables: how the entry function gets at each scalar and array that the stretch uses.
#include "frontend/lowering.h"
#include "ir/walk.h"

namespace weft::frontend {

using Holder = ir::ArrayBinding::Holder;
using Passing = ir::Argument::Passing;

namespace {

ir::Source source_of(const Place& place) {
  ir::Source source = *place.object->source;
  source.offsets.back() += place.offset;
  return source;
}

std::string qualified_name(const clang::ValueDecl& var, const clang::ASTContext& ast) {
  if (!ast.getLangOpts().CPlusPlus || var.getParentFunctionOrMethod() != nullptr || var.isLocalExternDecl())
    return var.getNameAsString();
  clang::PrintingPolicy policy = ast.getPrintingPolicy();
  policy.SuppressUnwrittenScope = true;
  std::string name = "::";
  llvm::raw_string_ostream out(name);
  var.getNameForDiagnostic(out, policy, true);
  return name;
}

} // namespace

Place Lowering::program_variable(const clang::ValueDecl* var) {
  var = llvm::cast<clang::ValueDecl>(var->getCanonicalDecl());
  if (const auto found = roots_.find(var); found != roots_.end())
    return found->second;
  const std::string name = var->getNameAsString();
  const bool global = var->getParentFunctionOrMethod() == nullptr;
  const auto* variable = llvm::dyn_cast<clang::VarDecl>(var);
  const bool in_scope = frames_.size() == 1 || (variable != nullptr && variable->isStaticLocal() &&
                                                var->getParentFunctionOrMethod() == &around_.function);
  const std::string expression = qualified_name(*var, ast_);
  if (!llvm::isa<clang::VarDecl, clang::BindingDecl>(var) || name.empty() ||
      expression.find('(') != std::string::npos || var->isLocalExternDecl() ||
      (variable != nullptr && variable->isParameterPack()) ||
      (!in_scope && (!global || (var->isCXXClassMember() && var->getAccess() != clang::AS_public))))
    refuse("'" + name + "' cannot be named from the region", "pass it as an argument");
  stretch_.arguments.push_back({.name = name, .expression = expression, .out_of_scope = !in_scope});
  const ir::Source source{stretch_.arguments.size() - 1, {0}};
  return roots_[var] = {.object = std::make_shared<Object>(Object{.source = source, .root = var}), .path = name};
}

Place Lowering::program_this() {
  Place& place = roots_[nullptr];
  if (!place.object) {
    stretch_.arguments.push_back({.name = "self", .expression = "this", .passing = Passing::Pointer});
    place.object = std::make_shared<Object>(Object{.source = ir::Source{stretch_.arguments.size() - 1, {0}}});
  }
  return place;
}

Place Lowering::program_referent(const Place& holder) {
  std::shared_ptr<Object>& object = holder.object->pointees[holder.offset];
  if (!object) {
    object = std::make_shared<Object>(Object{.source = source_of(holder)});
    object->source->offsets.push_back(0);
  }
  return {.object = object, .path = holder.path};
}

Slot& Lowering::slot_at(const Place& place) {
  std::shared_ptr<Slot>& slot = place.object->slots[place.offset];
  if (!slot) {
    slot = std::make_shared<Slot>(Slot{.key = place.object->source ? place.path : std::to_string(++local_slot_count_)});
    slots_.push_back(slot);
  }
  return *slot;
}

bool Lowering::is_dead_after(const Place& place) const {
  const clang::ValueDecl* root = place.object->root;
  return root != nullptr && root->getType()->isScalarType() && !around_.usage.is_read_later(root, statements_);
}

ir::Var Lowering::program_scalar(const Place& place, ir::Type type, std::int64_t vector_element_size) {
  const std::string spelling = place.path + (vector_element_size != 0 ? ".size()" : "");
  const ir::Var var = ir::make_var(spelling, type);
  stretch_.scalars.push_back({var, source_of(place), spelling, vector_element_size, !is_dead_after(place),
                              around_.usage.may_repeat(statements_)});
  return var;
}

ir::Array Lowering::program_array(const Place& place, QualType element, Holder holder) {
  ir::ArrayBinding binding{.array = {}, .source = source_of(place), .holder = holder, .spelling = place.path};
  const QualType in_row = element->isPointerType() ? element->getPointeeType() : vector_element(element);
  if (element->isVariablyModifiedType() && (place.object->root == nullptr || !in_row.isNull()))
    refuse("the extents of '" + place.path + "' cannot be found");
  if (in_row.isNull()) {
    binding.array = shape_array(place.path, element, ir::Storage::Program);
    binding.array->bounded = holder == Holder::Vector;
  } else {
    binding.array = shape_rows(binding, element);
  }
  holders_[binding.array] = place;
  stretch_.arrays.push_back(binding);
  return binding.array;
}

// The extent is fixed when the array's declaration is reached, so only `sizeof` is sure to know it.
ir::Expr Lowering::variable_extent(const std::string& array, unsigned depth) {
  std::string row = array;
  for (unsigned d = 0; d < depth; ++d)
    row += "[0]";
  return passed_number(array + "_extent" + std::to_string(depth),
                       "(long long)(sizeof(" + row + "[0]) ? sizeof(" + row + ") / sizeof(" + row + "[0]) : 0)");
}

// A `long long` that the user's file computes for the call.
ir::Expr Lowering::passed_number(const std::string& name, const std::string& expression) {
  const ir::Var var = ir::make_var(name, ir::Type::I64);
  stretch_.arguments.push_back({name, expression, Passing::Number, var->type});
  stretch_.scalars.push_back({var, {stretch_.arguments.size() - 1}, name});
  return ir::cast(ir::Type::Index, var);
}

ir::ArrayBinding* Lowering::binding_of(const ir::Array& array) {
  const auto found = llvm::find_if(stretch_.arrays, [&](const ir::ArrayBinding& b) { return b.array == array; });
  return found != stretch_.arrays.end() ? &*found : nullptr;
}

// Passing a variable by value keeps it in a register in the original loops. A template's instantiations share one
// call, so there everything goes by address.
void Lowering::choose_passing() {
  const ir::ArraySet swapped = ir::effects_of(stretch_.body).swapped;
  for (const ir::Array& array : swapped)
    if (pinned_.contains(array) || binding_of(array)->row_size || array->ragged)
      refuse("'" + array->name + "' is swapped, and what it points to has members or rows of its own");
  for (const auto& [var, place] : roots_) {
    if (var == nullptr || around_.function.isTemplateInstantiation() || !around_.usage.is_plain(var, statements_))
      continue;
    const QualType type = var->getType();
    const std::size_t position = place.object->source->argument;
    ir::Argument& argument = stretch_.arguments[position];
    if (const ir::Array& home = slot_at(place).home; type->isPointerType() && !(home && swapped.contains(home))) {
      argument.passing = Passing::Pointer;
    } else if (type->isRealType() && !type->isEnumeralType()) {
      argument.passing = Passing::Copy;
      argument.type = type_of(type);
    } else if (llvm::cast<clang::VarDecl>(var)->getStorageClass() == clang::SC_Register) {
      refuse("the register variable '" + argument.name + "' has no address", "remove 'register'");
    } else {
      continue;
    }
    const auto skip_address = [&](ir::Source& source) {
      if (source.argument == position)
        source.offsets.erase(source.offsets.begin());
    };
    for (ir::ScalarBinding& scalar : stretch_.scalars)
      skip_address(scalar.source);
    for (ir::ArrayBinding& array : stretch_.arrays)
      skip_address(array.source);
  }
}

} // namespace weft::frontend
