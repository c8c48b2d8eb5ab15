#include <arrow/c/abi.h>

#include "hedgerow/data/dataset.h"
#include "hedgerow/io/arrow_export.h"
#include "hedgerow/io/arrow_source.h"
#include "hedgerow/io/memory_source.h"
#include "python/arrays.h"
#include "python/bindings.h"
#include "python/call.h"

namespace hedgerow::python {
namespace {

constexpr const char* stream_capsule = "arrow_array_stream";

using Indices = nb::ndarray<const int64_t, nb::ndim<1>, nb::c_contig>;

Dataset from_arrow(const nb::capsule& capsule) {
  auto* stream =
      static_cast<ArrowArrayStream*>(PyCapsule_GetPointer(capsule.ptr(), stream_capsule));
  if (stream == nullptr) throw nb::python_error();
  return Dataset(arrow_source(stream));
}

nb::capsule to_arrow(const Dataset& data, int64_t threads) {
  const ArrowArrayStream stream = Call(false).run([&](const Observer& observer) {
    Context context(threads, observer);
    ArrowArrayStream result{};
    export_stream(data.source(), data.all_columns(), context, &result);
    return result;
  });
  return {new ArrowArrayStream(stream), stream_capsule, [](void* memory) noexcept {
            const std::unique_ptr<ArrowArrayStream> owned(static_cast<ArrowArrayStream*>(memory));
            if (owned->release != nullptr) owned->release(owned.get());
          }};
}

uint64_t count_rows(const Dataset& data) {
  return Call(false).run([&](const Observer& observer) {
    Context context(0, observer);
    return data.count_rows(context);
  });
}

}  // namespace

void bind_data(nb::module_& module) {
  nb::class_<Dataset>(module, "Dataset")
      .def_prop_ro("names", &Dataset::names)
      .def("count_rows", count_rows)
      .def("to_arrow", to_arrow)
      .def("with_column", &Dataset::with_column);

  module.def("read", [](const nb::bytes& path, const Keywords& options) {
    return Call(false).run([location = path_of(path), &options](const Observer& /*observer*/) {
      return read(location, parse_keywords<ReadOptions>(options));
    });
  });
  module.def("from_arrow", from_arrow);
  module.def("from_array", [](const InputArray& array) { return from_columns(columns_of(array)); });
  module.def("from_csc", [](uint64_t rows, const Indices& starts, const Indices& indices,
                            const InputArray& values) {
    return Dataset(sparse_source({rows,
                                  {starts.data(), starts.size()},
                                  {indices.data(), indices.size()},
                                  columns_of(values)[0]}));
  });
}

}  // namespace hedgerow::python
