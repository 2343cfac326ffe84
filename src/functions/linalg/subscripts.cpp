// Parses the subscripts of `einsum`, such as "ij,jk->ik", and checks them against the operands.
#include "functions/linalg/subscripts.hpp"

#include <algorithm>
#include <ranges>

#include "core/layout.hpp"
#include "core/text.hpp"
#include "ndfuse/error.hpp"

namespace ndfuse::linalg {
namespace {

constexpr std::size_t most_operands = 64;

bool is_letter(char c) { return (c >= 'a' && c <= 'z') || (c >= 'A' && c <= 'Z'); }

/// One operand's subscripts, or the result's.
struct Term {
  explicit Term(std::string_view given) : letters(given), ellipsis_at(given.find("...")) {
    if (has_ellipsis()) letters.erase(ellipsis_at, 3);
    if (std::ranges::all_of(letters, is_letter)) return;
    fail<ArgumentError>("einsum: ", quote(given), " is not letters with at most one '...'");
  }

  bool has_ellipsis() const noexcept { return ellipsis_at != std::string::npos; }

  Dims labels(std::int64_t ellipsis_rank) const {
    Dims all;
    for (std::size_t i = 0; i <= letters.size(); ++i) {
      for (std::int64_t axis = ellipsis_rank; i == ellipsis_at && axis-- > 0;) all.push_back(axis);
      if (i < letters.size()) all.push_back(letters[i]);
    }
    return all;
  }

  std::string letters;
  std::size_t ellipsis_at;
};

std::string name_of(std::int64_t label) {
  return label < max_rank ? "an axis of '...'" : text('\'', static_cast<char>(label), '\'');
}

/// The result's subscripts if there is no "->": the ellipsis, and then the letters that are used
/// only once, in ASCII order.
std::string implied_output(std::string_view inputs) {
  std::string output = "...";
  for (char c = 'A'; c <= 'z'; ++c) {
    if (is_letter(c) && std::ranges::count(inputs, c) == 1) output += c;
  }
  return output;
}

}  // namespace

LabelSet set_of(const Dims& labels) {
  LabelSet set;
  for (const std::int64_t label : labels) set.set(label);
  return set;
}

Subscripts::Subscripts(std::string_view given, const std::vector<Array>& operands) {
  std::string bare(given);
  std::erase(bare, ' ');
  const std::size_t arrow = bare.find("->");
  const std::string listed = bare.substr(0, arrow);
  if (const std::size_t terms = std::ranges::count(listed, ',') + 1; terms != operands.size())
    fail<ArgumentError>("einsum: ", quote(given), " has ", terms, " operands, not ",
                        operands.size());
  if (operands.size() > most_operands)
    fail<ArgumentError>("einsum: ", operands.size(), " operands are over ", most_operands);

  lengths.fill(1);
  std::int64_t ellipsis_rank = 0;
  LabelSet used;
  std::size_t start = 0;
  for (const Array& x : operands) {
    const std::string spelt = listed.substr(start, listed.find(',', start) - start);
    start += spelt.size() + 1;
    const Term term(spelt);
    const std::int64_t spare = x.ndim() - std::ssize(term.letters);
    if (spare < 0 || (spare > 0 && !term.has_ellipsis()))
      fail<ShapeError>("einsum: ", quote(spelt), " does not fit shape ", x.shape());
    ellipsis_rank = std::max(ellipsis_rank, spare);
    const Dims& labels = inputs.emplace_back(term.labels(spare));
    used |= set_of(labels);
    for (std::size_t axis = 0; axis < labels.size(); ++axis) {
      const std::int64_t own = x.shape()[axis];
      // A length of 1 broadcasts only between operands. Within one, a repeated label has one
      // length.
      const std::int64_t first =
          x.shape()[std::ranges::find(labels, labels[axis]) - labels.begin()];
      std::int64_t& length = lengths[labels[axis]];
      if (own != first || (own != 1 && length != 1 && own != length)) {
        fail<ShapeError>("einsum: ", name_of(labels[axis]), " has lengths ",
                         own != first ? first : length, " and ", own);
      }
      if (own != 1) length = own;
    }
  }

  const Term result(arrow == std::string::npos ? implied_output(listed) : bare.substr(arrow + 2));
  if (ellipsis_rank > 0 && !result.has_ellipsis())
    fail<ArgumentError>("einsum: the result of ", quote(given), " needs a '...'");
  output = result.labels(ellipsis_rank);
  for (const std::int64_t label : output) {
    if (!used[label])
      fail<ArgumentError>("einsum: the result's ", name_of(label),
                          " is repeated, or in no operand");
    used.reset(label);
  }
}

}  // namespace ndfuse::linalg
