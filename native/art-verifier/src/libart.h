#pragma once

#include <cstdint>
#include <memory>
#include <string>

#include "rust/cxx.h"

namespace dexhone {

// The functions of Android 11's libart that check a dex file.
class LibArt {
 public:
  // Throws if a library or a function is missing.
  explicit LibArt(const std::string& folder);

  // Throws with ART's message if ART refuses the file.
  void verify(rust::Slice<const uint8_t> dex) const;

 private:
  // Debian ships no headers for libart, so ART's types are opaque here, and no layout is assumed.
  struct DexFile;
  struct DexFileContainer {};
  struct Keep {
    void operator()(DexFile*) const {}
  };

  std::unique_ptr<DexFile, Keep> (*open_)(const uint8_t* base, size_t size, const uint8_t* data_base,
                                          size_t data_size, const std::string& location,
                                          uint32_t location_checksum, const void* oat_dex_file, bool verify,
                                          bool verify_checksum, std::string* error,
                                          std::unique_ptr<DexFileContainer> container, void* verify_result);
  bool (*verify_)(const DexFile* file, const uint8_t* base, size_t size, const char* location,
                  bool verify_checksum, std::string* error);
  void (*delete_)(DexFile* file);
};

std::unique_ptr<LibArt> load(const std::string& folder);

}  // namespace dexhone
