#include "hedgerow/boost/train.h"
#include "python/bindings.h"
#include "python/scorer.h"

namespace hedgerow::python {
namespace {

Scorer* train_model(const Dataset& data, const std::string& formula,
                    const std::optional<Dataset>& valid, const Keywords& keywords, bool verbose,
                    Collective* collective) {
  const auto parameters = parse_keywords<Parameters>(keywords);
  return new Scorer(Call(verbose).run([&](const Observer& observer) {
    return train(data, formula, parameters,
                 {valid, observer, collective != nullptr ? collective : &solo()});
  }));
}

}  // namespace

void bind_training(nb::module_& module) {
  module.def("train", train_model, nb::arg(), nb::arg(), nb::arg().none(), nb::arg(), nb::arg(),
             nb::arg().none());
}

}  // namespace hedgerow::python
