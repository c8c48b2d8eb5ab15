#include "hedgerow/explain/sample.h"

#include <algorithm>

#include "hedgerow/core/error.h"
#include "hedgerow/core/hash.h"
#include "hedgerow/io/memory_source.h"

namespace hedgerow {

Table sample_inputs(const Model& model, const Dataset& data, size_t most, Context& context) {
  const Table all = data.source().read(request_inputs(data, model.inputs), context);
  const uint64_t rows = all.rows();
  if (rows == 0) fail(ErrorKind::data, "{} has no rows", data.source().description());

  // A fixed stride would fall in step with periodic data, such as hours of the day.
  std::vector<uint64_t> drawn(std::min<uint64_t>(rows, most));
  for (uint64_t i = 0; i < drawn.size(); ++i) {
    const Range stretch{i * rows / drawn.size(), (i + 1) * rows / drawn.size()};
    drawn[i] = stretch.begin + hash_combine(0, i) % stretch.size();
  }
  const std::vector<uint64_t> starts = all.batch_offsets();
  const Table kept = all.filter(context, [&](size_t b) {
    std::vector<uint32_t> own;
    for (auto row = std::ranges::lower_bound(drawn, starts[b]);
         row != drawn.end() && *row < starts[b + 1]; ++row)
      own.push_back(*row - starts[b]);
    return own;
  });

  Table sample{kept.fields, {{drawn.size()}}};
  for (size_t c = 0; c < model.inputs.size(); ++c) {
    sample.fields[c].name = model.inputs[c].name;  // a matrix was matched by position
    sample.batches[0].columns.push_back(kept.concatenate(c));
  }
  return sample;
}

Dataset dataset_of(Table table) { return Dataset(table_source(std::move(table), {})); }

Context silenced(Context& context) {
  const auto interrupted = [&context] {
    try {
      context.check_interrupt();
    } catch (const Error&) {
      return true;
    }
    return false;
  };
  return Context(context.threads(), {.interrupted = interrupted});
}

}  // namespace hedgerow
