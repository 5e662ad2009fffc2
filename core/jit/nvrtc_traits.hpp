// The few standard names that kernels use, for NVRTC, which has no standard library. <cuda/std/...>
// has them too, but adds two seconds to every kernel.
#pragma once

#ifdef __CUDACC_RTC__
namespace rhodes::detail::stl {

using uint8_t = unsigned char;
using uint32_t = unsigned;
using int64_t = long;
using uint64_t = unsigned long;

template <bool Value>
struct bool_constant {
  static constexpr bool value = Value;
  constexpr operator bool() const { return Value; }
};
using true_type = bool_constant<true>;
using false_type = bool_constant<false>;

template <class X>
struct type_identity {
  using type = X;
};
template <class X>
using type_identity_t = typename type_identity<X>::type;

template <class A, class B>
inline constexpr bool is_same_v = false;
template <class X>
inline constexpr bool is_same_v<X, X> = true;

template <class X>
inline constexpr bool is_pointer_v = false;
template <class X>
inline constexpr bool is_pointer_v<X*> = true;

template <class X>
inline constexpr bool is_final_v = __is_final(X);

template <class X>
inline constexpr bool is_member_function_pointer_v = false;
template <class X, class Class>
inline constexpr bool is_member_function_pointer_v<X Class::*> = is_same_v<X, const X>;

template <bool Holds, class A, class B>
struct conditional : type_identity<A> {};
template <class A, class B>
struct conditional<false, A, B> : type_identity<B> {};
template <bool Holds, class A, class B>
using conditional_t = typename conditional<Holds, A, B>::type;

template <class X>
struct bare : type_identity<X> {};
template <class X>
struct bare<const X> : type_identity<X> {};
template <class X>
using remove_cv_t = typename bare<X>::type;

template <class X>
struct referent : bare<X> {};
template <class X>
struct referent<X&> : bare<X> {};
template <class X>
struct referent<X&&> : bare<X> {};
template <class X>
using remove_cvref_t = typename referent<X>::type;

template <class X>
X&& declval();

template <class X, X... Values>
struct integer_sequence {};
template <class X, X Left, X... Values>
struct counting : counting<X, Left - 1, Left - 1, Values...> {};
template <int... Values>
struct counting<int, 0, Values...> : type_identity<integer_sequence<int, Values...>> {};
template <class X, X Count>
using make_integer_sequence = typename counting<X, Count>::type;

}  // namespace rhodes::detail::stl
#endif
