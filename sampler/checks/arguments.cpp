#include "sampler/checks/arguments.hpp"

#include <algorithm>
#include <array>
#include <charconv>
#include <initializer_list>
#include <vector>

namespace laggard::checks::inline LAGGARD_FLAVOUR {
namespace {

struct Parameter {
  std::string type;
  std::string_view name;
};

Parameter parse_parameter(std::string_view text) {
  const bool is_array = text.ends_with(']');
  text = text.substr(0, text.find('['));
  const std::size_t name_start = text.find_last_of(" *") + 1;
  Parameter parameter{std::string(text.substr(0, name_start)), text.substr(name_start)};
  std::erase(parameter.type, ' ');
  if (parameter.type.starts_with("const")) {
    parameter.type.erase(0, std::string_view("const").size());
  }
  parameter.type += is_array ? "*" : "";
  return parameter;
}

std::vector<Parameter> parameters_of(const Call& call) {
  std::vector<Parameter> parameters;
  std::string_view rest = call.parameters;
  while (parameters.size() < call.arguments.size() && !rest.empty()) {
    const std::size_t end = std::min(rest.find(','), rest.size());
    parameters.push_back(parse_parameter(rest.substr(0, end)));
    rest.remove_prefix(std::min(end + 1, rest.size()));
  }
  return parameters;
}

struct Constant {
  std::uint64_t word;
  const char* name;
};

#define CONSTANT(name) (Constant{to_word(name), #name})

std::string name_or_number(std::uint64_t word, std::initializer_list<Constant> constants,
                           bool is_address) {
  const auto* constant = std::ranges::find(constants, word, &Constant::word);
  if (constant != constants.end()) {
    return constant->name;
  }
  if (!is_address) {
    return std::to_string(static_cast<std::int64_t>(word));
  }
  // A handle that is a negative int was widened with its sign.
  word = static_cast<std::int64_t>(word) < 0 ? word & 0xffffffffU : word;
  std::array<char, 16> digits{};
  return "0x" +
         std::string(digits.data(), std::to_chars(digits.begin(), digits.end(), word, 16).ptr);
}

std::string describe_value(const Parameter& parameter, std::uint64_t word) {
  if (parameter.type == "MPI_Comm") {
    return name_or_number(
        word, {CONSTANT(MPI_COMM_WORLD), CONSTANT(MPI_COMM_SELF), CONSTANT(MPI_COMM_NULL)}, true);
  }
  if (parameter.type == "MPI_Datatype") {
    return name_or_number(
        word,
        {CONSTANT(MPI_DATATYPE_NULL), CONSTANT(MPI_BYTE), CONSTANT(MPI_CHAR), CONSTANT(MPI_INT),
         CONSTANT(MPI_UNSIGNED), CONSTANT(MPI_LONG), CONSTANT(MPI_FLOAT), CONSTANT(MPI_DOUBLE),
         CONSTANT(MPI_INTEGER), CONSTANT(MPI_REAL), CONSTANT(MPI_DOUBLE_PRECISION)},
        true);
  }
  if (parameter.type == "MPI_Op") {
    return name_or_number(word,
                          {CONSTANT(MPI_OP_NULL), CONSTANT(MPI_SUM), CONSTANT(MPI_MAX),
                           CONSTANT(MPI_MIN), CONSTANT(MPI_REPLACE)},
                          true);
  }
  if (parameter.name == "source" || parameter.name == "dest") {
    return name_or_number(word, {CONSTANT(MPI_PROC_NULL), CONSTANT(MPI_ANY_SOURCE)}, false);
  }
  if (parameter.type == "MPI_Status*") {
    return name_or_number(word, {CONSTANT(MPI_STATUS_IGNORE), Constant{0, "NULL"}}, true);
  }
  if (parameter.type.ends_with('*')) {
    return name_or_number(word, {Constant{0, "NULL"}, CONSTANT(MPI_IN_PLACE)}, true);
  }
  const bool is_number = parameter.type == "int" || parameter.type == "MPI_Count" ||
                         parameter.type == "MPI_Aint" || parameter.type == "MPI_Offset";
  return name_or_number(word, {}, !is_number);
}

}  // namespace

std::optional<std::size_t> last_of_type(const Call& call, std::string_view type) {
  const std::vector<Parameter> parameters = parameters_of(call);
  for (std::size_t index = parameters.size(); index-- > 0;) {
    if (parameters[index].type == type) {
      return index;
    }
  }
  return std::nullopt;
}

std::optional<std::size_t> index_of_name(const Call& call, std::string_view name) {
  const std::vector<Parameter> parameters = parameters_of(call);
  const auto found = std::ranges::find(parameters, name, &Parameter::name);
  return found == parameters.end() ? std::nullopt
                                   : std::optional<std::size_t>(found - parameters.begin());
}

std::string_view plain_name(const Call& call) {
  std::string_view name = call.name;
  name.remove_suffix(name.ends_with("_c") ? 2 : 0);
  return name;
}

std::string describe_arguments(const Call& call) {
  std::string text;
  for (std::size_t index = 0; const Parameter& parameter : parameters_of(call)) {
    text += index == 0 ? "" : ", ";
    text += parameter.name;
    text += '=' + describe_value(parameter, call.arguments[index++]);
  }
  return text;
}

}  // namespace laggard::checks::inline LAGGARD_FLAVOUR
