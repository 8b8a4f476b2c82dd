[ "$1" != 3 ] || { echo bad mesh >&2; exit 3; }
echo "{\"y\": $(($1 * 100))}"
