#include "dexhone-art-verifier/src/libart.h"

#include <dlfcn.h>

#include <stdexcept>
#include <string_view>
#include <vector>

namespace dexhone {
namespace {

// A mangled name spells out the parameters, so another version of a function is not found.
constexpr char kOpenCommon[] =  // art::DexFileLoader::OpenCommon
    "_ZN3art13DexFileLoader10OpenCommonEPKhmS2_mRKNSt7__cxx1112basic_stringIcSt11char_traitsIcESaIcEEEj"
    "PKNS_10OatDexFileEbbPS8_St10unique_ptrINS_16DexFileContainerESt14default_deleteISG_EEPNS0_12VerifyResultE";
constexpr char kVerify[] =  // art::dex::Verify
    "_ZN3art3dex6VerifyEPKNS_7DexFileEPKhmPKcbPNSt7__cxx1112basic_stringIcSt11char_traitsIcESaIcEEE";
constexpr char kDelete[] = "_ZN3art15StandardDexFileD0Ev";  // delete of an art::StandardDexFile

// Libraries are never closed, since libart cannot be unloaded.
void* open_library(const std::string& path) {
  void* library = dlopen(path.c_str(), RTLD_LAZY | RTLD_GLOBAL);
  if (library == nullptr) throw std::runtime_error(dlerror());
  return library;
}

template <typename Function>
void find(void* library, const char* name, Function*& function) {
  function = reinterpret_cast<Function*>(dlsym(library, name));
  if (function == nullptr) throw std::runtime_error(dlerror());
}

}  // namespace

LibArt::LibArt(const std::string& folder) {
  // Debian's libart does not name the libraries that it needs.
  open_library("liblz4.so.1");
  for (const char* name : {"sigchain", "base", "backtrace", "ziparchive", "nativebridge", "nativeloader"}) {
    open_library(folder + "/lib" + name + ".so.0");
  }
  void* art = open_library(folder + "/libart.so.0");
  find(art, kOpenCommon, open_);
  find(art, kVerify, verify_);
  find(art, kDelete, delete_);
}

void LibArt::verify(rust::Slice<const uint8_t> dex) const {
  // With another magic, ART would make another kind of file than `delete_` is for.
  if (std::string_view(reinterpret_cast<const char*>(dex.data()), dex.size()).substr(0, 4) != "dex\n") {
    throw std::runtime_error("The file does not start as dex does");
  }

  // ART aborts on bytes that are not aligned, and those in an archive need not be.
  const std::vector<uint8_t> bytes(dex.begin(), dex.end());
  const std::string location = "dex";
  std::string error;
  auto opened = open_(bytes.data(), bytes.size(), nullptr, 0, location, 0, nullptr, /*verify=*/false,
                      /*verify_checksum=*/false, &error, nullptr, nullptr);
  const std::unique_ptr<DexFile, void (*)(DexFile*)> file(opened.release(), delete_);
  if (file == nullptr ||
      !verify_(file.get(), bytes.data(), bytes.size(), location.c_str(), /*verify_checksum=*/true, &error)) {
    throw std::runtime_error(error);
  }
}

std::unique_ptr<LibArt> load(const std::string& folder) { return std::make_unique<LibArt>(folder); }

}  // namespace dexhone
