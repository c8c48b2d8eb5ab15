#pragma once

#include <optional>
#include <string>
#include <vector>

#include "hedgerow/io/folder.h"
#include "hedgerow/store/manifest.h"

namespace hedgerow {

// The files under one key of a store. An entry exists once its manifest does, which is written
// last.
class Entry {
 public:
  Entry(const Folder& store, const std::string& key) : folder_(store / "entries" / key) {}

  Folder data(const Manifest& manifest, bool valid) const {
    return folder_ / manifest.build / (valid ? "valid" : "train");
  }
  Folder derived(const Manifest& manifest) const { return folder_ / manifest.build; }

  // Nothing if there is none. Fails if it is damaged.
  std::optional<Manifest> read_manifest() const;
  void commit(const Manifest& manifest) const;

  // Fails, naming the file, unless each of a set's is as it was written; returns them. If not
  // `thorough`, it reads only those whose size or time has changed.
  std::vector<File> checked_files(const Manifest& manifest, bool valid, bool thorough,
                                  Context& context) const;

  // So that the next `prepare` builds it again.
  void invalidate() const;

  // The manifest and every build, finished or not. Returns the bytes freed.
  uint64_t remove() const;

 private:
  Folder folder_;
};

std::string part_name(size_t index);

}  // namespace hedgerow
