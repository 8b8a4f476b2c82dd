import math
import re

import pytest

from psesweep.errors import InputError
from psesweep.expressions import Expression, select
from psesweep.model.sweep import Source

VALUES = {
    "x": "2",
    "version": "3.10",
    "code": "010",
    "material": "mild steel",
    "flag": "false",
    "answer": "no",
    "yield": "250",
    "µ": "0.5",
    "in": "7",
    "Load (kN)": "4",
}
RESULTS = {
    "id": ["12ab", "1234", "1e34", "ffff"],
    "status": ["done", "failed", "done", "done"],
    "stress.max": [1.5, None, "diverged", "30"],
    "ok": [True, None, False, True],
}


def evaluate(text):
    columns = {name: [value] for name, value in VALUES.items()}
    return Expression(Source(text, "s.yaml", 4), VALUES).column(columns, 1, lambda value: value)[0]


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("-x**2", -4),
        ("2**3**x", 512),
        ("7 // x + 7 % x + 1_000", 1004),
        ("max(x, version) + sqrt(x * 8)", 7.1),
        ("cos(pi) + log(e) + log(8, x)", 3),
        ("round(version * 1.2, 1)", 3.7),
        ("1 < x <= 2 != 3", True),
        ("version == 3.1 and version == '3.10' and version != '3.1'", True),
        ("code == '010' and code != 10 and int(code) == 10", True),
        ("x in [1, 2] and material not in ('iron',) and 'steel' in material", True),
        ("1 if flag or answer else 0", 0),
        ("flag == false and flag == 'false'", True),
        ("yield * µ + `in` + `Load (kN)`", 136),
        ("material.split(' ')[1].upper() + '_' + str(version)", "STEEL_3.10"),
        ("format(x, '03d') + code[1:]", "00210"),
        ("{'mild steel': 210, 'iron': 190}[material] + {2: 1}[x]", 211),
        ("x == 2 or 1 / 0", True),
        ("'a^b = c#'", "a^b = c#"),
        ("x +\n 1", 3),
    ],
)
def test_an_expression_means_what_it_does_in_python(text, expected):
    assert evaluate(text) == pytest.approx(expected)


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("x^2", "write **"),
        ("x = 2", "write =="),
        ("x > 1 && x < 3", "write 'and'"),
        ("{{ x }} + 1", "without {{ }}"),
        ("material == “iron”", "straight quotes"),
        ("material == iron", "Text needs quotes"),
        ("materal", "Did you mean 'material'?"),
        ("sqr(x)", "Did you mean 'sqrt'?"),
        ("code == 010", "put it in quotes"),
        ("code * 2", "'010' is text"),
        ("material > 1", "is text"),
        ("material + x", "use str()"),
        ("sqrt(-x)", "undefined"),
        ("(-x) ** 0.5", "not a real number"),
        ("{'iron': 1}[material]", "no such item"),
        ("x +", "cannot read"),
        ("", "cannot read"),
        ("format(x, '999999999d')", "too large"),
        ("round(x, -10**9)", "too large"),
        ("__import__('os')", "no function"),
        ("x.__class__", "unknown"),
        ("(x).__class__", "cannot read"),
        ("material.format(x)", "no method"),
        ("[x for x in [1]]", "cannot read"),
        ("lambda: 1", "cannot read"),
        ("x << 99", "only arithmetic"),
        ("{**x}", "only arithmetic"),
    ],
)
def test_a_fault_names_its_place_and_cause(text, cause):
    with pytest.raises(InputError, match=rf"s\.yaml, line 4: .*{re.escape(cause)}"):
        evaluate(text)


def test_a_lone_e_beside_a_parameter_named_capital_e_is_refused():
    assert Expression(Source("e"), ["x"]).column({}, 1, float) == [math.e]
    with pytest.raises(InputError, match="slip for 'E'"):
        Expression(Source("e * 2"), ["E"])


@pytest.mark.parametrize(
    ("where", "rows"),
    [
        ("status == 'failed'", [1]),
        ("stress.max > 1", [0, 3]),
        ("stress.max * 2 < 10", [0]),
        ("stress.max != 30", [0, 2]),
        ("not stress.max > 2", [0]),
        ("stress.max > 99", []),
        ("stress.max > 2 or status == 'failed'", [1, 3]),
        ("stress.max is None", [1]),
        ("stress.max != null", [0, 2, 3]),
        ("ok", [0, 3]),
        ("not ok", [2]),
        ("id.startswith('12')", [0, 1]),
        ("id == '1e34' or id in ('1234', 'ffff')", [1, 2, 3]),
        ("true", [0, 1, 2, 3]),
    ],
)
def test_select_passes_over_cells_that_cannot_answer(where, rows):
    assert select(where, RESULTS) == rows


@pytest.mark.parametrize(
    ("where", "cause"),
    [
        ("stress.mx > 1", "Did you mean 'stress.max'"),
        ("status > 1", "'done' is text"),
        ("status", "must be a condition"),
        ("'ok == true'", "must be a condition"),
    ],
)
def test_select_refuses_what_no_row_can_answer(where, cause):
    with pytest.raises(InputError, match=cause):
        select(where, RESULTS)
