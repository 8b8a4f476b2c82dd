import re

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from psesweep.errors import InputError
from psesweep.model.sweep import Source
from psesweep.templating import TextTemplate, safe_path

VALUES = {"x": "2", "dt": "0.10", "code": "010", "lambda": "3", "on": "false", "max": "9"}


def template(text):
    return TextTemplate(Source(text, "deck.j2", 1))


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("{{ dt }} {{ code }} {{ lambda }}\n", "0.10 010 3\n"),
        ("{{ dt }} {{ dt * 3 }} {{ dt * 20 }} {{ lambda + 1 }}", "0.10 0.3 2 4"),
        ("{{ 'dt' ~ dt ~ '_' ~ (dt + 0.2) }}", "dt0.10_0.3"),
        ("{{ -x**2 }} {{ (-x)**2 }} {{ 2**-x }} {{ x**3**2 }}", "-4 4 0.25 512"),
        ("{{ sqrt(x * 8) }} {{ max }} {{ min(x, lambda) }}", "4 9 2"),
        ("{{ max(x, max) }} {{ pi }} {{ '' ~ sqrt(x) }}", "9 3.14159265359 1.41421356237"),
        ("{% if on %}{% set n = 1 %}{% else %}{% set n = 2 %}{% endif %}{{ n }}", "2"),
        ("{% macro m(a) %}{{ a }}{% endmacro %}{{ m(dt)|length }}", "4"),
        ("{{ '%.3f'|format(dt) }} {{ '%03d' % x }} {{ dt|replace('.', 'p') }}", "0.100 002 0p10"),
        ("{{ dt[:3] }} {{ dt.replace('.', ',') }} {{ '-' * x }}", "0.1 0,10 --"),
        ("{% if on %}a{% elif dt == '0.10' and dt == 0.1 %}b{% endif %}", "b"),
        ("{% for i in range(x) %}{{ i }},{% endfor %}{# note #}", "0,1,"),
        ("{% set r = dt / 2 %}{{ r }} {{ x > 1 }}", "0.05 true"),
        ("{% raw %}{{ x }}{% endraw %} <&>", "{{ x }} <&>"),
    ],
)
def test_values_print_as_spelt_and_act_as_numbers(text, expected):
    assert template(text).render(VALUES) == expected


@settings(derandomize=True, deadline=None)
@given(st.text(st.characters(exclude_characters="\0")) | st.text("0123456789.e+-"))
def test_any_text_is_printed_unchanged(value):
    for text in ("<{{ v }}>", "<{% if true %}{{ v }}{% endif %}>"):
        assert template(text).render({"v": value}) == f"<{value}>"


def test_names_are_the_values_that_it_needs():
    text = "{% set r = x %}{% for i in range(n) %}{{ sqrt(r) + i + max }}{% endfor %}"
    assert template(text).names == {"x", "n", "max"}


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("{{ lamda }}", "Did you mean 'lambda'?"),
        ("{% if lamda %}{% endif %}", "Did you mean 'lambda'?"),
        ("{{ x ", "cannot be read"),
        ("{{ x^2 }}", "write **"),
        ("{{ x|nonsense }}", "No filter named"),
        ("{{ code * 2 }}", "'010' is text"),
        ("{{ x / 0 }}", "for x = '2': it divides by zero"),
        ("{{ x.__class__ }}", "unsafe"),
        ("{{ code.upper }}", "without being called"),
        ("{{ x.nothing }}", "nothing"),
        ("{{ [1, 2]|random }}", "No filter named"),
        ("{% include 'other' %}", "cannot include"),
    ],
)
def test_a_fault_names_its_line(text, cause):
    with pytest.raises(InputError, match=rf"deck\.j2, line 2: .*{re.escape(cause)}"):
        template(f"first\n{text}").render(VALUES)


def test_a_safe_path_is_normalised():
    assert safe_path("./a//b/../c/", Source("")) == "a/c"


@pytest.mark.parametrize("path", ["", ".", "a/..", "..", "../a", "a/../../b", "/etc/a", "x" * 256])
def test_a_path_that_leaves_the_folder_is_refused(path):
    with pytest.raises(InputError):
        safe_path(path, Source(path))
