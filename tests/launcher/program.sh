#!/usr/bin/env bash
# program.sh TKC: builds and runs program.c in the working directory. The compiler must find cuda.h and -lcuda.
# The launchers are for the oldest GPU, so on any other the driver finishes their PTX.
set -euo pipefail
here=$(dirname "$(realpath "$0")")
read -ra compiler <<<"${CC:-cc}"

"$1" "$here/graphs.tk" --arch sm_75 -g scale -D N=100 -o scale_short.c
"$1" "$here/graphs.tk" --arch sm_75 -g scale -D N=1000000 -o scale_long.c
"$1" "$here/graphs.tk" --arch sm_75 -g total -D N=250000 -o total.c
"${compiler[@]}" -O2 -Wall -Werror -I. "$here/program.c" scale_short.c scale_long.c total.c -lcuda -pthread -o program
./program
