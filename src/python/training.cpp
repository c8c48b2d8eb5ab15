#include <nanobind/ndarray.h>

#include "hedgerow/boost/cross_validation.h"
#include "python/arrays.h"
#include "python/bindings.h"
#include "python/scorer.h"

namespace hedgerow::python {
namespace {

// What Python passes besides the parameters: TrainingSetup, with functions in place of callbacks.
struct Setup {
  std::optional<Dataset> valid;
  bool verbose = false;
  Collective* collective = nullptr;
  const Scorer* start_from = nullptr;
  nb::object objective;
  nb::object after_round;

  // It borrows the functions, and so can be copied without the interpreter lock.
  TrainingSetup with(const Observer& observer) const {
    TrainingSetup setup{valid, observer, collective != nullptr ? collective : &solo(),
                        start_from != nullptr ? &start_from->model() : nullptr};
    if (!objective.is_none()) setup.objective = std::bind_front(&Setup::derive, this);
    if (!after_round.is_none()) setup.after_round = std::bind_front(&Setup::should_stop, this);
    setup.announce = [this](std::string_view choice) {
      const nb::gil_scoped_acquire lock;
      if (verbose) nb::module_::import_("hedgerow._console").attr("say")(std::string(choice));
    };
    return setup;
  }

  void derive(std::span<const double> labels, std::span<const double> scores,
              std::span<double> gradients, std::span<double> hessians) const {
    const nb::gil_scoped_acquire lock;
    const auto copy_of = [](std::span<const double> values) {
      return to_numpy(std::vector(values.begin(), values.end()));
    };
    const auto both = nb::cast<nb::ndarray<const double, nb::shape<2, -1>, nb::c_contig>>(
        objective(copy_of(labels), copy_of(scores)));
    if (both.shape(1) != labels.size())
      fail(ErrorKind::usage, "the objective gave {} gradients for {} rows", both.shape(1),
           labels.size());
    std::copy_n(both.data(), labels.size(), gradients.data());
    std::copy_n(both.data() + labels.size(), labels.size(), hessians.data());
  }

  bool should_stop(const Model& model) const {
    std::map<std::string, double> metrics;
    for (const auto& [name, values] : model.history) metrics[name] = values.back();
    const nb::gil_scoped_acquire lock;
    return nb::cast<bool>(after_round(model.rounds(), metrics));
  }
};

Scorer* train_model(const Dataset& data, const std::string& formula, const Keywords& keywords,
                    const Setup& setup) {
  const auto parameters = parse_keywords<Parameters>(keywords);
  return new Scorer(Call(setup.verbose).run([&](const Observer& observer) {
    return train(data, formula, parameters, setup.with(observer));
  }));
}

nb::list validate_folds(const Dataset& data, const std::string& formula, const Keywords& keywords,
                        const Setup& setup, int64_t folds) {
  const auto parameters = parse_keywords<Parameters>(keywords);
  nb::list results;
  for (const Fold& fold : Call(setup.verbose).run([&](const Observer& observer) {
         return cross_validate(data, formula, folds, parameters, setup.with(observer));
       })) {
    nb::object result = nb::cast(fold.metrics);
    result["rows"] = fold.rows;
    result["trees"] = fold.rounds;
    results.append(result);
  }
  return results;
}

}  // namespace

void bind_training(nb::module_& module) {
  nb::class_<Setup>(module, "Setup")
      .def(nb::init<std::optional<Dataset>, bool, Collective*, const Scorer*, nb::object,
                    nb::object>(),
           nb::arg().none(), nb::arg(), nb::arg().none(), nb::arg().none(), nb::arg().none(),
           nb::arg().none(), nb::keep_alive<1, 4>(), nb::keep_alive<1, 5>());
  module.def("train", train_model);
  module.def("cross_validate", validate_folds);
}

}  // namespace hedgerow::python
