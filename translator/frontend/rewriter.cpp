#include "frontend/rewriter.h"

#include "frontend/captures.h"
#include "frontend/instances.h"
#include "ir/c_text.h"

#include <clang/Lex/Lexer.h>
#include <llvm/ADT/StringExtras.h>
#include <llvm/Support/Path.h>

namespace weft::frontend {

using clang::SourceLocation;
using Passing = ir::Argument::Passing;

std::string Rewriter::unused_name(std::string name) const {
  while (ast_.Idents.find(name) != ast_.Idents.end())
    name += "_x";
  return name;
}

void Rewriter::edit(SourceLocation location, unsigned length, int order, std::string text) {
  const auto [file, offset] = sources_.getDecomposedLoc(location);
  edits_[file].insert({offset, length, order, std::move(text)});
}

// Resumes the user's text on a new line, at its own line and column.
std::string Rewriter::line_directive(SourceLocation location) const {
  const clang::PresumedLoc place = sources_.getPresumedLoc(location);
  const char next = *sources_.getCharacterData(location);
  return "\n#line " + std::to_string(place.getLine()) + " " + ir::c_string_literal(place.getFilename()) + "\n" +
         std::string(next == '\n' || next == '\r' ? 0 : place.getColumn() - 1, ' ');
}

void Rewriter::remove_pragma(const Directive& directive) {
  if (directive.begin.isMacroID() || directive.end.isMacroID() || *sources_.getCharacterData(directive.begin) != '#')
    return;
  const unsigned length = sources_.getFileOffset(directive.end) - sources_.getFileOffset(directive.begin);
  const llvm::StringRef text(sources_.getCharacterData(directive.begin), length);
  edit(directive.begin, length, 0, "// " + ir::comment_text(text) + std::string(text.count('\n'), '\n'));
}

std::string Rewriter::declare_entry(const ir::Stretch& stretch) {
  std::vector<std::string> types;
  for (const ir::Argument& argument : stretch.arguments)
    types.push_back(ir::parameter_type(argument));
  prologue_ += "WEFT_EXTERN_C int " + stretch.entry + "(" + (types.empty() ? "void" : llvm::join(types, ", ")) + ");\n";
  return stretch.entry;
}

std::string Rewriter::pass(const ir::Argument& argument) {
  if (argument.passing == Passing::Number || argument.passing == Passing::Pointer)
    return argument.expression;
  const std::string address =
      ast_.getLangOpts().CPlusPlus ? "__builtin_addressof(" + argument.expression + ")" : "&" + argument.expression;
  if (!argument.out_of_scope)
    return address;
  std::string& accessor = accessors_[argument.expression];
  if (accessor.empty()) {
    accessor = "weft_global_" + std::to_string(accessors_.size());
    prologue_ += "static const void* " + accessor + "(void);\n";
    epilogue_ += "static const void* " + accessor + "(void) { return " + address + "; }\n";
  }
  return accessor + "()";
}

std::string Rewriter::margin_of(const Site& site) const {
  return "\n" + std::string(sources_.getSpellingColumnNumber(site.begin) - 1, ' ');
}

void Rewriter::enclose(const Site& site, int level, const std::string& opening, const std::string& closing) {
  // Outer sites open first and close last.
  constexpr int levels = 3;
  const int size =
      static_cast<int>(sources_.getFileOffset(site.end) - sources_.getFileOffset(site.begin)) * levels + level;
  edit(site.begin, 0, -size, opening + line_directive(site.begin));
  if (!closing.empty())
    edit(site.end, 0, std::numeric_limits<int>::min() + size, closing + line_directive(site.end));
}

void Rewriter::insert(const Scopes::Insertion& insertion) {
  using Form = Scopes::Insertion::Form;
  const auto& [form, site, text] = insertion;
  if (form == Form::Scope || form == Form::Statement)
    enclose(site, form == Form::Scope ? 2 : 1, "{ " + text, margin_of(site) + "}");
  else
    enclose(site, 1, text, "");
}

void Rewriter::wrap(const PlacedStretch& placed, const std::string& call, const std::string& on_done,
                    const std::string& before_comparing) {
  const std::string margin = margin_of(placed.site);
  const auto indented = [&](llvm::StringRef lines, const std::string& more) {
    std::string text;
    for (const llvm::StringRef line : llvm::split(lines, '\n'))
      text += line.empty() ? "" : margin + more + line.str();
    return text;
  };
  const ir::Stretch& stretch = placed.lowered.stretch;
  const std::string before_original =
      stretch.has_scope ? "weft_make_current(&" + stretch.arguments.back().expression + ");" : "";
  const std::string calling = indented("WEFT_BEGIN_CALL\n" + call + "WEFT_END_CALL\n", "  ");
  // Level with the original, or compilers call the indentation misleading.
  const std::string comparing = indented("if (" + outcome_ + " == WEFT_COMPARE) {", "") +
                                indented(before_comparing + "weft_compare();", "  ") + margin + "}";
  const std::string is_done = outcome_ + " == WEFT_DONE";
  const std::string unless_done = (on_done.empty() ? indented("if (" + outcome_ + " != WEFT_DONE) {", "  ")
                                                   : indented("if (" + is_done + ") {", "  ") +
                                                         indented(on_done, "    ") + indented("} else {", "  ")) +
                                  indented(before_original, "    ");
  const clang::Expr* value = placed.lowered.value;
  if (value == nullptr)
    return enclose(placed.site, 0, "{" + calling + unless_done, comparing + indented("  }\n}", ""));

  // In a template, only the original expression knows its type.
  const bool is_c = !ast_.getLangOpts().CPlusPlus;
  const std::string type = is_c ? "__typeof__(" + value->getType().getUnqualifiedType().getAsString() + ")" : "";
  const std::string opening =
      "__extension__({" +
      indented(is_c ? type + " " + result_ + " = {0};" : "weft::ValueBytes " + result_ + ";", "  ") + calling +
      unless_done;
  if (is_c)
    return enclose(placed.wrapped, 0, opening + indented(result_ + " = (", "    "),
                   ");" + comparing + indented("  }\n  " + result_ + ";\n})", ""));
  const std::string typed = unused_name("weft_value");
  enclose(placed.wrapped, 0,
          opening +
              indented("}\nauto " + typed + " = " + is_done + " ? " + result_ + " : " + result_ + ".keep((", "  "),
          "));" + comparing + indented("  " + typed + ";\n})", ""));
}

void Rewriter::call_directly(const PlacedStretch& placed) {
  const ir::Stretch& stretch = placed.lowered.stretch;
  std::string copies, on_done, before_comparing;
  std::vector<std::string> values;
  for (const ir::Argument& argument : stretch.arguments) {
    const std::string copy = unused_name("weft_copy_" + argument.name);
    values.push_back(argument.passing == Passing::Copy ? "&" + copy : pass(argument));
    if (argument.passing == Passing::Copy) {
      copies += "__typeof__(" + argument.expression + ") " + copy + " = " + argument.expression + ";\n";
      on_done += argument.expression + " = " + copy + ";\n";
      before_comparing += copy + " = " + argument.expression + ";\n";
    }
  }
  wrap(placed,
       copies + "const int " + outcome_ + " = " + declare_entry(stretch) + "(" + llvm::join(values, ", ") + ");\n",
       on_done, before_comparing);
}

// The call passes every argument that any instantiation needs to a function at the end of the file, where all the
// template's arguments have names.
void Rewriter::call_by_instance(const std::vector<const PlacedStretch*>& instances, bool number_lambdas) {
  std::vector<std::string> values, parameters;
  const auto parameter_for = [&](const std::string& value, const std::string& type) {
    const auto position = static_cast<std::size_t>(llvm::find(values, value) - values.begin());
    const std::string name = "weft_" + std::to_string(position);
    if (position == values.size()) {
      values.push_back(value);
      parameters.push_back(type + " " + name);
    }
    return name;
  };
  std::string body;
  for (const PlacedStretch* placed : instances) {
    const Identity identity = identify(*placed->function, &marks_);
    std::vector<std::string> tests, arguments;
    for (const Trait& trait : identity.traits)
      if (!trait.outside.empty() && (number_lambdas || !trait.inside.starts_with("weft::lambda_tag")))
        tests.push_back(parameter_for(trait.inside, "unsigned long") + " == " + trait.outside);
    for (const clang::CXXRecordDecl* closure :
         number_lambdas ? identity.numbered_lambdas : decltype(identity.numbered_lambdas){})
      if (const clang::LambdaExpr* lambda = marks_.lambda_of(closure)) {
        edit(sources_.getSpellingLoc(lambda->getBeginLoc()), 0, 0, "(" + numbering_call(*closure, marks_) + "(");
        edit(sources_.getSpellingLoc(lambda->getEndLoc()).getLocWithOffset(1), 0, 0, "))");
      }
    for (const ir::Argument& argument : placed->lowered.stretch.arguments)
      arguments.push_back(parameter_for(pass(argument), ir::parameter_type(argument)));
    body += (tests.empty() ? "" : "  if (" + llvm::join(tests, " && ") + ")\n  ") + "  return " +
            declare_entry(placed->lowered.stretch) + "(" + llvm::join(arguments, ", ") + ");\n";
  }
  const std::string name = instances[0]->lowered.stretch.entry + "_by_instance";
  const std::string signature = "static int " + name + "(" + llvm::join(parameters, ", ") + ")";
  prologue_ += signature + ";\n";
  epilogue_ += signature + " {\n" + body + "  return WEFT_RUN_ORIGINAL;\n}\n";
  wrap(*instances[0], "const int " + outcome_ + " = " + name + "(" + llvm::join(values, ", ") + ");\n", "", "");
}

void Rewriter::make_captures_explicit(const clang::CXXRecordDecl& closure) {
  const clang::LambdaExpr* lambda = marks_.lambda_of(&closure);
  const std::vector<std::string> captures = implicit_captures(*lambda);
  if (lambda->getBeginLoc().isMacroID()) { // The list's commas must not separate a macro's arguments.
    edit(sources_.getSpellingLoc(lambda->getBeginLoc()), 0, 0, "(");
    edit(sources_.getSpellingLoc(lambda->getEndLoc()).getLocWithOffset(1), 0, 0, ")");
  }
  // Explicit captures come first among the closure's members, so the list keeps them there.
  const bool has_explicit = lambda->explicit_capture_begin() != lambda->explicit_capture_end();
  const SourceLocation start = sources_.getSpellingLoc(lambda->getCaptureDefaultLoc());
  const SourceLocation comma =
      has_explicit ? clang::Lexer::findNextToken(start, sources_, ast_.getLangOpts())->getLocation() : start;
  edit(start, sources_.getFileOffset(comma) - sources_.getFileOffset(start) + 1, 0, "");
  edit(sources_.getSpellingLoc(lambda->getIntroducerRange().getEnd()), 0, 0,
       (has_explicit && !captures.empty() ? ", " : "") + llvm::join(captures, ", "));
}

void Rewriter::add_region(const MarkedRegion& region, std::vector<PlacedStretch>& stretches) {
  std::set<Site> sites;
  for (const PlacedStretch& placed : stretches)
    sites.insert(placed.site);
  const Scopes scopes = plan_scopes(region, sites, ast_, marks_, scope_);
  for (const Scopes::Insertion& insertion : scopes.insertions)
    insert(insertion);

  std::map<Site, std::vector<const PlacedStretch*>> by_site;
  for (PlacedStretch& placed : stretches) {
    for (ir::Argument& argument : placed.lowered.stretch.arguments)
      if (argument.expression.empty())
        argument.expression = result_;
    if (const auto scope = scopes.of_stretch.find(placed.site); scope != scopes.of_stretch.end()) {
      placed.lowered.stretch.arguments.push_back({.name = "scope", .expression = scope->second});
      placed.lowered.stretch.has_scope = true;
    }
    by_site[placed.site].push_back(&placed);
    for (const clang::CXXRecordDecl* closure : placed.lowered.closures)
      if (has_unsure_layout(*closure))
        make_captures_explicit(*closure);
  }
  for (const auto& [site, instances] : by_site) {
    if (instances[0]->function->isTemplateInstantiation())
      call_by_instance(instances, region.instances.size() > 1);
    else
      call_directly(*instances[0]);
  }
}

std::string Rewriter::edited(clang::FileID file) const {
  const llvm::StringRef text = sources_.getBufferData(file);
  const SourceLocation start = sources_.getLocForStartOfFile(file);
  std::string result = "#line 1 " + ir::c_string_literal(sources_.getPresumedLoc(start, false).getFilename()) + "\n";
  std::size_t copied = text.starts_with("\xEF\xBB\xBF") ? 3 : 0; // A byte-order mark is valid only at the very start.
  if (const auto found = edits_.find(file); found != edits_.end())
    for (const Edit& edit : found->second) {
      result += text.slice(copied, edit.offset).str() + edit.text;
      copied = edit.offset + edit.length;
    }
  return result + text.substr(copied).str() + "\n";
}

void Rewriter::write(const std::vector<Inclusion>& inclusions, Translation& translation) {
  // A header is copied if it has edits, or includes one that is copied.
  const clang::FileID main = sources_.getMainFileID();
  std::map<const clang::FileEntry*, std::pair<clang::FileID, std::string>> copies;
  const auto copy = [&](clang::FileID file) {
    const auto entry = sources_.getFileEntryRefForID(file);
    const std::string name = ir::identifier_from(stem_) + ".weft." + std::to_string(copies.size() + 1) + ".h";
    return file != main && entry && copies.try_emplace(&entry->getFileEntry(), file, name).second;
  };
  for (const auto& [file, edits] : edits_)
    copy(file);
  for (bool grew = true; grew;) {
    grew = false;
    for (const Inclusion& inclusion : inclusions)
      if (copies.contains(&inclusion.file.getFileEntry()))
        grew |= copy(sources_.getFileID(inclusion.name.getBegin()));
  }
  for (const Inclusion& inclusion : inclusions) {
    const SourceLocation begin = inclusion.name.getBegin();
    const unsigned length = sources_.getFileOffset(inclusion.name.getEnd()) - sources_.getFileOffset(begin);
    llvm::SmallString<256> path = inclusion.file.getName();
    sources_.getFileManager().makeAbsolutePath(path);
    if (const auto found = copies.find(&inclusion.file.getFileEntry()); found != copies.end())
      edit(begin, length, 0, '"' + found->second.second + '"');
    else if (*sources_.getCharacterData(begin) == '"' &&
             copies.contains(sources_.getFileEntryForID(sources_.getFileID(begin))))
      edit(begin, length, 0,
           path.str().contains('"') ? ("<" + path + ">").str()
                                    : ('"' + path.str().str() + '"')); // The copy lies elsewhere.
  }
  for (const auto& [entry, header] : copies)
    translation.rewritten_headers[header.second] = edited(header.first);

  const std::string file = ir::comment_text(llvm::sys::path::filename(sources_.getFileEntryRefForID(main)->getName()));
  translation.rewritten_source =
      "// Generated by Weft from " + file + ". Each call runs its loops in parallel, or says to run the original.\n" +
      (prologue_.empty() ? "" : "#include <weft/call.h>\n") + prologue_ + edited(main) + epilogue_;
}

} // namespace weft::frontend
