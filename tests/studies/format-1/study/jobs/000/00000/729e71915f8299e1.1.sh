#!/bin/sh
# Runs each attempt in done/<attempt>/, which HTCondor then sends back.
# By hand, in an empty folder:  sh <this file> <attempt>

top=$PWD
by_hand=${1-}
case $0 in /*) script=$0 ;; *) script=$top/$0 ;; esac
# HTCondor passes on neither of these.
export PATH HOME="${HOME:-$top}"

clock() {
    read -r now _ 2>/dev/null </proc/uptime || now=$(date +%s)
}

# take cp|mv SNAPSHOT NAME: put an input in the attempt's folder.
take() {
    if [ -n "$by_hand" ]; then
        cp -R "${script%/*}/../../../inputs/$2" "$3"
    elif [ "$1" = mv ]; then
        mv "$top/${2#*/}" "$3"
    else
        cp -R "$top/${2#*/}" "$3"
    fi
}

# run FUNCTION: time the command. Its status is only noted, so HTCondor never holds a failed job.
run() {
    if [ -n "$by_hand" ]; then
        "$1"
        exit
    fi
    clock && started=$now
    { "$1"; } </dev/null >"$top/job.stdout" 2>"$top/job.stderr"
    status=$?
    clock
    printf 'exit %s\nclock %s %s\n' "$status" "$started" "$now" >"$top/job.exit"
}

# expect NAME PATH...: note a declared output that is missing.
expect() {
    [ -e "$2" ] || printf 'missing %s\n' "$1" >>"$top/job.exit"
}

finish() {
    echo end >>"$top/job.exit" && mv "$top/job.stdout" "$top/job.stderr" "$top/job.exit" . ||
        exit 74
}

# due ATTEMPT: whether to start it. A bundle that overruns leaves the rest for a later one.
due() {
    clock
    [ "${by_hand:-$1}" = "$1" ] && [ $((${now%.*} - opened)) -lt 600 ]
}

clock && opened=${now%.*}
mkdir -p done/729e71915f8299e1.1 || exit 74

command_1() (
    export MODE=quick
    exec /bin/sh -c 'psesweep_1='"'"'Ø 5'"'"'
sh solve.sh 1 "${psesweep_1}" > result.json'
)

if due 729e71915f8299e1.1; then
    cd "$top/done/729e71915f8299e1.1" || exit 74
    take mv d4/d4cff0e7d7b88579065e35d9 ./solve.sh || exit 74
    printf %s 'seed 1542851441
' >./deck.txt || exit 74
    run command_1
    rm -rf ./__pycache__ ./solve.sh
    finish
fi

# HTCondor cannot send these back, and would hold the job or hang.
find "$top/done" ! -type d ! -type f ! -exec test -f {} \; -exec rm -f {} +
exit 0
