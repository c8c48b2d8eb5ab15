#include "hedgerow/io/libsvm/parser.h"
#include "target.h"

void fuzz(std::string_view bytes) {
  using namespace hedgerow;
  libsvm::resembles(bytes);
  const libsvm::Block block = libsvm::parse(bytes);
  const std::vector<size_t> wanted = {0, 1, 7};
  for (const Column& column : block.features.columns({0, block.labels.size()}, wanted, "the input"))
    values_of<double>(column);
}
