// The C++ interface. examples/train.cpp shows it in use.
#pragma once

#include "hedgerow/boost/train.h"
#include "hedgerow/core/error.h"
#include "hedgerow/data/checkpoint.h"
#include "hedgerow/data/dataset.h"
#include "hedgerow/formula/encoder_file.h"
#include "hedgerow/formula/network_inputs.h"
#include "hedgerow/formula/transform.h"
#include "hedgerow/io/hdf5/matrix.h"
#include "hedgerow/io/location.h"
#include "hedgerow/io/write.h"
#include "hedgerow/loader/batch_stream.h"
#include "hedgerow/model/model_file.h"
#include "hedgerow/model/predictor.h"
#include "hedgerow/store/store.h"
