// Identifiers for generated code: the user's own wherever they are free, and never one that a target reserves.
#pragma once

#include "ir/expr.h"

#include <map>

namespace weft::emit {

class Names {
public:
  std::string claim(std::string_view wanted);
  // For names at file scope, which `claim` keeps clear of.
  std::string claim_own(const std::string& wanted);
  const std::string& declare(const ir::Named& thing) { return names_[thing.id] = claim(thing.name); }
  void alias(const ir::Named& thing, std::string text) { names_[thing.id] = std::move(text); }
  // Declares it if it is new.
  const std::string& of(const ir::Named& thing);

  // The names claimed while one of these lives are free again afterwards.
  class Scope {
  public:
    explicit Scope(Names& names) : names_(names), size_(names.claimed_.size()) {}
    Scope(const Scope&) = delete;
    Scope& operator=(const Scope&) = delete;
    ~Scope();

  private:
    Names& names_;
    std::size_t size_;
  };

private:
  std::vector<std::string> claimed_;
  std::set<std::string> taken_;
  std::map<unsigned, std::string> names_;
};

} // namespace weft::emit
