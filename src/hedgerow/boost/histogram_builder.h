#pragma once

#include <mutex>
#include <vector>

#include "hedgerow/boost/histogram.h"
#include "hedgerow/boost/objective.h"
#include "hedgerow/boost/shard.h"

namespace hedgerow {

// A histogram under construction, perhaps by several threads.
struct HistogramTarget {
  Histogram histogram;
  bool shared = false;
  bool zeroed = false;
  std::mutex mutex;
};

// One thread's means of adding rows to a histogram: begin, add any ranges, finish.
class HistogramBuilder {
 public:
  HistogramBuilder(const HistogramLayout& layout, const Objective& objective);

  // `rows` is an estimate, used only to choose the faster method. `survey` may be null.
  void begin(HistogramTarget& target, const Precision& precision, size_t rows, Survey* survey);
  void add(const Shard& shard, Range range);  // its memory must last until `finish`
  void finish();

  static constexpr size_t chunk_rows = 2048;

 private:
  enum class Method : uint8_t { direct, packed_scratch, wide_scratch };

  void add_chunk();
  void make_pairs();
  void flush();
  void zero_target();

  template <class Bin>
  void count_chunk(const HistogramLayout::Counters& counters, Bin* bins);
  template <class Bin>
  void flush(Bin* scratch);

  const HistogramLayout& layout_;
  const Objective& objective_;
  HistogramTarget* target_ = nullptr;
  Precision precision_;
  Survey* survey_ = nullptr;
  Method method_ = Method::direct;

  struct Stretch {
    PackedView bins;
    const std::byte* states;
    const float* weights;
    size_t rows;
  };
  std::vector<Stretch> chunk_;
  size_t chunk_size_ = 0;
  Buffer<float> gradients_{chunk_rows};
  Buffer<float> hessians_{chunk_rows};
  Buffer<Pair> pairs_{chunk_rows};

  // All zero between uses.
  std::vector<kernels::PackedSum> packed_scratch_;
  std::vector<Sum> wide_scratch_;
  size_t unflushed_ = 0;
};

}  // namespace hedgerow
