#include "core/ragged.h"

#include <algorithm>

namespace weft {
namespace {

// Padding may multiply the elements by the first, and add the second.
constexpr double most_padding_factor = 8, free_padding = 1 << 20;

void widen(Ragged::Extent& extent, const Ragged::Extent& more) {
  extent = {hull(extent.rows, more.rows), hull(extent.columns, more.columns), hull(extent.addresses, more.addresses),
            extent.elements + more.elements, extent.has_null_row || more.has_null_row};
}

char* pointer_to(Index address) { return reinterpret_cast<char*>(address); } // NOLINT(performance-no-int-to-ptr)

} // namespace

void Ragged::reset(const Table& table, bool lists_uses) {
  table_ = table;
  lists_uses_ = lists_uses;
  whole_ = {};
  extent_.reset();
  for (Part& part : parts_) {
    part.uses.clear();
    part.extent = {};
  }
}

void Ragged::use_whole_vectors(Range rows) { whole_ = rows; }

void Ragged::make_parts(int count) { parts_.resize(std::max<std::size_t>(parts_.size(), count)); }

Range Ragged::addresses_of(Index row, Range columns) const {
  const auto start = load_unaligned<Index>(table_.start + row * table_.stride);
  return {start + columns.begin * table_.element_size, start + columns.end * table_.element_size};
}

void Ragged::use(int part, Index row, Range columns) {
  auto& [uses, extent] = parts_[part];
  const bool is_null = addresses_of(row, {}).begin == 0;
  widen(extent, {{row, row + 1}, columns, addresses_of(row, columns), columns.size(), is_null});
  if (!lists_uses_)
    return;
  if (!uses.empty() && uses.back().row == row)
    uses.back().columns = hull(uses.back().columns, columns);
  else
    uses.push_back({row, columns});
}

// Two uses of one row must not look like two rows that overlap.
void Ragged::merge_uses() {
  std::vector<Use>& all = parts_[0].uses;
  for (Part& part : std::span(parts_).subspan(1)) {
    all.insert(all.end(), part.uses.begin(), part.uses.end());
    part.uses.clear();
  }
  if (!std::ranges::is_sorted(all, {}, &Use::row))
    std::ranges::sort(all, {}, &Use::row);
  std::size_t kept = 0;
  for (const Use& use : all)
    if (kept > 0 && all[kept - 1].row == use.row)
      all[kept - 1].columns = hull(all[kept - 1].columns, use.columns);
    else
      all[kept++] = use;
  all.resize(kept);
}

const Ragged::Extent& Ragged::settle() {
  if (extent_)
    return *extent_;
  Extent extent;
  if (!whole_.empty()) {
    // Without branches, since rows' sizes are hard to predict. As an unsigned number, null less one is no minimum.
    std::uint64_t before_first = UINT64_MAX;
    Index end = 0, longest = 0, bytes = 0;
    for (Index row = whole_.begin; row < whole_.end; row++) {
      const Range addresses = vector_at(row);
      before_first = std::min(before_first, static_cast<std::uint64_t>(addresses.begin - 1));
      end = std::max(end, addresses.end);
      longest = std::max(longest, addresses.end - addresses.begin);
      bytes += addresses.end - addresses.begin;
    }
    extent = {whole_,
              {0, longest / table_.element_size},
              {static_cast<Index>(before_first + 1), end},
              bytes / table_.element_size};
  }
  for (const Part& part : parts_)
    widen(extent, part.extent);
  if (table_.written && !parts_.empty())
    merge_uses();
  return extent_.emplace(extent);
}

double Ragged::typical_size() const {
  constexpr Index samples = 32;
  Index bytes = 0;
  for (Index sample = 0; sample < samples; sample++)
    bytes += vector_at(whole_.begin + whole_.size() * sample / samples).size();
  return static_cast<double>(bytes) / static_cast<double>(samples * table_.element_size);
}

Range Ragged::table_addresses() const {
  const Range rows = extent().rows;
  const auto start = reinterpret_cast<Index>(table_.start);
  const Index entry_size = Index{sizeof(char*)} * (table_.of_vectors ? 2 : 1);
  return rows.empty() ? Range{}
                      : Range{start + rows.begin * table_.stride, start + (rows.end - 1) * table_.stride + entry_size};
}

bool Ragged::can_be_padded() const {
  const Extent extent = this->extent();
  return knows_each_row() && extent.columns.begin >= 0 &&
         static_cast<double>(extent.rows.size()) * static_cast<double>(extent.columns.end) <=
             most_padding_factor * static_cast<double>(extent.elements) + free_padding;
}

bool Ragged::may_share_vectors(const Ragged& other) const {
  const Range mine = table_addresses(), theirs = other.table_addresses();
  return !intersection(mine, theirs).empty() &&
         (table_.stride != other.table_.stride || (mine.begin - theirs.begin) % table_.stride == 0);
}

Storage Ragged::pad(const Layout& layout) {
  const auto copy = [&] {
    Storage padded(layout, layout.span);
    for_each_row([&](Index row, Index column, Range addresses) {
      std::memcpy(padded.at(row * layout.strides[0] + column), pointer_to(addresses.begin), addresses.size());
    });
    return padded;
  };
  if (table_.written)
    before_ = copy();
  return copy();
}

void Ragged::unpad(const Storage& padded) {
  if (!before_)
    return;
  for_each_row([&, &before = *before_](Index row, Index column, Range addresses) {
    const Index first = row * padded.layout().strides[0] + column;
    store_changes(pointer_to(addresses.begin), before.at(first), padded.at(first), addresses.size());
  });
  before_.reset();
}

} // namespace weft
