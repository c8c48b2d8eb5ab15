#include <arrow/c/abi.h>

#include <set>

#include "hedgerow/data/block_cache.h"
#include "hedgerow/data/checkpoint.h"
#include "hedgerow/data/dataset.h"
#include "hedgerow/formula/resolve.h"
#include "hedgerow/io/arrow/sources.h"
#include "hedgerow/io/memory_source.h"
#include "hedgerow/io/write.h"
#include "python/arrays.h"
#include "python/bindings.h"
#include "python/call.h"

namespace hedgerow::python {
namespace {

constexpr const char* stream_capsule = "arrow_array_stream";

using Texts = std::vector<std::string>;
using Indices = nb::ndarray<const int64_t, nb::ndim<1>, nb::c_contig>;

ArrowArrayStream* stream_in(const nb::capsule& capsule) {
  auto* stream =
      static_cast<ArrowArrayStream*>(PyCapsule_GetPointer(capsule.ptr(), stream_capsule));
  if (stream == nullptr) throw nb::python_error();
  return stream;
}

Dataset drain_arrow(const nb::capsule& capsule, int64_t threads, const std::string& memory) {
  return Call(false).run([&, stream = stream_in(capsule)](const Observer& observer) {
    Context context(threads, observer, memory);
    return Dataset(drain_stream(stream, context));
  });
}

// The label's column, and the columns or groups that the features and offsets are computed from.
std::pair<std::string, Texts> formula_columns(const Dataset& data, const std::string& formula,
                                              const Texts& reserved) {
  const Source& source = data.source();
  Terms terms = resolve(parse_formula(formula), source, reserved);
  terms.terms.push_back(terms.offsets);
  std::set<std::string> used;
  for (const Term& term : terms.terms) {
    for (const Factor& factor : term) used.insert(factor.column);
  }
  for (const ColumnGroup& group : source.groups()) {
    size_t members = 0;
    for (const std::string& name : group.columns.of(source.names())) members += used.erase(name);
    if (members > 0) used.insert(group.name);
  }
  return {terms.label ? terms.label->column : "", {used.begin(), used.end()}};
}

nb::capsule to_arrow(const Dataset& data) {
  const ArrowArrayStream stream = run_job(0, [&](Context& context) {
    ArrowArrayStream result{};
    export_stream(data.source(), context, &result);
    return result;
  });
  return {new ArrowArrayStream(stream), stream_capsule, [](void* memory) noexcept {
            const std::unique_ptr<ArrowArrayStream> owned(static_cast<ArrowArrayStream*>(memory));
            if (owned->release != nullptr) owned->release(owned.get());
          }};
}

nb::tuple to_csr(const Dataset& data) {
  SparseRows all = run_job(0, [&](Context& context) {
    SparseRows rows;
    data.source().scan_sparse(context, [&](const SparseRows& part) { rows.append(part); });
    return rows;
  });
  return nb::make_tuple(to_numpy(std::move(all.values)), to_numpy(std::move(all.indices)),
                        to_numpy(std::move(all.starts)));
}

void write_data(const Dataset& data, const nb::bytes& location, int64_t threads) {
  run_job(threads, [&, text = string_of(location)](Context& context) {
    write(data.source(), text, context);
  });
}

}  // namespace

void bind_data(nb::module_& module) {
  nb::class_<Dataset>(module, "Dataset")
      .def_prop_ro("names", [](const Dataset& data) { return data.source().all_names(); })
      .def("count_rows",
           [](const Dataset& data) {
             return run_job(0, [&](Context& context) { return data.count_rows(context); });
           })
      .def("write", write_data)
      .def("to_arrow", to_arrow)
      .def("with_column", &Dataset::with_column)
      .def_prop_ro("width", [](const Dataset& data) { return data.source().width(); })
      .def_prop_ro("partitions", [](const Dataset& data) { return data.lineage().partitions; })
      .def_prop_ro("nonzeros", count_nonzeros)
      .def("explain", [](const Dataset& data) { return data.lineage().explain(); })
      .def("select", [](const Dataset& data, const Texts& columns) { return data.select(columns); })
      .def("filter",
           [](const Dataset& data, const Texts& conditions) { return data.filter(conditions); })
      .def("union", &Dataset::unite)
      .def("split", &Dataset::split)
      .def("repartition", &Dataset::repartition)
      .def("coalesce", &Dataset::coalesce)
      .def("partition", &Dataset::partition)
      .def("to_csr", to_csr)
      .def("checkpoint", [](const Dataset& data, const std::string& level, int64_t threads) {
        return run_job(threads, [&](Context& context) { return checkpoint(data, level, context); });
      });

  module.attr("most_columns") = most_columns;
  module.def("set_checkpoint_memory",
             [](const std::string& size) { set_checkpoint_memory(parse_memory(size)); });
  module.def("from_vast_csr", [](uint64_t width, const Indices& starts, const Indices& indices,
                                 const InputArray& values) {
    return Dataset(vast_source({{starts.data(), starts.data() + starts.size()},
                                {indices.data(), indices.data() + indices.size()},
                                values_of<double>(columns_of(values)[0])},
                               width));
  });

  module.def("read", [](const Listing& files, const Keywords& options) {
    return run_job(0, [&](Context& context) {
      return read(files, parse_keywords<ReadOptions>(options), context);
    });
  });
  module.def("from_arrow",
             [](const nb::capsule& capsule) { return Dataset(import_stream(stream_in(capsule))); });
  module.def("drain_arrow", drain_arrow);
  module.def("formula_columns", formula_columns);
  module.def("preferred_partitions", preferred_partitions);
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
