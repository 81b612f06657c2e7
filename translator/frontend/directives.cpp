#include "frontend/directives.h"

#include <clang/Lex/Pragma.h>

namespace weft::frontend {
namespace {

using clang::Token;
namespace tok = clang::tok;

struct Clause {
  Token name;
  bool parenthesised = false;
  std::vector<std::vector<Token>> arguments{};
};

struct Line {
  std::vector<Clause> clauses;
  Token end;
  bool balanced = true;
};

// `lex` reads the next token, and is told whether that lies within parentheses.
Line read_line(llvm::function_ref<void(Token&, bool)> lex) {
  Line line;
  std::vector<Clause>& clauses = line.clauses;
  Token& token = line.end;
  int depth = 0;
  while (lex(token, depth > 0), !token.isOneOf(tok::eod, tok::eof)) {
    if (depth == 0 && token.is(tok::l_paren) && !clauses.empty()) {
      clauses.back().parenthesised = true;
      clauses.back().arguments.emplace_back();
      depth = 1;
    } else if (depth == 0) {
      if (token.isNot(tok::comma))
        clauses.push_back({token});
    } else if (depth == 1 && token.is(tok::comma)) {
      clauses.back().arguments.emplace_back();
    } else {
      depth += token.isOneOf(tok::l_paren, tok::l_square) - token.isOneOf(tok::r_paren, tok::r_square);
      if (depth > 0)
        clauses.back().arguments.back().push_back(token);
    }
  }
  line.balanced = depth == 0;
  return line;
}

class OwnPragma : public clang::PragmaHandler {
public:
  OwnPragma(llvm::StringRef name, clang::Preprocessor& preprocessor, std::vector<Directive>& directives)
      : PragmaHandler(name), preprocessor_(preprocessor), directives_(directives) {}

  void HandlePragma(clang::Preprocessor&, clang::PragmaIntroducer introducer, Token&) override {
    // Macros expand in arguments alone, so a user's macro named `exact` changes nothing.
    const Line line = read_line([&](Token& token, bool in_arguments) {
      in_arguments ? preprocessor_.Lex(token) : preprocessor_.LexUnexpandedToken(token);
    });
    Directive directive{.begin = introducer.Loc, .end = line.end.getLocation()};
    if (!line.balanced) {
      error(line.end, "expected ')'");
    } else if (getName() == "weft") {
      for (const Clause& clause : line.clauses)
        interpret(clause, directive);
    } else {
      directive.kind = getName() == "scop" ? Directive::Kind::Scop : Directive::Kind::EndScop;
      if (!line.clauses.empty())
        error(line.clauses[0].name, "'#pragma " + getName().str() + "' takes no clauses");
    }
    directives_.push_back(std::move(directive));
  }

private:
  [[nodiscard]] std::string spelling(const Token& token) const { return preprocessor_.getSpelling(token); }

  void error(const Token& token, const std::string& message) const {
    auto& engine = preprocessor_.getDiagnostics();
    engine.Report(token.getLocation(), engine.getCustomDiagID(clang::DiagnosticsEngine::Error, "%0")) << message;
  }

  [[nodiscard]] std::optional<Section> section_in(llvm::ArrayRef<Token> tokens) const {
    const auto is_colon = [](const Token& token) { return token.is(tok::colon); };
    if (tokens.size() < 5 || tokens[1].isNot(tok::l_square) || tokens.back().isNot(tok::r_square) ||
        llvm::count_if(tokens, is_colon) != 1 || is_colon(tokens.drop_back().back()))
      return std::nullopt;
    Section section{spelling(tokens[0]), ""};
    for (const Token& token : tokens.drop_front(2).drop_back()) {
      if (!is_colon(token))
        section.end += (section.end.empty() ? "" : " ") + spelling(token);
      else
        section.end = section.end.empty() || section.end == "0" ? "" : "(" + section.end + ") + (";
      if (token.is(tok::identifier))
        section.names.push_back(spelling(token));
    }
    if (llvm::StringRef(section.end).count('(') > llvm::StringRef(section.end).count(')'))
      section.end += ")";
    return section;
  }

  void interpret(const Clause& clause, Directive& directive) const {
    const std::string name = spelling(clause.name);
    const bool takes_arguments = name == "private" || name == "backend" || name == "tile";
    if (!takes_arguments && name != "independent" && name != "exact")
      return error(clause.name,
                   "unknown clause '" + name + "'; the clauses are independent, private, exact, backend and tile");
    if (takes_arguments != clause.parenthesised)
      return error(clause.name, "'" + name + (takes_arguments ? "' needs arguments" : "' takes no arguments"));
    directive.promises.independent |= name == "independent";
    directive.options.exact |= name == "exact";
    for (const std::vector<Token>& argument : clause.arguments) {
      const std::string first = argument.empty() ? "" : spelling(argument[0]);
      std::int64_t size = 0;
      if (name == "private") {
        if (argument.empty() || argument[0].isNot(tok::identifier))
          return error(clause.name, "'private' takes variables or array sections, such as w[0:n]");
        directive.promises.private_names.push_back(first);
        if (std::optional<Section> section = section_in(argument))
          directive.sections.push_back(std::move(*section));
      } else if (name == "tile") {
        if (argument.size() != 1 || llvm::StringRef(first).getAsInteger(0, size) || size < 1 || size > 65536)
          return error(clause.name, "'tile' takes sizes from 1 to 65536");
        directive.options.tile.push_back(size);
      } else if (argument.size() == 1 && clause.arguments.size() == 1 &&
                 llvm::is_contained({"auto", "original", "cpu", "cuda", "opencl"}, first)) {
        directive.options.backend = first == "auto" ? "automatic" : first;
      } else {
        return error(clause.name, "'backend' takes one of auto, original, cpu, cuda and opencl");
      }
    }
  }

  clang::Preprocessor& preprocessor_;
  std::vector<Directive>& directives_;
};

// Clang's parser owns the handlers of other tools' pragmas, so this reads their text on the side.
class ForeignPragmas : public clang::PPCallbacks {
public:
  ForeignPragmas(clang::Preprocessor& preprocessor, std::vector<Directive>& directives)
      : preprocessor_(preprocessor), directives_(directives) {}

  void PragmaDirective(clang::SourceLocation location, clang::PragmaIntroducerKind kind) override {
    const clang::SourceManager& sources = preprocessor_.getSourceManager();
    auto* current = static_cast<clang::Lexer*>(preprocessor_.getCurrentLexer());
    if (kind == clang::PIK___pragma || current == nullptr || sources.isInSystemHeader(location))
      return;
    const auto [file, offset] = sources.getDecomposedSpellingLoc(current->getSourceLocation());
    const llvm::StringRef text = sources.getBufferData(file);
    clang::Lexer lexer(sources.getLocForStartOfFile(file), preprocessor_.getLangOpts(), text.begin(),
                       text.begin() + offset, text.end());
    lexer.setParsingPreprocessorDirective(true);
    const Line line = read_line([&](Token& token, bool) { lexer.LexFromRawLexer(token); });
    Directive directive{.kind = Directive::Kind::Hint, .begin = location, .end = location};
    if (interpret(line.clauses, directive))
      directives_.push_back(std::move(directive));
  }

private:
  bool interpret(const std::vector<Clause>& clauses, Directive& directive) const {
    std::set<std::string> words;
    for (const Clause& clause : clauses) {
      const std::string name = preprocessor_.getSpelling(clause.name);
      words.insert(name);
      for (const std::vector<Token>& argument : clause.arguments) {
        const std::string first = argument.empty() ? "" : preprocessor_.getSpelling(argument[0]);
        if (name == "private")
          directive.promises.private_names.push_back(first);
        if (name == "collapse")
          directive.collapse = std::max(1, std::atoi(first.c_str()));
      }
    }
    const auto any_of = [&](std::initializer_list<const char*> names) {
      return llvm::any_of(names, [&](const char* name) { return words.contains(name); });
    };
    if (words.contains("acc"))
      directive.promises.independent =
          words.contains("loop") && any_of({"independent", "parallel"}) && !any_of({"seq", "auto"});
    else if (!words.contains("omp"))
      return any_of({"unroll", "nounroll", "ivdep", "novector", "vector", "loop"});
    else if (any_of({"parallel", "teams"}) && any_of({"for", "loop", "distribute"}))
      directive.promises.independent = !words.contains("ordered");
    else if (any_of({"atomic", "critical"}))
      directive.kind = Directive::Kind::Exclusive;
    else if (!words.contains("simd") || words.contains("for"))
      directive.kind = Directive::Kind::Team;
    return true;
  }

  clang::Preprocessor& preprocessor_;
  std::vector<Directive>& directives_;
};

} // namespace

void collect_directives(clang::Preprocessor& preprocessor, std::vector<Directive>& directives) {
  for (const char* name : {"weft", "scop", "endscop"})
    preprocessor.AddPragmaHandler(new OwnPragma(name, preprocessor, directives)); // The preprocessor owns it.
  preprocessor.addPPCallbacks(std::make_unique<ForeignPragmas>(preprocessor, directives));
}

} // namespace weft::frontend
