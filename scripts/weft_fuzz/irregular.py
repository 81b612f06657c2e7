"""Scatters, bins, rows of different lengths and private sections, with their near-misses."""

from __future__ import annotations

import re

from .draft import REALS, Draft
from .folds import contest
from .layouts import array
from .loops import full_loop, loop


def scatters(draft: Draft) -> str:
    draft.size = 600
    # Reversals and rotations are permutations. The others collide, some of them only once.
    values = draft.pick("n - 1 - x0", "(x0 + p) % n", "2 * x0", "2 * x0", "x0 == p ? 0 : x0", "roll(n)")
    index, other = (array(draft, "n", element=draft.pick("int", "long", "unsigned short"), values=each)
                    for each in (values, draft.pick("x0", "2 * x0 + 1")))
    out, data, along = array(draft, "2 * n + 2"), array(draft, "n"), loop(draft, "0", "n")
    i = along.counter
    cell, second, x = out[index[i]], out[other[i]], data[i]
    return along(draft.pick(
        f"{cell} = {x};", f"{cell} = {draft.tamed(f'{cell} * 2 + {x}')};", f"if ({x} > 0) {cell} = {i};",
        f"{cell} = {x};\n{second} = {i};", f"{cell} = {second} + 1;", f"{x} = {cell};\n{cell} = {i};",
        f"if ({cell} > 0) {second} = {x};", f"{x} = {x} > 0 ? {second} : 1;\n{cell} = {x};",
        f"{cell} = {x};\n{draft.scalar()} += {cell};", f"{cell} = {x};\n{out['0']} = {i};",
        f"int k = {index[i]};\n{out['k']} = 1;\nk /= 2;\n{out['k']} = {x};",
        f"for (int k = 0; k < {i} % 3; k++) {out[f'{index[i]} + k']} = {x} + k;",
        f"{cell} = {x};\n{index['n - 1']} = 0;"))


def bins(draft: Draft) -> str:
    draft.size, draft.has_nonfinite_data = 2500, draft.chance(0.5)
    count = draft.pick("m % 40 + 1", "3")
    first, second = (array(draft, "n", element="int", values=f"roll({count})") for _ in range(2))
    table, places, data = array(draft, count), array(draft, count, element="long"), array(draft, "n")
    along = loop(draft, "0", "n")
    i = along.counter
    x, cell, other = data[i], table[first[i]], table[second[i]]
    best, where = "BEST", "WHERE"
    text = contest(draft, x, i, best, where)
    fold = substituted(text, {best: cell, where: places[draft.pick(first, first, first, second)[i]]})
    return along(draft.sometimes(0.2, f"if ({i} % 5 != 1) {{\n{fold}\n}}") or fold, draft.sometimes(
        0.4, substituted(text, {best: other, where: places[second[i]]}), f"if ({x} < {other}) {other} = {x};",
        f"if ({x} > {cell}) {other} = {x};", f"{x} = {other};", f"{places[second[i]]} |= {x} > 1;",
        f"{draft.scalar('int')} += {x} > 0;", f"{array(draft, count, element='int')[first[i]]}++;"))


def substituted(text: str, names: dict[str, str]) -> str:
    return re.sub(r"\w+", lambda word: names.get(word[0], word[0]), text)


def ragged_rows(draft: Draft) -> str:
    draft.size = 300
    name, kind, add = draft.name("r"), draft.type, draft.declarations.append
    lengths = array(draft, "n", element="int", values=draft.pick("roll(5)", "3", "x0 % 7", "x0 == p ? 40 : 0"))
    length = lengths["{0}"]
    layout = draft.pick("pointers", "members", *["vectors", "vector members"] * draft.is_cxx)
    row = f"{name}[{{0}}]" + (".items" if "members" in layout else "")
    holder = f"std::vector<{kind}>" if "vector" in layout else f"{kind}*"
    if "members" in layout:
        record = draft.global_name("Node")
        draft.helpers.append(f"typedef struct {{ {kind} total; {holder} items; }} {record};")
        holder = record
    every_row = "for (int x = 0; x < n; x++) "
    if "vector" in layout:
        add(f"std::vector<{holder}> {name}(n);\n{every_row}{row.format('x')}.resize({length.format('x')});")
        length = draft.pick(length, f"(int){row}.size()", f"(int){row}.size()")
    else:
        add(f"{holder}* {name} = NEW({holder}, n);\n{kind}* {name}_all = NEW({kind}, 7 * n + 40);")
        start = draft.pick(f"NEW({kind}, {length.format('x')})", f"{name}_all + 7 * (n - 1 - x)",
                           f"{name}_all + {3 if kind in REALS else 7} * x")
        add(f"{every_row}{row.format('x')} = {start};")
    every_item = f"{every_row}for (int y = 0; y < {length.format('x')}; y++) "
    add(f"{every_item}{row.format('x')}[y] = roll(4);")
    draft.report(name, kind, f"{row.format('x')}[y]", every_item)
    sums = array(draft, "n + 4")
    if "members" in layout:
        draft.report(f"{name}.total", kind, f"{name}[x].total", every_row)

    rows = loop(draft, "0", "n")
    i = rows.counter
    which = draft.pick(i, i, i, f"n - 1 - {i}", f"{i} / 2", array(draft, "n", element="int", values="roll(n)")[i])
    items = loop(draft, "0", length.format(which), "j", plain=0.7)
    item = f"{row.format(which)}[{items.counter}]"
    total = f"{name}[{i}].total" if "members" in layout else sums[i]
    body = draft.pick(f"{total} += {item};", f"{item} = {draft.tamed(f'{item} + {sums[i]}')};",
                      f"{draft.scalar()} += {item} * {sums[f'(int){item}']};", f"{sums[f'(int){item}']} += 1;",
                      f"if ({item} > 1) {item} = {i} % 4;",
                      f"{item} = {draft.tamed(f'{item} + {row.format(which)}[0]')};")
    return rows(items(body))


def private_sections(draft: Draft) -> str:
    draft.size = 200
    name = draft.name("w")
    draft.declarations.append(f"{draft.type}* {name} = NEW({draft.type}, m + 1);")
    index, data, out = array(draft, "n + 3", element="int", values="roll(m + 1)"), array(draft, "n"), array(draft, "n")
    along = full_loop(draft, "0", "n")
    i = along.counter
    fill = f"for (int k = 0; k < 3; k++) {name}[{index[f'{i} + k']}] = {data[i]} + k;"
    section = draft.pick("0 : m + 1", ": m + 1", "0 : (m + 1) * 1")
    return f"#pragma weft private({name}[{section}])\n" + along(fill, f"{out[i]} = {name}[{index[i]}];")
