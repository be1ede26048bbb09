// Structs that list their own fields. A field is declared once, and the results file, its schema, the Python
// dataclasses and the worker's messages all follow from that.
//
//   struct Link {
//     FAIRSPEED_RECORD(Link);
//     FAIRSPEED_FIELD(int, width, kRequired) = 0;
//   };
#pragma once

#include <map>
#include <string>
#include <string_view>
#include <type_traits>

namespace fairspeed {

/// What a file's reader asks of a field.
enum FieldRule : unsigned {
  kOptional = 0,  ///< It may be missing. So must every new field be, or older files would not open.
  kRequired = 1,
  kPositive = 2,  ///< It, or each of its elements, is above 0.
  kNotNegative = 4,
  kTimed = 8,  ///< It is null or empty in a row that has no time.
};

template <class T>
using ByName = std::map<std::string, T>;

template <int>
struct FieldPlace {};

template <class T>
concept Record = requires { std::remove_cvref_t<T>::kRecordName; };

/// Calls `visit(name, member, rules)` for each field, in order.
template <int kPlace = 0, Record R, class Visitor>
void for_each_field(R& record, const Visitor& visit) {
  if constexpr (requires { R::visit_field(FieldPlace<kPlace>(), record, visit); }) {
    R::visit_field(FieldPlace<kPlace>(), record, visit);
    for_each_field<kPlace + 1>(record, visit);
  }
}

}  // namespace fairspeed

#define FAIRSPEED_RECORD(Name)                           \
  static constexpr std::string_view kRecordName = #Name; \
  static constexpr int kFirstPlace = __COUNTER__ + 1

/// A type with a comma in it needs an alias.
#define FAIRSPEED_FIELD(Type, name, ...)                                                  \
  static void visit_field(::fairspeed::FieldPlace<__COUNTER__ - kFirstPlace>, auto& self, \
                          const auto& visit) {                                            \
    visit(#name, self.name, __VA_ARGS__);                                                 \
  }                                                                                       \
  Type name
