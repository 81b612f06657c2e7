"""Reductions, histograms, scans and compaction, with their near-misses."""

from __future__ import annotations

from .draft import REALS, Draft
from .layouts import array
from .loops import full_loop, loop, nested


def extreme(draft: Draft, x: str, i: str) -> tuple[str, str]:
    best, where = draft.scalar(start=draft.pick("0", "2", "100")), draft.scalar("int", "-1")
    return best, contest(draft, x, i, best, where)


def contest(draft: Draft, x: str, i: str, best: str, where: str) -> str:
    """Statements that keep an extreme of `x` in `best`, and perhaps its position in `where`, or nearly do."""
    order, other = draft.pick("<", ">", "<=", ">="), draft.pick("<", ">", "<=", ">=")
    forms = [
        f"if ({x} {order} {best}) {best} = {x};",
        f"if ({best} {order} {x}) {{ {best} = {x}; {where} = {i}; }}",
        f"if ({x} {order} {best}) {{ {where} = {i}; {best} = {x}; }}",
        f"if ({i} % 3 && {x} {order} {best}) {{ {best} = {x}; {where} = {i}; }}",
        f"{best} = {x} {order} {best} ? {x} : {best};",
        f"{best} = {best} {order} {x} ? {best} : {x};",
        f"if (!({x} {order} {best})) {{ {best} = {x}; {where} = {i}; }}",
        f"if (!({x} {order} {best})) {best} = {x};",
        f"if ({x} {order} {best}) {{ {best} = {x}; {where}++; }}",
        f"if ({x} {order} {best}) {{ {where} = {best} > 1; {best} = {x}; }}",
        f"if ({x} {order} {best}) {best} = {x} + 1;",
        f"if ({x} {order} {best}) {best} = {x}; else {where} = {i};",
        f"if ({x} {order} {best}) {where} = {i};\nif ({x} {other} {best}) {best} = {x};",
        f"if ({x} {order} {best} || {i} == p) {best} = {x};",
        f"if ({x} {order} {best}) {{ {best} = {x}; if ({i} & 1) {where} = {i}; }}",
        f"if ({x} > {best} || ({x} == {best} && (int){i} < {where})) {{ {best} = {x}; {where} = {i}; }}",
        f"if ({x} {order} {best}) {best} = {x};\nif ({x} + 1 {other} {best}) {best} = {x} + 1;",
    ]
    if draft.type in REALS:
        function = draft.pick("fmin", "fmax") + ("f" if draft.type == "float" else "")
        forms += [f"{best} = {function}({best}, {x});"] * 2
    if draft.is_cxx:
        forms += [f"{best} = std::max({best}, {x});", f"{best} = std::min({x}, {best});"] * 2
        items = ", ".join(draft.shuffled(best, x, f"2 - {x}"))
        forms += [f"{best} = std::min({{{items}}});", f"{best} = std::max({{{items}}});"]
    return draft.pick(*forms)


def arithmetic(draft: Draft, x: str, i: str) -> tuple[str, str]:
    s = draft.scalar()
    return s, draft.pick(f"{s} += {x};", f"{s} -= {x} * {x};", f"{s} = {x} + {s} - 1;", f"{s} = {x} - {s};",
                         f"if ({x} > 0) {s} += {x}; else {s} -= 1;", f"{s} *= {x} > 1 ? -1 : 1;", f"{s}++;",
                         f"{s} += {x};\nif ({i} == p) {s} = 0;", f"{s} += {x};\n{s} *= -1;", f"{s} = {x};",
                         f"if ({x} > 2) {s} = {i};", f"if ({s} < 50) {s} += {x};", f"{s} = -({s} + {x});",
                         f"{s} = {x} > 0 ? {s} + {x} : {s};", f"if ({i} % 7 == 3) {s} = {x};", f"{s} += 2;")


def integral(draft: Draft, x: str, i: str) -> tuple[str, str]:
    s = draft.scalar(draft.pick("bool", "unsigned char", "short", "int", "unsigned", "long"), draft.pick("0", "1"))
    return s, draft.pick(f"{s} += {x} > 0;", f"{s} ^= {i} * ({x} > 1);", f"{s} |= {x} > 2;", f"{s} &= {x} != 3;",
                         f"{s} = {s} && {x} < 3;", f"{s} = {x} > 2 || {s};", f"{s} |= 1 << {i} % 13;",
                         f"if ({x} == 3) {s} = 1;", f"if ({x} > 1) {s} = !{s};", f"{s} = ({s} + ({x} > 0)) % 5;",
                         f"{s} = ({s} * 3u + ({x} > 0)) & 1023;", f"{s} += {x} > 0 ? 0.5 : 1.0;",
                         f"if ((int){i} > {s}) {s} = {i};", f"{s} -= {x} > 1;", f"{s} = (char)({s} + ({x} > 0));",
                         f"if ({x} > 2) {s} = 1; else if ({x} < 1) {s} = 0;")


def fold(draft: Draft, x: str, i: str) -> tuple[str, str]:
    """A variable, and statements that fold `x` into it."""
    return draft.pick(extreme, arithmetic, integral)(draft, x, i)


def reductions(draft: Draft) -> str:
    draft.has_nonfinite_data = draft.chance(0.5)
    extents = draft.pick(["n"], ["n"], ["n", "m"])
    draft.size = 2500 if len(extents) == 1 else 60
    data, loops = array(draft, *extents), [loop(draft, "0", extent) for extent in extents]
    x = data[tuple(each.counter for each in loops)]
    folds = [fold(draft, x, draft.pick(*loops).counter) for _ in range(draft.between(1, 3))]
    body = [text for _, text in folds] + [draft.sometimes(0.1, f"if ({x} == 3 && {loops[-1].counter} > p) break;")]
    if len(loops) == 2 and draft.chance(0.4):
        variable, rows = folds[0][0], array(draft, "n")
        return loops[0](draft.sometimes(0.7, f"{variable} = 1;"), loops[1](*body),
                        f"{rows[loops[0].counter]} = {variable};")
    return nested(loops, *body)


def scans(draft: Draft) -> str:
    draft.size, draft.has_nonfinite_data = 2500, draft.chance(0.2)
    data, out = array(draft, "n + 1"), array(draft, "n + 1")
    along = loop(draft, "0", "n")
    i, x = along.counter, data[along.counter]
    if draft.chance(0.3):
        before = out[draft.pick(i, i, i, f"{i} / 2")]
        value = draft.pick(f"{before} + {x}", f"{x} - {before}", f"{before} > {x} ? {before} : {x}", f"{before} + 1")
        store = f"{out[i + ' + 1']} = {value};"
        return along(draft.sometimes(0.15, f"if ({x} > 0)"), store, draft.sometimes(0.2, f"{x} = {out[i]};"))
    steps: list[str] = []
    for _ in range(draft.pick(1, 1, 2)):
        variable, step = draft.pick(arithmetic, fold)(draft, x, i)
        target = draft.pick(out[i], out[i], out[f"n - {i}"], out[f"{i} / 2"], x if not steps else out[i])
        steps += [step, f"{draft.sometimes(0.2, f'if ({i} % 3) ')}{target} = {variable};"]
    return along(*draft.shuffled(*steps))


def compaction(draft: Draft) -> str:
    draft.size = 2500
    data, out = array(draft, "2 * n + 4"), array(draft, "2 * n + 4")
    out = draft.pick(out, out, out, data)
    cursor, other = (draft.scalar(draft.pick("int", "long", "size_t", "unsigned", "short"), "1") for _ in range(2))
    along = loop(draft, "0", "n")
    x, test = data[along.counter], f"{data[along.counter]} > {draft.between(0, 3)}"
    push = f"{out[cursor + '++']} = {x};"
    return along(draft.pick(
        f"if ({test}) {push}", f"if ({test}) {out['++' + cursor]} = {along.counter};", push,
        f"if ({test}) {{ {out[cursor]} = {x}; {cursor} += {draft.pick(1, 1, 2)}; }}",
        f"{out[cursor]} = {x};\nif ({test}) {cursor}++;", f"{out[cursor]} = {x};\n{cursor} += {test};",
        f"if ({test}) {push} else {out[f'n + {other}++']} = {x};",
        f"if ({test}) {push} else {array(draft, 'n + 2')[other + '++']} = {x};",
        f"if ({test}) {{ {push} {push} }}", f"if ({test}) {{ {push} {out[cursor]} = 9; }}",
        f"if ({test}) {{ if ({along.counter} & 1) {out[cursor]} = {x}; {cursor}++; }}",
        f"if ({test}) {{ {out[f'2 * n - {cursor}']} = {x}; {cursor}++; }}",
        f"if ({test} && {cursor} < p) {push}", f"if (!({test})) {other}++; else {push}",
        f"if ({test}) {{ {out[cursor + ' / 2']} = {x}; {cursor}++; }}"))


def indirect(draft: Draft) -> str:
    draft.size = 1500
    bins = draft.pick("m + 1", "7", "n + 1")
    # Entries that the mask hides point far outside the table.
    masked = draft.chance(0.25)
    values = draft.pick(f"roll({bins})", f"x0 % ({bins})", "0")
    index = array(draft, "n", element=draft.pick("int", "long", "short"),
                  values=f"roll(4) ? {values} : -30000" if masked else values)
    table, data, along = array(draft, bins), array(draft, "n"), loop(draft, "0", "n")
    i = along.counter
    cell, x = table[index[i]], data[i]
    body = draft.pick(f"{cell} += {x};", f"{cell}++;", f"{cell} -= 2;", f"{x} = {cell};", f"{cell} = {x};",
                      f"if ({x} > {cell}) {cell} = {x};", f"{x} = {cell}++;", f"{cell} = {x} - {cell};",
                      f"{cell} += {x};\n{table['0']} += 1;", f"{cell} += 1;\n{table['0']} = 1;",
                      f"{x} = {cell};\n{index[i]} = 0;", f"{table[f'{i} % ({bins})']} += {x};",
                      f"{cell} += {table['0']} > 2;", f"{draft.scalar()} += {cell};", f"if ({x} > 1) {cell} += 1;")
    region = along(f"if ({index[i]} >= 0) {{\n{body}\n}}" if masked else body)
    return full_loop(draft, "0", "p % 3", "t")(region) if draft.chance(0.2) else region


def sparse_rows(draft: Draft) -> str:
    draft.size = 400
    starts = array(draft, "n + 1", element="int", values=draft.pick("2 * x0 + roll(3)", "roll(n + 1)"))
    columns = array(draft, "2 * n + 3", element="int", values="roll(m + 1)")
    entries, x, y = array(draft, "2 * n + 3"), array(draft, "m + 1"), array(draft, "n")
    rows = loop(draft, "0", "n")
    i = rows.counter
    row = full_loop(draft, starts[i], starts[f"{i} + 1"], "k")
    entry, column = entries[row.counter], x[columns[row.counter]]
    return rows(draft.pick(f"{draft.type} sum = 0;\n{row(f'sum += {entry} * {column};')}\n{y[i]} = sum;",
                           row(f"{y[i]} += {entry} * {column};"), row(f"{column} += {entry} * {y[i]};"),
                           row(f"{entry} += {y[i]};"), row(f"{entry} = {i};")))
