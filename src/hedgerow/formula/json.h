// How the parts of a formula are written in stored files. For source files only.
#pragma once

#include <nlohmann/json.hpp>

#include <map>
#include <stdexcept>

#include "hedgerow/core/container.h"
#include "hedgerow/core/error.h"
#include "hedgerow/formula/inputs.h"

namespace hedgerow {

using Json = nlohmann::json;

// A stored file whose checksum holds may still not be one that hedgerow wrote.
inline void require_stored(bool condition, const char* problem) {
  if (!condition) throw std::domain_error(problem);
}

// Runs `read`, and reports any such fault as an error that names `source`.
template <class Read>
auto read_stored(const Container& container, std::string_view source, Read read) {
  try {
    return read();
  } catch (const Json::exception& error) {
    fail(ErrorKind::data, "the {} {} is not valid: its header is malformed (code {})",
         container.noun, source, error.id);
  } catch (const std::domain_error& error) {
    fail(ErrorKind::data, "the {} {} is not valid: {}", container.noun, source, error.what());
  }
}

// The enumerator, up to `last`, that `name_of` gives the stored name.
template <class Enum, class Namer>
Enum stored_enum(const Json& name, Enum last, Namer name_of) {
  for (int value = 0; value <= static_cast<int>(last); ++value) {
    if (name_of(static_cast<Enum>(value)) == name.get<std::string>())
      return static_cast<Enum>(value);
  }
  throw std::domain_error("a name is unknown");
}

class StoredInputs {
 public:
  explicit StoredInputs(std::span<const Input> inputs) {
    for (const Input& input : inputs)
      require_stored(kinds_.emplace(input.name, input.kind).second, "an input is repeated");
  }

  void check(const Factor& factor, bool categorical) const {
    const auto found = kinds_.find(factor.column);
    require_stored(found != kinds_.end(), "a term has no input");
    require_stored((kind_of(factor, found->second) == Kind::text) == categorical,
                   "a term is of the wrong kind");
  }

 private:
  std::map<std::string_view, Kind> kinds_;
};

inline std::string_view function_name(Factor::Function function) {
  constexpr std::string_view names[] = {"none", "factor", "log"};
  return names[static_cast<size_t>(function)];
}

inline void to_json(Json& json, const Factor& factor) {
  json = {{"column", factor.column}, {"function", function_name(factor.function)}};
}

inline void from_json(const Json& json, Factor& factor) {
  factor = {json.at("column"),
            stored_enum(json.at("function"), Factor::Function::log, function_name)};
}

inline void to_json(Json& json, const Input& input) {
  json = {{"name", input.name}, {"kind", kind_name(input.kind)}};
}

inline void from_json(const Json& json, Input& input) {
  input = {json.at("name"), stored_enum(json.at("kind"), Kind::text, kind_name)};
}

}  // namespace hedgerow
