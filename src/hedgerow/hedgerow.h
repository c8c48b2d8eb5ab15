// The C++ interface. examples/train.cpp shows it in use.
#pragma once

#include "hedgerow/boost/train.h"
#include "hedgerow/core/error.h"
#include "hedgerow/data/dataset.h"
#include "hedgerow/model/model_file.h"
#include "hedgerow/model/predictor.h"
