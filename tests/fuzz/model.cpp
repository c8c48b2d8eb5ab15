// The checksum is put right first, or almost no input would get past it.
#include <cstring>

#include "hedgerow/core/hash.h"
#include "hedgerow/hedgerow.h"
#include "target.h"

void fuzz(std::string_view bytes) {
  using namespace hedgerow;
  std::string sealed(bytes.substr(0, bytes.size() - std::min<size_t>(8, bytes.size())));
  const uint64_t checksum = hash_bytes(sealed);
  sealed.append(reinterpret_cast<const char*>(&checksum), sizeof(checksum));

  static const Dataset data =
      from_columns(std::vector(3, Column::from_reals(std::vector<double>{-1, 0.5, NAN, 1e300})),
                   {"x", "n", "s"});
  Context context(1);
  if (sealed.starts_with("HEDGEENC")) {
    transform(encoder_from_bytes(sealed), data, context);
    return;
  }
  const Model model = model_from_bytes(sealed);
  Predictor(model).predict(data, context);
}
