#pragma once

#include <memory>
#include <string>

#include "hedgerow/io/file.h"

namespace hedgerow {

// `input` converted from `encoding` to UTF-8, by iconv. Errors name `source`.
std::unique_ptr<ByteStream> transcode(std::unique_ptr<ByteStream> input,
                                      const std::string& encoding, std::string source);

}  // namespace hedgerow
