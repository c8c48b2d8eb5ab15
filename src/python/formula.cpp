#include "hedgerow/formula/encoder_file.h"
#include "hedgerow/formula/transform.h"
#include "python/arrays.h"
#include "python/bindings.h"
#include "python/call.h"

namespace hedgerow::python {
namespace {

nb::tuple as_tuple(EncodedMatrix matrix) {
  const bool sparse = !matrix.row_starts.empty();
  const auto array = [](auto& buffer) { return nb::cast(to_numpy(std::move(buffer))); };
  return nb::make_tuple(nb::make_tuple(matrix.rows, matrix.width), array(matrix.values),
                        sparse ? array(matrix.columns) : nb::none(),
                        sparse ? array(matrix.row_starts) : nb::none(),
                        matrix.labels ? array(*matrix.labels) : nb::none());
}

}  // namespace

void bind_formula(nb::module_& module) {
  nb::class_<Encoder>(module, "Encoder")
      .def("feature_names", &Encoder::feature_names)
      .def("label_levels",
           [](const Encoder& encoder) {
             auto levels = encoder.label ? encoder.label->levels : std::nullopt;
             if (levels && encoder.invalid == "keep") levels->emplace_back(unknown_level);
             return levels;
           })
      .def("transform",
           [](const Encoder& encoder, const Dataset& data, int64_t threads) {
             return as_tuple(run_job(
                 threads, [&](Context& context) { return transform(encoder, data, context); }));
           })
      .def("encode",
           [](const Encoder& encoder, const Dataset& data) { return encoded(encoder, data); })
      .def("save", [](const Encoder& encoder,
                      const nb::bytes& path) { save_encoder(encoder, string_of(path)); })
      .def("to_bytes", [](const Encoder& encoder) { return bytes_of(encoder_to_bytes(encoder)); });

  module.def("check_formula", [](const std::string& formula, const Keywords& options) {
    parse_formula(formula);
    parse_keywords<EncoderOptions>(options);
  });
  module.def("fit_encoder", [](const Dataset& data, const std::string& formula,
                               const Keywords& options, int64_t threads) {
    return run_job(threads, [&](Context& context) {
      return fit_encoder(data, formula, parse_keywords<EncoderOptions>(options), context);
    });
  });
  module.def("fit_transform", [](const Dataset& data, const std::string& formula,
                                 const Keywords& options, int64_t threads) {
    auto [encoder, matrix] = run_job(threads, [&](Context& context) {
      return fit_transform(data, formula, parse_keywords<EncoderOptions>(options), context);
    });
    return nb::make_tuple(std::move(encoder), as_tuple(std::move(matrix)));
  });
  module.def("load_encoder", [](const nb::bytes& path) { return load_encoder(string_of(path)); });
  module.def("encoder_from_bytes",
             [](const nb::bytes& bytes) { return encoder_from_bytes(string_of(bytes)); });
  module.def("backticked", [](const std::string& name) { return backticked(name); });
}

}  // namespace hedgerow::python
