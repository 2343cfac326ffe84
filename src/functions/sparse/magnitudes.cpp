// Solves a system on the host with every sum replaced by its greatest term. Each unknown is first
// paired with an equation by the matching of greatest product, which shortest augmenting paths
// find: I. S. Duff and J. Koster, SIAM J. Matrix Anal. Appl. 22 (2001).
#include "functions/sparse/magnitudes.hpp"

#include <queue>

#include "core/interruption.hpp"

namespace ndfuse::sparse {
namespace {

template <class T>
using List = std::vector<T, Budgeted<T>>;

/// Pairs of a distance and a row, nearest first.
using Reached = std::pair<double, std::int64_t>;
using Frontier = std::priority_queue<Reached, List<Reached>, std::greater<>>;

constexpr std::int64_t nobody = -1;

/// Pairs each column with a row. Every row and column has a shift, which is added to the exponents
/// of its entries. No shifted exponent is over 0, and those of matched entries are exactly 0. An
/// entry's *slack* is how far its shifted exponent is under 0.
class Matching {
 public:
  /// `columns` is the transpose of a matrix of exponents, with int64 indices.
  explicit Matching(const ir::Csr& columns)
      : n_(columns.rows),
        starts_(columns.starts.as<std::int64_t>()),
        rows_(columns.indices.as<std::int64_t>()),
        exponents_(columns.values.as<double>()),
        row_shifts_(n_, 0),
        column_shifts_(n_, 0),
        column_of_(n_, nobody),
        row_of_(n_, nobody),
        distances_(n_, infinity),
        came_from_(n_) {}

  /// Matches every column. Returns false if that is impossible.
  bool complete() {
    // Shift so that the greatest entry of each row has exponent 0, and then that of each column.
    std::ranges::fill(row_shifts_, infinity);
    for (std::int64_t at = 0; at < starts_[n_]; ++at)
      row_shifts_[rows_[at]] = std::min(row_shifts_[rows_[at]], -exponents_[at]);
    for (std::int64_t column = 0; column < n_; ++column) {
      double least = infinity;
      each_entry(column, [&](std::int64_t, double slack) { least = std::min(least, slack); });
      if (least == infinity) return false;
      column_shifts_[column] = least;
      // Taking the diagonal first leaves few long paths to be found.
      each_entry(column, [&](std::int64_t row, double slack) {
        if (row == column && slack == 0) column_of_[row] = row_of_[column] = row;
      });
    }
    for (std::int64_t column = 0; column < n_; ++column) {
      if (row_of_[column] == nobody && !augment(column)) return false;
    }
    return true;
  }

  /// Gives each unknown the exponent at which it balances the greatest other term of its equation.
  /// In exponents, that is a search for shortest paths, with slacks as the lengths.
  void solve(const double* right_side, double* unknowns) {
    // The distance of an unknown that the right side does not reach, and which is therefore 0.
    constexpr double far = 0x1p40;
    Frontier frontier;
    for (std::int64_t row = 0; row < n_; ++row) {
      distances_[row] = std::min(-(right_side[row] + row_shifts_[row]), far);
      frontier.emplace(distances_[row], row);
    }
    while (const std::optional<std::int64_t> nearest = take_nearest(frontier, infinity)) {
      const std::int64_t column = column_of_[*nearest];
      const double distance = distances_[*nearest];
      unknowns[column] = column_shifts_[column] - distance;
      each_entry(column, [&](std::int64_t row, double slack) {
        if (distance + slack < distances_[row])
          frontier.emplace(distances_[row] = distance + slack, row);
      });
    }
  }

 private:
  /// Calls `visit(row, slack)` for each nonzero entry of the column.
  template <class Visit>
  void each_entry(std::int64_t column, const Visit& visit) const {
    for (std::int64_t at = starts_[column]; at < starts_[column + 1]; ++at) {
      if (exponents_[at] == -infinity) continue;
      visit(rows_[at], -(exponents_[at] + row_shifts_[rows_[at]] + column_shifts_[column]));
    }
  }

  /// The next row of Dijkstra's search, if there is one nearer than `bound`.
  std::optional<std::int64_t> take_nearest(Frontier& frontier, double bound) {
    if (++steps_ % 4096 == 0 && interruption_.poll()) interruption_.throw_if_stopped();
    while (!frontier.empty() && frontier.top().first < bound) {
      const auto [distance, row] = frontier.top();
      frontier.pop();
      if (distance == distances_[row]) return row;
    }
    return {};
  }

  /// Matches one more column, along the path of least slack to a free row.
  bool augment(std::int64_t first) {
    Frontier frontier;
    List<std::int64_t> seen;
    std::int64_t end = nobody;
    double length = infinity;
    const auto search = [&](std::int64_t column, double distance) {
      each_entry(column, [&](std::int64_t row, double slack) {
        if (distance + slack >= std::min(distances_[row], length)) return;
        if (distances_[row] == infinity) seen.push_back(row);
        distances_[row] = distance + slack;
        came_from_[row] = column;
        if (column_of_[row] != nobody) frontier.emplace(distances_[row], row);
        else std::tie(end, length) = std::pair(row, distances_[row]);
      });
    };
    search(first, 0);
    while (const std::optional<std::int64_t> row = take_nearest(frontier, length))
      search(column_of_[*row], distances_[*row]);
    if (end == nobody) return false;

    column_shifts_[first] += length;
    for (const std::int64_t row : seen) {
      const double gain = length - std::exchange(distances_[row], infinity);
      if (gain <= 0) continue;
      row_shifts_[row] -= gain;
      column_shifts_[column_of_[row]] += gain;
    }
    for (std::int64_t row = end; row != nobody;) {
      const std::int64_t column = came_from_[row];
      column_of_[row] = column;
      row = std::exchange(row_of_[column], row);
    }
    return true;
  }

  std::int64_t n_;
  const std::int64_t* starts_;
  const std::int64_t* rows_;
  const double* exponents_;
  List<double> row_shifts_;
  List<double> column_shifts_;
  List<std::int64_t> column_of_;
  List<std::int64_t> row_of_;
  // By row, for the search that is under way.
  List<double> distances_;
  List<std::int64_t> came_from_;
  Interruption interruption_{this_context()};
  std::int64_t steps_ = 0;
};

}  // namespace

Array exponents_of(const Array& x) { return minimum(round(log2(ndfuse::abs(x))), 1024); }

Array times_power_of_two(const Array& x, const Array& exponents) {
  // Three factors, each in range, take any number from one end of the range to the other.
  const Array bounded = clip(exponents, -2200, 2200);
  const Array third = trunc(bounded / 3);
  const Array factor = pow(2, third);
  return x * factor * factor * pow(2, bounded - (2 * third));
}

Array greatest_terms(const SparseArray& a, const Array& unknowns) {
  // A sparse maximum also sees the zeros that are not stored. This lifts every exponent over them.
  constexpr double lift = 0x1p48;
  return max(a.with_data(exponents_of(a.data()) + gathered(unknowns, a.col()) + lift), {1}) - lift;
}

std::optional<Array> likely_exponents(const SparseArray& a, const Array& b) {
  const SparseArray columns = a.tocsc().to_device({});
  const StoredCsr stored = stored_csr(pattern_of(columns), exponents_of(columns.data()), int64);
  Matching matching(stored.view());
  if (!matching.complete()) return {};
  const Array right_side = dense(on_device(exponents_of(b), {}));
  const Array unknowns = empty_on(right_side, b.shape(), float64);
  matching.solve(region_of(right_side).as<double>(), region_of(unknowns).as<double>());
  return on_device(unknowns, a.device());
}

}  // namespace ndfuse::sparse
