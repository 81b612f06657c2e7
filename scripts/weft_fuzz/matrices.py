"""Products, scratch arrays, sweeps, pivots and time loops, with their near-misses."""

from __future__ import annotations

from .draft import REPORT, Array, Draft
from .folds import fold
from .layouts import array
from .loops import Loop, full_loop, loop, nested


def products(draft: Draft) -> str:
    draft.size = 40
    draft.has_nonfinite_data = draft.chance(0.1)
    draft.type = draft.pick("double", "double", "float", draft.type)
    a, b, c = (array(draft, "n + 1", "n + 1") for _ in range(3))
    loops = [loop(draft, draft.pick("0", "0", "1"), "n", plain=0.85)]
    for _ in range(2):
        outer = draft.pick(*loops).counter
        low, high = draft.pick(*[("0", "n"), ("0", "(m < n ? m : n)"), ("1", "n - 1")] * 3, ("0", f"{outer} + 1"),
                               ("0", outer), (outer, "n"), (f"{outer} + 1", "n"), ("0", f"n - {outer}"))
        loops.append(loop(draft, low, high, plain=0.85))
    counters = [each.counter for each in loops]
    i, j, k = counters if draft.chance(0.4) else draft.shuffled(*counters)
    left, right = draft.pick(a[i, k], a[i, k], a[k, i]), draft.pick(b[k, j], b[j, k], a[j, k], b[f"{k} + 1", j])
    if draft.chance(0.2):
        right = draft.pick(b[k, k], b[i, j], b[f"n - {k}", j], b[k, f"{j} / 2"], b["0", j], f"({right} + 1)")
    alpha = draft.sometimes(0.4, "2 * ", f"{draft.scalar()} * ", "-", f"{a['0', '0']} * ")
    term = f"{alpha}{left} * {right}" + draft.sometimes(0.2, f" + {b[i, k]} * {a[k, j]}", " + 1")
    target = draft.pick(*[c[i, j]] * 6, c[j, i], c[i, "0"], c[f"{i} / 2", j], c[i, i])
    if k != counters[2] or draft.chance(0.4):
        update = draft.pick(f"{target} += {term};", f"{target} -= {term};", f"{target} = {term} + {target};")
        if k == counters[2] and draft.chance(0.6):
            return nested(loops[:2], draft.pick(f"{target} = 0;", f"{target} *= -1;"), loops[2](update))
        return nested(loops, draft.sometimes(0.1, f"if ({left} != 0)", f"if ({i} != {j})"), update)
    total = draft.pick("sum", draft.scalar())
    start = f"{draft.type + ' ' if total == 'sum' else ''}{total} = {draft.pick('0', '1', target)};"
    return nested(loops[:2], start, loops[2](f"{total} += {term};"),
                  f"{target} {draft.pick('=', '= 1 -')} {total};")


def array_sums(draft: Draft) -> str:
    draft.size = 70
    a, x, y, z = array(draft, "n", "m"), array(draft, "n"), array(draft, "m + 1"), array(draft, "m + 1")
    rows, columns = loop(draft, "0", "n"), loop(draft, "0", "m")
    i, j = rows.counter, columns.counter
    updates = [f"{y[j]} += {a[i, j]};", f"{y[j]} -= {a[i, j]} * {z[j]};", f"{x[i]} += {a[i, j]};",
               f"{y[j + ' + 1']} += 1;", f"if ({a[i, j]} > {y[j]}) {y[j]} = {a[i, j]};", f"{y[j]} = {a[i, j]};",
               f"{y['0']} += {a[i, j]};", f"{draft.scalar()} += {y[j]} > 0;", f"{y[j]} += {x[i]} > 1;"]
    return nested(draft.shuffled(rows, columns), *draft.shuffled(*updates)[:draft.between(1, 3)])


def scratch(draft: Draft) -> str:
    draft.size = 60
    a, out = array(draft, "n", "m + 1"), array(draft, "n", "m + 1")
    rows = loop(draft, "0", "n")
    i, local = rows.counter, draft.chance(0.2)
    work = array(draft, "m + 2")
    if local:
        work = Array("local[{0}]")
    high = draft.pick("m + 1", "m + 1", "m + 1", "m", f"({i} < m ? {i} : m)", f"m - {i}")
    filling, using = full_loop(draft, draft.pick("0", "0", "0", "1"), high, "j"), loop(draft, "0", high, "k")
    j, k = filling.counter, using.counter
    fill = draft.pick(*[f"{work[j]} = {a[i, j]} + 1;"] * 4, f"if ({a[i, j]} > 0) {work[j]} = {a[i, j]};",
                      f"{work[j]} += {a[i, j]};", f"{work[j + ' + 1']} = {work[j]} + {a[i, j]};")
    read = work[draft.pick(k, k, f"m - {k}", f"{k} + 1", f"{k} / 2", "0")]
    use = draft.pick(f"{out[i, k]} = {read};", f"{out[i, '0']} += {read};", f"{draft.scalar()} += {read} > 1;")
    return rows(f"{draft.type} local[{draft.size + 2}] = {{1, 2}};" if local else "",
                draft.sometimes(0.1, f"if ({i} == p) continue;") if rows.may_continue else "",
                draft.sometimes(0.4, f"{work['0']} = {i} % 3;"), filling(fill), using(use))


def sweeps(draft: Draft) -> str:
    rank = draft.pick(1, 2, 2, 2, 3)
    draft.size = {1: 300, 2: 110, 3: 20}[rank]
    extents = ["n", "m", "p"][:rank]
    a = array(draft, *extents)
    loops = [loop(draft, "1", f"{extent} - 1", plain=0.75) for extent in extents]
    if rank == 2 and draft.chance(0.2):
        j = draft.name("j")
        loops[1] = Loop(j, f"for (int {j} = 1 + {loops[0].counter} % 2; {j} < m - 1; {j} += 2) {{")
    grids = [a, array(draft, *extents)] if draft.chance(0.3) else [a]

    def neighbour() -> str:
        return draft.pick(*grids)[tuple(each.counter + draft.pick("", " - 1", " - 1", " + 1") for each in loops)]

    centre = tuple(each.counter for each in loops)
    body = [f"{grid[centre]} = {draft.tamed(' + '.join(neighbour() for _ in range(draft.between(1, 4))))};"
            for grid in grids]
    if draft.chance(0.2):
        body.append(fold(draft, a[centre], centre[0])[1])
    steps = [loop(draft, "0", "p % 5", "t")] if rank == 1 or draft.chance(0.4) else []
    return nested(steps + draft.shuffled(*loops) if " % 2;" not in loops[-1].opening else steps + loops, *body)


def pivots(draft: Draft) -> str:
    draft.size = 36
    a, x = array(draft, "n", "n"), array(draft, "n")
    steps = loop(draft, "0", "n", "k", plain=0.7)
    k = steps.counter
    rows, columns = (loop(draft, draft.pick("0", k, f"{k} + 1"), "n", plain=0.7) for _ in range(2))
    i, j = rows.counter, columns.counter
    through = f"{a[i, k]} + {a[k, j]}"
    return steps(draft.pick(
        rows(columns(f"{a[i, j]} = {draft.tamed(f'{a[i, j]} - {a[i, k]} * {a[k, j]}')};")),
        rows(f"{draft.type} factor = {a[i, k]};", columns(f"{a[i, j]} = {draft.tamed(f'factor + {a[k, j]}')};")),
        rows(columns(f"if ({through} < {a[i, j]}) {a[i, j]} = {draft.tamed(through)};")),
        rows(f"if ({i} != {k})", columns(f"{a[i, j]} = {draft.tamed(through)};")),
        rows(f"{x[i]} = {draft.tamed(f'{x[i]} - {a[i, k]} * {x[k]}')};"),
        rows(f"{x[k]} -= {a[k, i]} * {draft.tamed(x[i])};"),
        columns(f"{draft.type} held = {a[k, j]};", f"{a[k, j]} = {a['p % n', j]};", f"{a['p % n', j]} = held;"),
        rows(f"{draft.type} held = {a[k, i]};", f"{a[k, i]} = {a[i, k]};", f"{a[i, k]} = held + 1;")))


def time_steps(draft: Draft) -> str:
    draft.size, number = 50, draft.type
    for name in "uvw":
        draft.declarations += [f"{number} *{name} = NEW({number}, n * m + 1), *{name}_first = {name};",
                               f"for (int x = 0; x <= n * m; x++) {name}[x] = roll(7);"]
        for pointer in name, f"{name}_first":
            draft.report(pointer, number, f"{pointer}[x]", "for (int x = 0; x <= n * m; x++) ")
    steps, total = loop(draft, "0", "p % 7", "t"), draft.scalar()
    margin = draft.pick(0, 1)
    rows, columns = (loop(draft, str(margin), extent + " - 1" * margin, plain=0.7) for extent in "nm")
    t, i, j = steps.counter, rows.counter, columns.counter
    near = ([f"({i} - 1) * m + {j}", f"({i} + 1) * m + {j}", f"{i} * m + {j} - 1", f"{i} * m + {j} + 1"] if margin else
            [f"({i} + 1) % n * m + {j}", f"{i} * m + ({j} + m - 1) % m", f"({i} ? {i} - 1 : n - 1) * m + {j}",
             f"{i} * m + ({j} + 1 < m ? {j} + 1 : {j})", f"(n - 1 - {i}) * m + {j}", f"{j} * n + {i}"])
    value = " + ".join(f"{draft.pick('u', 'u', 'w')}[{draft.pick(*near)}]" for _ in range(3))
    sweep = rows(columns(f"v[{i} * m + {j}] = {draft.tamed(value)};",
                         draft.sometimes(0.5, f"{total} += v[{i} * m + {j}];")))
    swap = "std::swap(u, v);" if draft.is_cxx else f"{{ {number}* held = u; u = v; v = held; }}"
    copy = full_loop(draft, "0", "n * m")
    exchange = draft.pick(swap, swap, swap, f"{{ {number}* held = w; w = u; u = v; v = held; }}",
                          f"if ({t} % 2) {swap}", "u = v;", copy(f"u[{copy.counter}] = v[{copy.counter}];"))
    extras = [f'printf("step %d %ld %ld\\n", (int){t}, (long){total}, (long)v[n * m / 2]);', f"u[n * m / 2] = {t};",
              f"if ({total} > 900) {{ {REPORT} return; }}", f"if ({total} > 2000) break;", f"{total} = u[0];",
              "u[roll(n * m + 1)] += 1;", f"memset(w, 0, m * (n / 2) * sizeof({number}));",
              f'if ({t} % 3 == 1) printf("%ld\\n", (long)u[n * m / 3]);']
    return steps(*draft.shuffled(sweep, exchange, *draft.shuffled(*extras)[:draft.between(0, 3)]))
