// Errors, types and buffers in C++. Include hlorun/hlorun.hpp.
#ifndef HLORUN_CPP_BUFFER_HPP
#define HLORUN_CPP_BUFFER_HPP

#include <complex>
#include <cstdint>
#include <memory>
#include <stdexcept>
#include <string>
#include <type_traits>
#include <vector>

#include "hlorun/hlorun.h"

namespace hlorun {

class Error : public std::runtime_error {
 public:
  explicit Error(const hlorun_error &err)
      : std::runtime_error(err.message),
        status_(err.status),
        line_(err.line),
        column_(err.column) {}
  Error(hlorun_status status, const std::string &message)
      : std::runtime_error(message), status_(status) {}

  hlorun_status status() const noexcept { return status_; }
  uint32_t line() const noexcept { return line_; }
  uint32_t column() const noexcept { return column_; }

 private:
  hlorun_status status_;
  uint32_t line_ = 0, column_ = 0;
};

using Shape = std::vector<int64_t>;

// The element type that a C++ type stands for.
template <typename T>
constexpr hlorun_dtype dtype_of() {
  if constexpr (std::is_same_v<T, bool>) {
    return HLORUN_BOOL;
  } else if constexpr (std::is_integral_v<T>) {
    constexpr int steps = (sizeof(T) > 1) + (sizeof(T) > 2) + (sizeof(T) > 4);
    return static_cast<hlorun_dtype>((std::is_signed_v<T> ? HLORUN_I8 : HLORUN_U8) + steps);
  } else if constexpr (std::is_same_v<T, float> || std::is_same_v<T, double>) {
    return sizeof(T) == 4 ? HLORUN_F32 : HLORUN_F64;
  } else {
    static_assert(std::is_same_v<T, std::complex<float>> || std::is_same_v<T, std::complex<double>>,
                  "this is no element type of hlorun");
    return sizeof(T) == 8 ? HLORUN_C64 : HLORUN_C128;
  }
}

namespace detail {

// Calls a C function, with a place for the error after `args`.
template <typename F, typename... Args>
void check(F function, Args... args) {
  hlorun_error err;
  if (function(args..., &err) != HLORUN_OK) throw Error(err);
}

// Likewise, for one that stores its result before that.
template <typename T, typename F, typename... Args>
T make(F function, Args... args) {
  T out{};
  check(function, args..., &out);
  return out;
}

template <typename T, void (*Free)(T *)>
class Handle {
 public:
  Handle() = default;
  explicit Handle(T *owned) noexcept : handle_(owned) {}

  T *get() const noexcept { return handle_.get(); }
  T *release() noexcept { return handle_.release(); }
  explicit operator bool() const noexcept { return handle_ != nullptr; }

 protected:
  // For the C functions that give no status, and so cannot refuse NULL.
  T *live() const {
    if (!handle_) throw Error(HLORUN_INVALID_ARGUMENT, "the handle is empty, or was moved from");
    return get();
  }

 private:
  struct Deleter {
    void operator()(T *handle) const noexcept { Free(handle); }
  };
  std::unique_ptr<T, Deleter> handle_;
};

inline int rank_of(const Shape &shape) { return static_cast<int>(shape.size()); }

}  // namespace detail

// A copy of an hlorun_tensor_info.
struct TensorType {
  explicit TensorType(const hlorun_tensor_info &info)
      : name(info.name),
        dtype(info.dtype),
        is_ranked(info.rank != HLORUN_DYNAMIC),
        shape(info.dims, info.dims + (is_ranked ? info.rank : 0)),
        byte_size(info.byte_size) {
    if (info.bounds) bounds.assign(info.bounds, info.bounds + shape.size());
  }

  std::string name;
  hlorun_dtype dtype;
  bool is_ranked;
  Shape shape;
  size_t byte_size;
  Shape bounds;  // empty if there are none
};

// A copy of an hlorun_signature.
struct Signature {
  explicit Signature(const hlorun_signature *signature) : name(hlorun_signature_name(signature)) {
    for (size_t i = 0; i < hlorun_signature_argument_count(signature); i++)
      arguments.emplace_back(*hlorun_signature_argument(signature, i));
    for (size_t i = 0; i < hlorun_signature_result_count(signature); i++)
      results.emplace_back(*hlorun_signature_result(signature, i));
  }

  std::string name;
  std::vector<TensorType> arguments, results;
};

class Buffer : public detail::Handle<hlorun_buffer, hlorun_buffer_free> {
 public:
  using Handle::Handle;

  TensorType type() const { return TensorType(*hlorun_buffer_info(live())); }
  Shape shape() const { return type().shape; }

  // In place; null where hlorun_buffer_data is.
  template <typename T>
  T *data() const {
    expect<T>();
    return static_cast<T *>(hlorun_buffer_data(live()));
  }

  template <typename T>
  std::vector<T> to_vector() const {
    std::vector<std::conditional_t<std::is_same_v<T, bool>, uint8_t, T>> elements(expect<T>());
    detail::check(hlorun_buffer_read, get(), elements.data(), elements.size() * sizeof(T));
    if constexpr (std::is_same_v<T, bool>) {
      return {elements.begin(), elements.end()};
    } else {
      return elements;
    }
  }

  template <typename T>
  void write(const std::vector<T> &elements) {
    expect<T>();
    detail::check(hlorun_buffer_write, get(), elements.data(), elements.size() * sizeof(T));
  }

  // The caller owns the tensor, and calls its deleter.
  DLManagedTensorVersioned *to_dlpack() const {
    return detail::make<DLManagedTensorVersioned *>(hlorun_buffer_to_dlpack, get());
  }
  DLManagedTensor *to_dlpack_legacy() const {
    return detail::make<DLManagedTensor *>(hlorun_buffer_to_dlpack_legacy, get());
  }

 private:
  // Gives the number of elements.
  template <typename T>
  size_t expect() const {
    const hlorun_tensor_info *info = hlorun_buffer_info(live());
    if (info->dtype == dtype_of<std::remove_const_t<T>>()) return info->byte_size / sizeof(T);
    char name[160];
    throw Error(HLORUN_INVALID_ARGUMENT, std::string("the buffer is a ") +
                                             hlorun_type_name(info, name, sizeof name) +
                                             ": use it with that element type");
  }
};

}  // namespace hlorun

#endif
