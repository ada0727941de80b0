// The builder for C++17, with operators. Header only.
//
// Errors stay sticky, as in C: only Builder's constructor and build() throw. Any op of builder.h
// that has no wrapper here is one call away: `x.apply(hlorun_op_softmax, -1)` passes the builder,
// `x` and the rest, and `b(hlorun_op_iota, HLORUN_I32, Shape{4}, 0)` the builder and the rest.
// Shapes and vectors of ops become the C lists.
#ifndef HLORUN_BUILDER_HPP
#define HLORUN_BUILDER_HPP

#include <cmath>

#include "hlorun/builder.h"
#include "hlorun/hlorun.hpp"

namespace hlorun {

class Op;

namespace detail {

template <typename T>
constexpr bool is_number = std::is_arithmetic_v<T>;

// Holds the C form of a vector of ops for the length of a call.
struct OpList {
  std::vector<hlorun_op> items;
  operator hlorun_ops() const noexcept { return {items.size(), items.data()}; }
};

template <typename T>
const T &to_c(const T &value) {
  return value;
}
inline hlorun_ints to_c(const Shape &list) { return {list.size(), list.data()}; }
inline hlorun_op to_c(const Op &op);
inline OpList to_c(const std::vector<Op> &ops);

inline bool is_signed(hlorun_dtype t) {
  return (t >= HLORUN_I8 && t <= HLORUN_I64) || t == HLORUN_I2 || t == HLORUN_I4;
}

// 0 unless it is an integer type, or bool.
inline int integer_bits(hlorun_dtype t) {
  if (t == HLORUN_BOOL) return 1;
  if (t == HLORUN_I2 || t == HLORUN_U2) return 2;
  if (t == HLORUN_I4 || t == HLORUN_U4) return 4;
  return t >= HLORUN_I8 && t <= HLORUN_U64 ? 8 * static_cast<int>(hlorun_dtype_size(t)) : 0;
}

// Floating types round, and so hold any number.
inline bool holds(hlorun_dtype t, long double value) {
  if (integer_bits(t) == 0) return true;
  long double limit = std::ldexp(1.0L, integer_bits(t) - is_signed(t));
  return value == std::trunc(value) && value >= (is_signed(t) ? -limit : 0) && value < limit;
}

// Arithmetic or logical, as the type is signed or not.
inline hlorun_op shift_right(hlorun_builder *b, hlorun_op x, hlorun_op y) {
  return is_signed(hlorun_op_dtype(b, x)) ? hlorun_op_shift_right_arithmetic(b, x, y)
                                          : hlorun_op_shift_right_logical(b, x, y);
}

}  // namespace detail

// A value, which is valid for as long as its builder is. The default is "none".
class Op {
 public:
  Op() = default;
  Op(hlorun_builder *builder, hlorun_op op) noexcept : builder_(builder), op_(op) {}

  hlorun_builder *builder() const noexcept { return builder_; }
  hlorun_op get() const noexcept { return op_; }

  hlorun_dtype dtype() const noexcept { return hlorun_op_dtype(builder_, op_); }
  int rank() const noexcept { return hlorun_op_rank(builder_, op_); }
  int64_t size(int64_t axis) const noexcept { return hlorun_op_size(builder_, op_, axis); }
  Shape shape() const {
    const hlorun_tensor_info *info = hlorun_op_info(builder_, op_);
    return info ? Shape(info->dims, info->dims + info->rank) : Shape();
  }

  // The op is made in the innermost builder of its operands.
  template <typename F, typename... Args>
  Op apply(F function, const Args &...args) const {
    hlorun_builder *b = builder_;
    (move_inwards(b, args), ...);
    return {b, function(b, op_, detail::to_c(args)...)};
  }

  // A member of a tuple.
  Op operator[](size_t index) const { return apply(hlorun_op_get_tuple_element, index); }

  // A scalar of this op's element type.
  template <typename T>
  Op scalar(T value) const {
    // An unsigned number passes through int64_t unharmed only on its way to another integer.
    if (std::is_integral_v<T> && (std::is_signed_v<T> || detail::integer_bits(dtype()) > 0))
      return {builder_, hlorun_op_scalar_int(builder_, dtype(), static_cast<int64_t>(value))};
    return {builder_, hlorun_op_scalar(builder_, dtype(), static_cast<double>(value))};
  }

  Op convert(hlorun_dtype to) const { return apply(hlorun_op_convert, to); }
  Op reshape(const Shape &dims) const { return apply(hlorun_op_reshape, dims); }
  Op transpose(const Shape &permutation) const { return apply(hlorun_op_transpose, permutation); }
  Op sum(const Shape &axes, bool keep_dims = false) const {
    return apply(hlorun_op_reduce_sum, axes, keep_dims);
  }
  Op mean(const Shape &axes, bool keep_dims = false) const {
    return apply(hlorun_op_reduce_mean, axes, keep_dims);
  }
  Op max(const Shape &axes, bool keep_dims = false) const {
    return apply(hlorun_op_reduce_max, axes, keep_dims);
  }
  Op min(const Shape &axes, bool keep_dims = false) const {
    return apply(hlorun_op_reduce_min, axes, keep_dims);
  }

 private:
  template <typename T>
  static void move_inwards(hlorun_builder *&, const T &) {}
  static void move_inwards(hlorun_builder *&b, const Op &op) {
    b = hlorun_builder_innermost(b, op.op_);
  }
  static void move_inwards(hlorun_builder *&b, const std::vector<Op> &ops) {
    for (const Op &op : ops) move_inwards(b, op);
  }

  hlorun_builder *builder_ = nullptr;
  hlorun_op op_{};
};

inline hlorun_op detail::to_c(const Op &op) { return op.get(); }

inline detail::OpList detail::to_c(const std::vector<Op> &ops) {
  OpList list;
  for (const Op &op : ops) list.items.push_back(op.get());
  return list;
}

namespace detail {

// A number that the op's type does not hold becomes an f64, which the operator then refuses.
template <typename T>
Op beside(const Op &x, T value) {
  if (holds(x.dtype(), static_cast<long double>(value))) return x.scalar(value);
  return {x.builder(), hlorun_op_scalar(x.builder(), HLORUN_F64, static_cast<double>(value))};
}

}  // namespace detail

inline Op operator-(const Op &x) { return x.apply(hlorun_op_negate); }
inline Op operator~(const Op &x) { return x.apply(hlorun_op_not); }
inline Op operator!(const Op &x) { return x.apply(hlorun_op_compare, x.scalar(0), HLORUN_EQ); }

// Each takes two ops, or an op and a number, which gets the op's element type. It is an error if
// that is an integer type which does not hold the number.
#define HLORUN_OPERATOR(symbol, ...)                                                   \
  inline Op operator symbol(const Op &x, const Op &y) { return x.apply(__VA_ARGS__); } \
  template <typename T, typename = std::enable_if_t<detail::is_number<T>>>             \
  Op operator symbol(const Op &x, T y) {                                               \
    return x symbol detail::beside(x, y);                                              \
  }                                                                                    \
  template <typename T, typename = std::enable_if_t<detail::is_number<T>>>             \
  Op operator symbol(T x, const Op &y) {                                               \
    return detail::beside(y, x) symbol y;                                              \
  }
#define HLORUN_ASSIGNING_OPERATOR(symbol, ...) \
  HLORUN_OPERATOR(symbol, __VA_ARGS__)         \
  template <typename T>                        \
  Op &operator symbol##=(Op &x, const T &y) {  \
    return x = x symbol y;                     \
  }

// clang-format off
HLORUN_ASSIGNING_OPERATOR(+, hlorun_op_add, y)
HLORUN_ASSIGNING_OPERATOR(-, hlorun_op_subtract, y)
HLORUN_ASSIGNING_OPERATOR(*, hlorun_op_multiply, y)
HLORUN_ASSIGNING_OPERATOR(/, hlorun_op_divide, y)
HLORUN_ASSIGNING_OPERATOR(%, hlorun_op_remainder, y)
HLORUN_ASSIGNING_OPERATOR(&, hlorun_op_and, y)
HLORUN_ASSIGNING_OPERATOR(|, hlorun_op_or, y)
HLORUN_ASSIGNING_OPERATOR(^, hlorun_op_xor, y)
HLORUN_ASSIGNING_OPERATOR(<<, hlorun_op_shift_left, y)
HLORUN_ASSIGNING_OPERATOR(>>, detail::shift_right, y)
HLORUN_OPERATOR(==, hlorun_op_compare, y, HLORUN_EQ)
HLORUN_OPERATOR(!=, hlorun_op_compare, y, HLORUN_NE)
HLORUN_OPERATOR(<, hlorun_op_compare, y, HLORUN_LT)
HLORUN_OPERATOR(<=, hlorun_op_compare, y, HLORUN_LE)
HLORUN_OPERATOR(>, hlorun_op_compare, y, HLORUN_GT)
HLORUN_OPERATOR(>=, hlorun_op_compare, y, HLORUN_GE)
// clang-format on
#undef HLORUN_ASSIGNING_OPERATOR
#undef HLORUN_OPERATOR

inline Op matmul(const Op &x, const Op &y) { return x.apply(hlorun_op_matmul, y); }
inline Op maximum(const Op &x, const Op &y) { return x.apply(hlorun_op_maximum, y); }
inline Op minimum(const Op &x, const Op &y) { return x.apply(hlorun_op_minimum, y); }
inline Op select(const Op &predicate, const Op &on_true, const Op &on_false) {
  return predicate.apply(hlorun_op_select, on_true, on_false);
}
inline Op abs(const Op &x) { return x.apply(hlorun_op_abs); }
inline Op exp(const Op &x) { return x.apply(hlorun_op_exponential); }
inline Op log(const Op &x) { return x.apply(hlorun_op_log); }
inline Op sqrt(const Op &x) { return x.apply(hlorun_op_sqrt); }
inline Op tanh(const Op &x) { return x.apply(hlorun_op_tanh); }

// What builders and sub-builders share. It owns nothing.
class Scope {
 public:
  explicit Scope(hlorun_builder *builder) noexcept : builder_(builder) {}
  hlorun_builder *get() const noexcept { return builder_; }

  template <typename F, typename... Args>
  Op operator()(F function, const Args &...args) const {
    return {builder_, function(builder_, detail::to_c(args)...)};
  }

  // Parameters are in the order in which they are made.
  Op parameter(const char *name, hlorun_dtype dtype, const Shape &dims = {}) {
    return (*this)(hlorun_op_parameter, parameter_count_++, name, dtype, dims);
  }
  Op parameter_like(const char *name, const Op &model) {
    return (*this)(hlorun_op_parameter_like, parameter_count_++, name, model);
  }

  template <typename T>
  Op scalar(T value) const {
    return (*this)(hlorun_op_constant, dtype_of<T>(), Shape(), &value);
  }
  template <typename T>
  Op constant(const Shape &dims, const std::vector<T> &elements) const {
    return (*this)(hlorun_op_vector, dtype_of<T>(), elements.size(), elements.data()).reshape(dims);
  }
  Op tuple(const std::vector<Op> &members) const { return (*this)(hlorun_op_tuple, members); }

  // `define` takes a Scope &, and returns the computation's result.
  template <typename F>
  hlorun_computation computation(const char *name, F define) const {
    Scope inner(hlorun_builder_sub(builder_, name));
    return hlorun_builder_finish(inner.get(), Op(define(inner)).get());
  }

 private:
  hlorun_builder *builder_;
  size_t parameter_count_ = 0;
};

class Builder : public Scope {
 public:
  explicit Builder(const Client &client, const char *name = nullptr)
      : Scope(detail::make<hlorun_builder *>(hlorun_builder_create, client.get(), name)),
        owner_(get()) {}

  // Throws the first error.
  Program build(const Op &root) const {
    return Program(detail::make<hlorun_program *>(hlorun_builder_build, get(), root.get()));
  }

 private:
  detail::Handle<hlorun_builder, hlorun_builder_free> owner_;
};

}  // namespace hlorun

#endif
