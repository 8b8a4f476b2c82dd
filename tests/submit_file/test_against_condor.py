"""Each job gets from the sweep what `condor_submit -dry-run` gives it."""

import pytest

from tests.submit_file.comparing import both, dry_run

QUEUES = [
    "queue",
    "queue 3",
    "n = 2\nQUEUE $(n) * 2",
    "queue x in (a, b c)",
    "queue 2 x in [1:] (a, b, c)",
    "queue x in (\n a b\n # c\n d\n)",
    "queue in a, b",
    "queue x, y from pairs.txt",
    "queue x y z from [::2] pairs.txt",
    "queue x from pairs.txt",
    "queue 2 x, y from many.txt",
    "queue x, y from (\n 010, 1.10\n null, ~\n true, a \\\n  b\n)",
    "queue from table table.csv",
    "queue x matching *.dat",
    "queue x matching files case* data/* a*",
    "queue x matching dirs case*",
    "queue x in (a, a, b)",
]
FILES = [
    *(f"arguments = $(x) -y=$(Y) $(z) $(Item) $(Process)\n{queue}" for queue in QUEUES),
    *(f"arguments = \"'$(x)' '$(y)'\"\n{queue}" for queue in QUEUES),
    "arguments = $(Step) $(Row) $(ItemIndex) $(ProcId)\nqueue 2 x in [1:] (a, b, c)",
    r"""arguments = it's \"q\" a\b $HOME * ; {{x}} {% {# $(DOLLAR)(x) {$(Process)} #
        queue 2""",
    """arguments = "one ""two"" 'spacey ''quoted'' argument' '' a'b c'd '{{ $(x) }}'"
       queue x in (a, b)""",
    "queue arguments from (\n -a 1\n -b 2 -c\n)",
    """queue arguments from (\n "'a b' c"\n "d"\n)""",
    "step = 0.5\ncores = 2\narguments = $(step) $(cores) $(row) $(ProcId)\nqueue 2 row in (a, b)",
    """arguments = "$(x)"\nqueue x from (\n 'a b' c\n it''s\n)""",
    """n = $(Process) + 1
       base = $Fn(f)
       arguments = $INT(n,%03d) $(base).out $CHOICE(Process,p,q) $(none:7) $(f:7) $BASENAME(f)
       transfer_input_files = $(f)
       queue f matching data/*.txt""",
    """flags = -a
       FLAGS = $(flags) \\
         -b
       if defined flags
         if false
           Arguments = wrong
         else
           Arguments = $(Flags)
         endif
       elif true
         arguments = wrong
       endif
       queue""",
    "include : common.inc\ninclude ifexist : absent\narguments @=end\n $(flag)\n@end\nqueue",
    """environment = "A=1 B='two words' C=""q"" D='it''s' E=$(x) F= G={{"\nqueue x in (a, b)""",
    'environment = A=1; B=x y;C="q"=$(Process)\nqueue 2',
    "environment = |A=1;2|B=3\nqueue",
    "initialdir = case$(n)\ntransfer_input_files = in.txt, ../a.dat\nqueue n in (1, 2)",
    "InitialDir = $(d)\ninput = in.txt\nqueue d matching dirs case*",
    "transfer_input_files = $(d), data, c d.dat\nqueue d matching dirs case*",
    "transfer_input_files = $(files)\nqueue files from (\n a.dat, data/x1.txt\n b.dat\n)",
    "transfer_input_files = osdf:///x/$(n).h5, data/\nqueue n in (1, 2)",
    "executable = /bin/echo\ntransfer_executable = false\narguments = a\nqueue",
    "shell = ./run.sh $(x) | cat > out\ntransfer_input_files = run.sh\nqueue x in (a, b)",
    "request_cpus = 2\nRequestMemory = 1.5 g\nrequest_disk = 3000000\nrequest_gpus = 1\nqueue",
    "request_cpus = 3\nrequest_memory = 512 * RequestCpus\narguments = $(request_cpus)\nqueue",
    "request_memory = $(m)\nrequest_disk = $(d)GB\nqueue m, d from (\n 2GB 1\n 300 2\n)",
    "request_disk = $(d)\nrequest_cpus = $(d) / 1000\nqueue d in (2048, 4096)",
    """+Word = "short"\n+Text = "a: b #c"\n+Flag = True\n+Ref = Owner\n+Sum = 1 + 2\nqueue""",
    "universe = docker\ndocker_image = python:3.12\nqueue",
    "container_image = a.dat\nqueue",
]
SEVERAL_QUEUES = [
    "arguments = $(x) $(y) $(Process)\nx = 1\nqueue 2\nx = 2\ny = 5\nqueue 3",
    "arguments = $(x) $(Process)\nqueue x in (a, b)\nexecutable = bin/other.sh\nqueue x in (c)",
    """arguments = "'a b' 1"\nqueue\narguments = "c 2"\nqueue\narguments = "d"\nqueue""",
    "initialdir = case1\ninput = in.txt\nqueue\ninitialdir = case2\nqueue",
    "request_memory = 1GB\nqueue\nrequest_memory = 2GB\nrequest_gpus = 1\nqueue",
]


@pytest.fixture
def compare(folder, translate):
    def run(texts, pool):
        for number, text in enumerate(texts):
            name = f"sweep{number}.yaml" if number % 2 else f"elsewhere/sweep{number}.yaml"
            sweep = translate(text, name)
            ads = dry_run(folder / "job.sub", pool)
            theirs, ours = both(folder / "job.sub", folder / name, ads)
            assert ours == theirs, f"{text}\n\n{sweep}"
            assert "Not carried over" not in sweep

    return run


@pytest.mark.condor
def test_the_jobs_are_the_same(compare, pool):
    compare(FILES, pool)


@pytest.mark.condor
def test_so_are_those_of_several_statements_which_only_older_releases_take(compare, start_pool):
    compare(SEVERAL_QUEUES, start_pool("fast:1", old=True))
