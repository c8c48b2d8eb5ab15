#include "hedgerow/formula/terms.h"

namespace hedgerow {

std::string Factor::name() const {
  if (function == Function::none) return column;
  return (function == Function::log ? "log(" : "factor(") + column + ")";
}

std::string term_name(const Term& term) {
  std::string name;
  for (const Factor& factor : term) name += (&factor == term.data() ? "" : ":") + factor.name();
  return name;
}

}  // namespace hedgerow
