// Keeps data on devices and ranks across host statements. Stretches that run one after another share a scope, and each
// host statement in it first asks for the memory that it may use. runtime/include/weft/call.h has the other half.
#pragma once

#include "frontend/sites.h"

namespace weft::frontend {

struct Scopes {
  struct Insertion {
    enum class Form : std::uint8_t {
      Scope,       // The site becomes a block that starts with the text.
      Statement,   // The same, inside any scope at that site.
      Declaration, // The text goes before the site.
      Operand,     // The text is evaluated before the site, by a comma operator.
    };
    Form form;
    Site site;
    std::string text;

    bool operator==(const Insertion&) const = default;
  };

  std::vector<Insertion> insertions;
  std::map<Site, std::string> of_stretch; // The name of its scope, if it has one.

  bool operator==(const Scopes&) const = default;
};

// `stretches` are the sites of all instantiations. Each scope's variable gets a name that starts with `name`.
Scopes plan_scopes(const MarkedRegion& region, const std::set<Site>& stretches, const clang::ASTContext& ast,
                   const Marks& marks, const std::string& name);

} // namespace weft::frontend
