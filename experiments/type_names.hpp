// The types of items, for sources that are compiled while the program runs.
#pragma once

#include <map>
#include <string>

namespace lockstep::experiments {

// From a name such as I8, U128 or BF16, and spelled as in a kernel's name.
inline std::string type_in_cpp(const std::string& name) {
  static const std::map<std::string, std::string> types{{"bool", "bool"},
                                                        {"I8", "signed char"},
                                                        {"U8", "unsigned char"},
                                                        {"I16", "short"},
                                                        {"U16", "unsigned short"},
                                                        {"I32", "int"},
                                                        {"U32", "unsigned int"},
                                                        {"I64", "long"},
                                                        {"U64", "unsigned long"},
                                                        {"I128", "__int128"},
                                                        {"U128", "unsigned __int128"},
                                                        {"F16", "__half"},
                                                        {"BF16", "__nv_bfloat16"},
                                                        {"F32", "float"},
                                                        {"F64", "double"}};
  return types.at(name);
}

}  // namespace lockstep::experiments
