// As much of ONNX's wire format as the exporter needs.
#pragma once

#include <cstdint>
#include <map>
#include <string>
#include <type_traits>
#include <variant>
#include <vector>

namespace hedgerow::exchange {

enum class OnnxType : uint8_t { uint8 = 2, int64 = 7, string = 8, float64 = 11 };

// Of one dimension.
struct OnnxTensor {
  template <class T>
  explicit OnnxTensor(const std::vector<T>& values)
      : type(std::is_same_v<T, double>    ? OnnxType::float64
             : std::is_same_v<T, int64_t> ? OnnxType::int64
                                          : OnnxType::uint8),
        size(values.size()),
        bytes(reinterpret_cast<const char*>(values.data()), values.size() * sizeof(T)) {}

  OnnxType type;
  size_t size;
  std::string bytes;
};

using OnnxAttribute =
    std::variant<int64_t, std::vector<int64_t>, std::vector<std::string>, OnnxTensor>;
using OnnxAttributes = std::map<std::string, OnnxAttribute>;

class OnnxGraph {
 public:
  using Value = std::string;  // its name

  // A vector with an item for each row. Add all the inputs first.
  void add_input(const std::string& name, OnnxType type);

  Value apply(const std::string& operation, const std::vector<Value>& inputs,
              const OnnxAttributes& attributes = {});

  Value constant(const OnnxTensor& tensor);
  Value integer(int64_t value) { return constant(OnnxTensor(std::vector{value})); }
  Value real(double value) { return constant(OnnxTensor(std::vector{value})); }

  // The model whose output is `result`: doubles, in a vector or, given `columns`, a matrix.
  std::string finish(const Value& result, std::string name, size_t columns,
                     const std::map<std::string, std::string>& metadata);

 private:
  Value new_value() { return prefix_ + std::to_string(values_++); }
  void add_node(const std::string& operation, const std::vector<Value>& inputs, const Value& output,
                const OnnxAttributes& attributes);

  std::string graph_;
  std::vector<std::string> inputs_;
  std::string prefix_ = "_";  // with which no input starts
  size_t values_ = 0;
};

}  // namespace hedgerow::exchange
