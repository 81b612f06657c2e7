#include "ir/c_text.h"

#include <algorithm>

#include <cctype>

namespace weft::ir {

std::string c_type(Type type) {
  constexpr const char* names[] = {
      "bool",      "signed char",        "unsigned char", "short", "unsigned short", "int",        "unsigned",
      "long long", "unsigned long long", "Index",         "float", "double",         "long double"};
  return names[static_cast<int>(type)];
}

std::string parameter_type(const Argument& argument) {
  if (argument.passing == Argument::Passing::Number)
    return c_type(argument.type == Type::Bool ? Type::U8 : argument.type);
  return "const void*";
}

std::string c_string_literal(std::string_view text) {
  std::string literal = "\"";
  for (const unsigned char c : text) {
    if (c < ' ' || c == 127)
      literal +=
          {'\\', static_cast<char>('0' + c / 64), static_cast<char>('0' + c / 8 % 8), static_cast<char>('0' + c % 8)};
    else if (c == '"' || c == '\\' || (c == '?' && literal.back() == '?'))
      literal += {'\\', static_cast<char>(c)};
    else
      literal += static_cast<char>(c);
  }
  return literal + '"';
}

bool has_vector_version(const Node& call) {
  constexpr std::string_view names[] = {"exp",   "exp2",  "expm1", "log",  "log2",  "log10", "log1p", "sin",  "cos",
                                        "tan",   "asin",  "acos",  "atan", "cbrt",  "sinh",  "cosh",  "tanh", "asinh",
                                        "acosh", "atanh", "erf",   "erfc", "atan2", "hypot", "pow"};
  return (call.type == Type::F32 || call.type == Type::F64) && std::ranges::count(names, call.name) > 0;
}

std::string comment_text(std::string_view text) {
  std::string comment;
  for (const unsigned char c : text)
    if (const bool blank = c <= ' ' || c == '\\'; !blank || (!comment.empty() && comment.back() != ' '))
      comment += blank ? ' ' : static_cast<char>(c);
  return comment;
}

std::string identifier_from(std::string_view text) {
  std::string name;
  for (const unsigned char c : text)
    if (c < 128 && std::isalnum(c) != 0)
      name += static_cast<char>(c);
    else if (!name.empty() && name.back() != '_')
      name += '_';
  if (name.ends_with('_'))
    name.pop_back();
  return name.empty() || name.starts_with("weft_") || std::isdigit(name[0]) != 0 ? "v" + name : name;
}

} // namespace weft::ir
