// Arrays whose rows lie apart: tables of pointers or vectors, and such members of an array's elements.
#include "frontend/lowering.h"

namespace weft::frontend {

using Holder = ir::ArrayBinding::Holder;

namespace {

clang::QualType element_of_row(clang::QualType row) {
  return row->isPointerType() ? row->getPointeeType() : vector_element(row);
}

} // namespace

// `row` is a pointer or a vector.
ir::Array Lowering::shape_rows(ir::ArrayBinding& binding, QualType row) {
  const QualType element = element_of_row(row);
  if (element->isArrayType() || !element_of_row(element).isNull())
    refuse("'" + binding.spelling + "' has more than one level of row pointers", "store it in one block");
  const ir::Array rows = shape_array(binding.spelling, element, ir::Storage::Rows);
  rows->extents = {ir::make_var(binding.spelling + "_columns", ir::Type::Index)};
  binding.row_stride = size_of(row);
  binding.row_ends = !row->isPointerType();
  return rows;
}

// What one member of all the elements of an array points to.
ir::Array Lowering::member_rows(const Place& member, QualType type) {
  const ir::Array& table = member.array;
  if (table->storage != ir::Storage::Program || table->dimensions() != 1 || table->record_size == 0 ||
      member.field_subscript || element_of_row(type).isNull())
    refuse("pointers and vectors this deep inside an array are not translated",
           "keep the data in one array for each member");
  ir::Array& rows = member_rows_[{table->id, member.offset}];
  if (rows)
    return rows;
  ir::ArrayBinding binding = *binding_of(table);
  binding.spelling += "[]." + member.path;
  binding.array = rows = shape_rows(binding, type);
  binding.row_stride = table->record_size;
  binding.row_offset = member.offset;
  binding.in_records = rows->ragged = true;
  stretch_.arrays.push_back(binding);
  pinned_.insert(table);
  return rows;
}

// A vector's size is the distance between its first two pointers, which kernels read like any other numbers.
ir::Expr Lowering::row_size(const Place& vector, const ir::Array& rows) {
  Place pointers = vector;
  pointers.origin = nullptr;
  if (vector.array == rows) {
    if (vector.subscripts[0]->op == ir::Op::Constant && binding_of(rows)->holder == Holder::Vector)
      return common_row_size(rows); // `a[0].size()` speaks for a rectangle.
    ir::Array& table = row_tables_[rows];
    if (!table) {
      const ir::ArrayBinding& of_rows = *binding_of(rows);
      table = ir::make_array(rows->name + "_rows", ir::Storage::Program, ir::Type::U8);
      table->record_size = of_rows.row_stride;
      table->bounded = of_rows.holder == Holder::Vector || of_rows.bytes;
      stretch_.arrays.push_back({table, of_rows.source, of_rows.holder, of_rows.spelling, of_rows.bytes});
    }
    pointers.array = table;
    rows->ragged = true;
  }
  const ir::Expr begin = scalar_at(pointers.member(0, "begin"), ast_.LongLongTy),
                 end = scalar_at(pointers.member(sizeof(void*), "end"), ast_.LongLongTy);
  return ir::cast(ir::Type::Index, end - begin) / ir::integer(rows->element_size());
}

// The guard checks that all rows are as long as the first.
ir::Expr Lowering::common_row_size(const ir::Array& rows) {
  ir::ArrayBinding& binding = *binding_of(rows);
  if (binding.holder != Holder::Vector)
    refuse("'at' is called on a row of '" + rows->name + "'", "use a subscript");
  if (!binding.row_size)
    binding.row_size = ir::make_var(rows->name + "_row_size", ir::Type::Index);
  return binding.row_size;
}

// Where the rows must be alike anyway, their common size makes the loops over them affine.
void Lowering::settle_row_sizes() {
  for (const auto& [rows, table] : row_tables_) {
    const ir::Var common = binding_of(rows)->row_size;
    if (!common)
      continue;
    rows->ragged = false;
    ir::rewrite(stretch_.body, [&, table = table, of_bytes = rows->element_size() == 1](const ir::Expr& node) {
      const ir::Expr& bytes = node->op == ir::Op::Div && !of_bytes ? node[0] : node;
      const bool is_size = (of_bytes || node->op == ir::Op::Div) && bytes->op == ir::Op::Cast &&
                           bytes[0]->op == ir::Op::Sub && bytes[0][0]->array == table;
      return is_size ? common : node;
    });
  }
}

} // namespace weft::frontend
