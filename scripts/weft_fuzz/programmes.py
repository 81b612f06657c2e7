"""Dynamic programmes: shortest paths, tables of intervals, and alignments."""

from __future__ import annotations

from .contractions import extreme_update
from .draft import REALS, Draft
from .recipes import cook, in_any_order


def shortest_paths(draft: Draft) -> str:
    draft.choose_size(60, 300)
    draft.has_nonfinite_data = draft.chance(0.1)
    lengths = ["1 + roll(300)", "x0 == x1 ? 0 : roll(20) ? 99999 : roll(50)"]
    if draft.type.startswith("unsigned"):
        lengths.append("roll(9) ? 50 + roll(300) : -roll(60)")  # These sums wrap.
    else:  # Negative lengths, and then a negative cycle too, late enough not to overflow.
        lengths += ["roll(300) + x0 % 50 - x1 % 50", "x0 == x1 && x0 == n - 2 ? -1 : 9 + roll(300)"]
    relax = extreme_update(draft, "A(i,j)", "A(i,k) + A(k,j)", ("<", "<="))
    recipes = [f"for k 0 n {{ {in_any_order(draft, {'i': 'n', 'j': 'n'}, relax)} }}"] * 4 + [
        in_any_order(draft, {"i": "n", "j": "n", "k": "n"}, relax),
        f"for k 0 n {{ for i 0 n {{ T w = A(i,k); for j 0 n {{ {relax.replace('A(i,k)', 'w')} }} }} }}",
        "for k 0 n { for i 0 n { for j 0 n { if (A(i,k) + A(k,j) < A(i,j)) { A(i,j) = A(i,k) + A(k,j); V(i,j) = k; } "
        "} } }"]
    if draft.type not in REALS and draft.chance(0.15):
        recipes, lengths = [recipes[0].replace(relax, "A(i,j) |= A(i,k) & A(k,j);")], ["roll(n + 1) < 2"]
    return cook(draft, draft.pick(*recipes), {"A": draft.pick(*lengths), "V": "0"})


def interval_tables(draft: Draft) -> str:
    draft.choose_size(60, 330)
    orders = draft.pick((">", ">="), ("<",))

    def improve(candidate: str, target: str = "A(i,j)") -> str:
        return extreme_update(draft, target, candidate, orders)

    split = draft.pick("A(i,k) + A(k+1,j)", "A(i,k) + A(k+1,j) + S(i) * S(k+1) * S(j+1)")
    cell = " ".join([
        draft.sometimes(0.6, f"{improve('A(i,j-1)')} {improve('A(i+1,j)')}"),
        draft.sometimes(0.6, f"if (i + 1 < j) {{ {improve('A(i+1,j-1) + (T)(S(i) + S(j) == 3)')} }}"),
        draft.pick(f"for k i+1 j {{ {improve(split)} }}", f"for k i j {{ {improve(split)} }}",
                   f"for k i+1 j {{ {improve('A(i,k) + A(k,j)')} }}",
                   f"T w = A(i,j); for k i j {{ {improve(split, 'w')} }} A(i,j) = w + S(j);")])
    alignment = f"{improve('A(i-1,j) + 1')} {improve('A(i,j-1) + 1')} {improve('A(i-1,j-1) + (T)(S(i) == S(j))')}"
    # A changed bound would take `j-1` outside the table, so the near-misses are the other orders.
    return cook(draft, draft.pick(
        *[f"down i 0 n {{ for j i+1 n {{ {cell} }} }}", f"for j 1 n {{ down i 0 j {{ {cell} }} }}",
          f"for d 1 n {{ for i 0 n-d {{ const int j = i + d; {cell} }} }}"] * 2,
        f"for i 0 n {{ for j i+1 n {{ {cell} }} }}", f"down i 0 n {{ down j i+1 n {{ {cell} }} }}",
        f"for i 1 n {{ for j 1 m {{ {alignment} }} }}"), {"A": "roll(1 + abs(x1 - x0))", "S": "roll(4)"},
        may_miss=False)
