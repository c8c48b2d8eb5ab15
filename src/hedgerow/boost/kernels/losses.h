// Gradients and hessians. Every instruction set gives the same bits.
#pragma once

#include <cstddef>
#include <cstdint>

namespace hedgerow::kernels {

// A logistic state is a float score whose last bit is the label.
void add_logistic(float value, uint32_t* states, size_t rows);
void derive_logistic(const uint32_t* states, size_t rows, float* gradients, float* hessians);

// The gradient is the residual times `steepness`, kept from `least` to `most`.
struct Slopes {
  double steepness;
  double least;
  double most;
};

void add_to_residuals(double value, double* residuals, size_t rows);
void derive_residuals(const double* residuals, size_t rows, Slopes slopes, float* gradients,
                      float* hessians);

// `pairs` has each row's score and then its label. Poisson has the power 1, and gamma 2.
void derive_tweedie(const float* pairs, size_t rows, float power, float* gradients,
                    float* hessians);

// Each class's probability less its label. Each class is `stride` after the one before it.
void softmax_errors(const float* scores, const uint16_t* labels, size_t rows, size_t classes,
                    size_t stride, float* errors);
void derive_softmax(const float* errors, size_t rows, float curvature, float* gradients,
                    float* hessians);

}  // namespace hedgerow::kernels
