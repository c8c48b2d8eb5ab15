#include "hedgerow/data/dataset.h"
#include "hedgerow/formula/resolve.h"
#include "target.h"

void fuzz(std::string_view bytes) {
  using namespace hedgerow;
  static const Dataset data =
      from_columns(std::vector(4, Column::missing(0)), {"y", "a", "b", "c d"});
  resolve(parse_formula(bytes), data.source());
}
