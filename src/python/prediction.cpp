#include "python/prediction.h"

#include <optional>
#include <string_view>
#include <vector>

#include "python/arrays.h"
#include "python/bindings.h"

namespace hedgerow::python {
namespace {

Scale scale_of(bool raw) { return raw ? Scale::raw : Scale::response; }

nb::object as_array(const Scorer& scorer, std::vector<double> scores) {
  return nb::cast(to_numpy(std::move(scores), scorer.model().outputs()));
}

std::optional<Value> integer_of(nb::handle object) {
  const int64_t whole = PyLong_AsLongLong(object.ptr());
  if (whole != -1 || PyErr_Occurred() == nullptr) return whole;
  PyErr_Clear();
  return std::nullopt;
}

std::optional<Value> text_of(nb::handle object) {
  Py_ssize_t size = 0;
  if (const char* text = PyUnicode_AsUTF8AndSize(object.ptr(), &size))
    return std::string_view(text, size);
  PyErr_Clear();
  return std::nullopt;
}

// Nothing for an object that only a table can convert, or say what is wrong with.
std::optional<Value> value_of(nb::handle object) {
  if (PyFloat_Check(object.ptr())) return PyFloat_AsDouble(object.ptr());
  if (PyUnicode_Check(object.ptr())) return text_of(object);
  if (PyBool_Check(object.ptr())) return object.ptr() == Py_True;
  if (PyLong_Check(object.ptr())) return integer_of(object);
  if (object.is_none()) return Value();

  const std::string_view type = Py_TYPE(object.ptr())->tp_name;
  if (type.starts_with("numpy.int") || type.starts_with("numpy.uint")) return integer_of(object);
  if (type == "numpy.float32") return PyFloat_AsDouble(object.ptr());
  if (type.starts_with("numpy.bool")) return PyObject_IsTrue(object.ptr()) == 1;
  return std::nullopt;
}

template <class Cell>
nb::object predict_row(Scorer& scorer, std::span<const Cell> row, bool raw) {
  return as_array(scorer, Call(false).run([&](const Observer& observer) {
    std::vector<double> scores(scorer.model().outputs());
    scorer.predictor().predict_row(row, scores, scale_of(raw), observer);
    return scores;
  }));
}

// The functions that try give None for data that needs a Dataset.

// object_at(i) borrows the object for input i, or is null.
template <class ObjectAt>
nb::object try_objects(Scorer& scorer, bool raw, ObjectAt object_at) {
  std::vector<Value> row(scorer.model().inputs.size());
  std::vector<nb::object> texts;  // another thread may drop them while the row is scored
  for (size_t i = 0; i < row.size(); ++i) {
    const nb::handle object = object_at(i);
    const std::optional<Value> value = object ? value_of(object) : std::nullopt;
    if (!value) return nb::none();
    row[i] = *value;
    if (std::holds_alternative<std::string_view>(*value)) texts.push_back(nb::borrow(object));
  }
  return predict_row<Value>(scorer, row, raw);
}

nb::object try_record(Scorer& scorer, const nb::dict& record, bool raw) {
  const std::span<const nb::str> names = scorer.input_names();
  return try_objects(scorer, raw,
                     [&](size_t i) { return PyDict_GetItem(record.ptr(), names[i].ptr()); });
}

nb::object try_values(Scorer& scorer, const nb::list& values, bool raw) {
  if (values.size() != scorer.model().inputs.size()) return nb::none();
  return try_objects(scorer, raw, [&](size_t i) { return PyList_GetItem(values.ptr(), i); });
}

nb::object try_reals(Scorer& scorer, const InputArray& matrix, bool raw) {
  if (matrix.shape(1) != scorer.model().inputs.size()) return nb::none();
  return predict_row<double>(scorer, values_of<double>(first_row_of(matrix)), raw);
}

nb::object try_csr(Scorer& scorer, uint64_t width, const InputArray& starts,
                   const InputArray& indices, const InputArray& values, bool raw, int64_t threads) {
  const CsrMatrix matrix{width, columns_of(starts)[0], columns_of(indices)[0],
                         columns_of(values)[0]};
  auto scores = scorer.run(threads, [&](const Predictor& predictor, Context& context) {
    return predictor.try_predict(matrix, context, scale_of(raw));
  });
  return scores ? as_array(scorer, std::move(*scores)) : nb::none();
}

nb::object predict(Scorer& scorer, const Dataset& data, bool raw, int64_t threads) {
  return as_array(scorer, scorer.run(threads, [&](const Predictor& predictor, Context& context) {
    return predictor.predict(data, context, scale_of(raw));
  }));
}

}  // namespace

void bind_prediction(nb::class_<Scorer>& model) {
  model.def("predict", predict)
      .def("try_record", try_record)
      .def("try_values", try_values)
      .def("try_reals", try_reals)
      .def("try_csr", try_csr);
}

}  // namespace hedgerow::python
