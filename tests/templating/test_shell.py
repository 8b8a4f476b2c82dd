import os
import shutil
import subprocess

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from psesweep.errors import InputError
from psesweep.model.sweep import Source
from psesweep.templating import ShellTemplate

SHELLS = [shell for shell in ("/bin/sh", "bash") if shutil.which(shell)]
AWKWARD = [
    *("mild steel", '3" bar', "it's", "$(Process)", "$$(X)", "#1", "a\\", "a,b", "Ø5", "", "a\nb"),
    *("2", "-n", "*", "~", "a;b", "`echo x`", "${HOME}", "{{ x }}", " a ", "EOF", "x\nEOF\ny", ")"),
    *("esac", "}", "\r", "\tx", "'\"'"),
]
# Each prints the value between angle brackets, and a newline.
PLACES = [
    r"printf '<%s>\n' {{ v }}",
    r"printf '%s\n' '<{{ v }}>'",
    r'printf "%s\n" "<{{ v }}>"',
    r"printf '%s\n' \<{{ v }}\>",
    r'''printf '%s\n' "$(printf '<%s>' {{ v }})"''',
    r'''printf '%s\n' "$(printf %s "$(printf %s '<{{ v }}>')")"''',
    r'''printf '%s\n' "`printf '<%s>' {{ v }}`"''',
    r'''printf '%s\n' "$(case a in a) printf '<%s>' {{ v }};; esac)"''',
    r'''printf '%s\n' "$(: in case of; : in)<{{ v }}>"''',
    r'''printf '%s\n' "$( (printf '<%s>' {{ v }}) )"''',
    r'''printf '<%s>\n' "${unset:-{{ v }}}"''',
    r"printf '<%s>\n' ${unset:-{{ v }}}",
    r'''e=; printf '<%s>\n' "$e{{ v }}"''',
    r"""a={{ v }}; : ${#a} $# "it's" \' $((1 << 2)); printf '<%s>\n' "$a" """,
    r"printf '<%s>\n' {{ v }}>&1",
    "# it's {{ v }}\nprintf '<%s>\\n' {{ v }}",
    "cat <<EOF\n<{{ v }}>\nEOF",
    "cat <<'EOF'\n<{{ v }}>\nEOF",
    'cat <<-"END OF IT"\n\t<{{ v }}>\n\tEND OF IT',
    "cat <<A >/dev/null; cat <<\\B\nit's\nA\n<{{ v }}>\nB",
    "cat <<EOF\n$(printf '<%s>' {{ v }})\nEOF",
    ": <<EOF\n{{ v }}\n\"\nEOF\nprintf '<%s>\\n' {{ v }}",
    r"{% if true %}printf '<%s>\n' {{ v ~ '' }}{% endif %}",
    r"{% set both %}<{{ v }}>{% endset %}printf '%s\n' '{{ both }}'",
]


def render(command, **values):
    return ShellTemplate(Source(command)).render(values)


def run(script, shell="/bin/sh"):
    environment = {"PATH": os.environ["PATH"]}
    done = subprocess.run([shell, "-c", script], capture_output=True, env=environment, check=True)
    return done.stdout.decode()


@pytest.mark.parametrize("shell", SHELLS)
@pytest.mark.parametrize("command", PLACES)
def test_a_value_arrives_exactly_wherever_it_stands(shell, command):
    script = "\n".join(render(command, v=value) for value in AWKWARD)
    assert run(script, shell) == "".join(f"<{value}>\n" for value in AWKWARD)


@settings(derandomize=True, max_examples=60, deadline=None)
@given(
    st.text(st.characters(codec="utf-8", exclude_characters="\0"))
    | st.text("'\"\\$`(){}<>#;&|*\n EOF")
)
def test_any_text_reaches_the_job_unchanged(value):
    assert run(render("\n".join(PLACES), v=value)) == f"<{value}>\n" * len(PLACES)


def test_plain_words_stay_readable():
    script = render("solve -n {{ n }} --dt={{ dt }} '{{ f }}' > log", n="40", dt="0.3", f="m/a.msh")
    assert script == "solve -n 40 --dt=0.3 'm/a.msh' > log"


def test_a_quoted_here_document_keeps_its_own_text_literal():
    script = render("cat <<'EOF'\n$HOME `x` \\n \\\n${{ v }} \\{{ v }}\nEOF", v="a b")
    assert run(script) == "$HOME `x` \\n \\\n$a b \\a b\n"


@pytest.mark.parametrize("value", ["1", "a b"])
def test_a_dollar_or_backslash_before_a_value_does_not_act_on_it(value):
    assert run(render(r'printf %s ${{ v }} "\{{ v }}"', v=value)) == f"${value}\\{value}"


@pytest.mark.parametrize("shell", SHELLS)
def test_shell_arithmetic_takes_whole_numbers(shell):
    assert run(render('n=5; echo "$(( (n-{{ a }}) * {{ b }} ))"', a="-3", b="2"), shell) == "16\n"


@pytest.mark.parametrize("value", ["1+1", "010", "0.5", "a[$(echo 1)]"])
def test_shell_arithmetic_refuses_what_it_would_evaluate(value):
    with pytest.raises(InputError, match="whole numbers only"):
        render("echo $(( {{ v }} * 2 ))", v=value)


def test_an_unmet_condition_adds_no_argument():
    command = "printf '<%s>' a {{ '--fast' if fast }}"
    assert [run(render(command, fast=flag)) for flag in ("true", "no")] == ["<a><--fast>", "<a>"]
