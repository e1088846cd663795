#!/usr/bin/env bash
# Runs PostgreSQL, NATS and three nodes of a game on this machine, until Ctrl-C. Nothing is kept afterwards.
#
#   deploy/cluster.sh GAME [PORT]
#
# GAME is the game's program. The nodes listen on PORT, by default 7771, and the next two, and the two servers on the two
# after those.
set -euo pipefail
set -m # each gets a process group of its own, so that Ctrl-C reaches only this script, which stops them in order

game=${1:?usage: cluster.sh GAME [PORT]}
port=${2:-7771}
for bin in /usr/lib/postgresql/*/bin /usr/sbin; do PATH=$PATH:$bin; done # where Debian keeps them
for program in initdb postgres pg_isready nats-server; do
	command -v $program >/dev/null || { echo "$program is not on the PATH; install PostgreSQL and NATS" >&2; exit 1; }
done

dir=$(mktemp -d)
nodes=() servers=()
stop() {
	trap '' HUP INT TERM PIPE
	set +em
	kill -TERM ${nodes[@]+"${nodes[@]}"} 2>/dev/null
	for pid in ${nodes[@]+"${nodes[@]}"}; do wait "$pid"; done
	kill -INT ${servers[@]+"${servers[@]}"} 2>/dev/null
	wait
	rm -rf "$dir"
}
trap stop EXIT
trap 'exit 0' HUP INT TERM

as=(env)
if [ "$(id -u)" = 0 ]; then # which PostgreSQL refuses to be
	chown 65534 "$dir"
	as=(setpriv --reuid 65534 --regid 65534 --clear-groups)
fi
(cd "$dir" && "${as[@]}" initdb --no-sync --auth trust --username orrery data >/dev/null)
(cd "$dir" && exec "${as[@]}" postgres -D data -h 127.0.0.1 -p $((port + 3)) -k '' 2>postgres.log </dev/null) &
servers+=($!)
nats-server --addr 127.0.0.1 --port $((port + 4)) 2>"$dir/nats.log" </dev/null &
servers+=($!)
until pg_isready -q -h 127.0.0.1 -p $((port + 3)) -U orrery -d postgres; do
	kill -0 "${servers[0]}" 2>/dev/null || { cat "$dir/postgres.log" >&2; exit 1; }
	sleep 0.1
done

export ORRERY_POSTGRES=postgres://orrery@127.0.0.1:$((port + 3))/postgres ORRERY_NATS=nats://127.0.0.1:$((port + 4))
export ORRERY_ADMIN_TOKEN=${ORRERY_ADMIN_TOKEN:-$(od -An -N16 -tx1 /dev/urandom | tr -d ' \n')}
for address in 127.0.0.1:$port 127.0.0.1:$((port + 1)) 127.0.0.1:$((port + 2)); do
	"$game" serve --addr "$address" --advertise "http://$address" </dev/null &
	nodes+=($!)
	echo "node http://$address is process $!"
done
echo "console http://127.0.0.1:$port/orrery/admin/#$ORRERY_ADMIN_TOKEN"
echo "Kill a node while you play, to see its worlds go on. Ctrl-C stops everything."
for pid in "${nodes[@]}"; do wait "$pid" || true; done
