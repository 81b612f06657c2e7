"""Maps of maths functions, and regions that are one assignment."""

from __future__ import annotations

from .draft import Draft
from .layouts import array, vector
from .loops import loop, nested


def maths_call(draft: Draft, x: str, y: str) -> str:
    """With non-finite data, arguments leave the functions' domains too."""
    positive, scale = (x, draft.pick("", "300 * ")) if draft.has_nonfinite_data else (f"({x} * {x} + 1)", "")
    name, arguments = draft.pick(
        *[("exp", scale + x), ("log", positive), ("sin", x), ("cos", f"{draft.pick(1, 1024)} * {x}"),
          ("pow", f"{positive}, {y}")] * 3, ("pow", f"{x}, {draft.pick('2', '3', '0')}"), ("pow", f"{positive}, 0.5"),
        ("pow", f"2, {x}"), ("sqrt", positive), ("tanh", x), ("atan", x), ("erf", x), ("exp2", x), ("log10", positive),
        ("log1p", positive), ("expm1", x), ("cbrt", x), ("hypot", f"{x}, {y}"), ("atan2", f"{x}, {y}"))
    if draft.is_cxx and draft.chance(0.6):
        return f"std::{name}({arguments})"
    return f"{name}{draft.pick('f', 'f', '') if draft.type == 'float' else ''}({arguments})"


def maths_maps(draft: Draft) -> str:
    extents = draft.pick(["n"], ["n", "m"])
    draft.size = 2500 if len(extents) == 1 else 70
    draft.clauses = ""  # Devices have their own maths libraries, even under `exact`.
    draft.use_rounded_reals()
    draft.has_nonfinite_data = draft.chance(0.3)
    a, b, out = (array(draft, *extents, values=draft.pick("3 * noise()", "3 * noise()", "roll(7) - 3"))
                 for _ in range(3))
    loops = [loop(draft, "0", extent, plain=0.8) for extent in extents]
    here = tuple(each.counter for each in loops)
    x, y, z = a[here], b[here], out[here]
    first, second = maths_call(draft, x, y), maths_call(draft, y, x)
    bodies = [f"{z} = {first};", f"{x} = {first};", f"{z} = {x} > 1 ? {first} : {second};",
              f"if ({y} > 0) {z} = {first};", f"{z} = {first};\n{y} = {second};"]
    if not draft.has_nonfinite_data:
        bodies += [f"{z} = {first} * {second} + {x};",
                   f"{draft.type} bent = {maths_call(draft, x, y)} / 1024;\n{z} = {maths_call(draft, 'bent', y)};"]
        if draft.type == "double":
            bodies.append(f"{draft.scalar()} += fabs({first});")
    return nested(draft.shuffled(*loops), draft.pick(*bodies))


def assignments(draft: Draft) -> str:
    """The loop hides in a call, and the region itself assigns what the program goes on to read."""
    draft.size, number, function = 1200, draft.type, draft.global_name("total")
    draft.may_alias = False
    data = array(draft, "n + 1", layout="flat").name
    step = draft.pick("sum += x[i];", "if (x[i] > sum) sum = x[i];", "sum += x[i]; x[i] = 1;", "sum += x[i] * x[i];")
    draft.helpers.append(f"static {number} {function}({number}* x, int n, {number} sum) "
                         f"{{ for (int i = 0; i < n; i++) {{ {step} }} return sum; }}")
    own, other, shared = draft.scalar(), draft.scalar("long"), draft.global_name("shared")
    draft.helpers.append(f"static struct {{ char tag; {number} value; }} {shared};")
    draft.report(shared, number, f"{shared}.value")
    draft.declarations.append(f"{number}* to_own = &{own};" if draft.chance(0.3) else f"{number}* to_own = {data};")
    target = draft.pick(own, own, own, "*to_own", f"{shared}.value", f"{data}[n / 2]", f"{other} = {own}")
    start = draft.pick(f"({number})0", own, f"{data}[0]")
    calls = [f"{function}({data}, n, {start})", f"p % 2 ? {function}({data}, n, {start}) : {own}"]
    if draft.is_cxx:
        items = vector(draft, "n + 1")
        whole = f"{items}.begin(), {items}.end()"
        calls += [f"std::accumulate({whole}, {start})", f"*std::max_element({whole})", f"std::count({whole}, 2)",
                  f"std::inner_product({whole}, {data}, {start})"]
    draft.around_region = draft.sometimes(0.4, "if (m % 3)", "for (int round = 0; round < 2; round++)")
    return f"{target} {draft.pick('=', '=', '+=', '-=')} {draft.pick(*calls)};"
