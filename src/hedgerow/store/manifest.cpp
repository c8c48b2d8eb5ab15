#include "hedgerow/store/manifest.h"

#include "hedgerow/core/hash.h"
#include "hedgerow/formula/encoder_file.h"
#include "hedgerow/formula/json.h"

namespace hedgerow {

NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Manifest::Part, name, rows, bytes, checksum, written_at)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Manifest::Column, name, type, width, nonzeros, missing)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Manifest, build, source, formula, weight, train, valid, columns,
                                   average_row_size)

namespace {

constexpr Container container{"HEDGEMAN", "manifest", 1};

}  // namespace

uint64_t Manifest::rows_of(const std::vector<Part>& parts) {
  uint64_t rows = 0;
  for (const Part& part : parts) rows += part.rows;
  return rows;
}

std::string Manifest::to_json() const {
  Json json = *this;
  json["train_rows"] = rows_of(train);
  json["valid_rows"] = rows_of(valid);
  for (size_t c = 0; c < columns.size(); ++c) {
    const double cells =
        static_cast<double>(rows_of(train)) * static_cast<double>(columns[c].width);
    json["columns"][c]["density"] = static_cast<double>(columns[c].nonzeros) / cells;
  }
  return json.dump(-1, ' ', false, Json::error_handler_t::replace);
}

std::string Manifest::to_bytes() const {
  return container.wrap({to_json(), encoder_to_bytes(encoder)});
}

Manifest Manifest::from_bytes(std::string_view bytes, std::string_view source) {
  const Container::Contents contents = container.unwrap(bytes, source);
  return read_stored(container, source, [&] {
    Manifest manifest = Json::parse(contents.header);
    require_stored(is_hash_name(manifest.build) && !manifest.train.empty(), "it names no files");
    manifest.encoder = encoder_from_bytes(contents.body, source);
    return manifest;
  });
}

}  // namespace hedgerow
