#!/bin/bash
# Runs a game's serve and load in two network namespaces of their own, with real delay and loss between them, and prints
# load's report for each transport. It needs root, and Debian's iproute2, nftables, vde-switch and vde-wirefilter.
#
#   bench/netns.sh GAME [ROUND_TRIP_MS [JITTER_MS [LOSS_PERCENT [PLAYERS [SECONDS]]]]]
set -euo pipefail

fail() {
	echo "netns.sh: $*" >&2
	exit 2
}

[ -x "${1:-}" ] || fail "give a game's program, and then if you like: round trip (ms), jitter (ms), loss (%), players, seconds"
game=$(realpath "$1") trip=${2:-150} jitter=${3:-0} loss=${4:-5} players=${5:-10} seconds=${6:-20}
within() { [[ $2 =~ ^(0|[1-9][0-9]{0,3})$ ]] && (($2 >= $3 && $2 <= $4)) || fail "$1 must be a whole number from $3 to $4"; }
within "the round trip" "$trip" 0 2000
within "the jitter" "$jitter" 0 $((trip / 2))
within "the loss" "$loss" 0 50
within "the players" "$players" 1 100 # the logins that one address may make at once
within "the seconds" "$seconds" 1 600
[ "$(id -u)" = 0 ] || fail "network namespaces need root"
for program in ip nft vde_switch wirefilter; do
	command -v $program >/dev/null || fail "$program is missing; install iproute2, nftables, vde-switch and vde-wirefilter"
done

server=orrery-server-$$ bots=orrery-bots-$$ folder=$(mktemp -d) limit=$((2 * seconds + 90)) started=()
finish() {
	kill "${started[@]}" 2>/dev/null || true
	wait
	ip netns delete $server 2>/dev/null || true
	ip netns delete $bots 2>/dev/null || true
	rm -rf "$folder"
}
trap finish EXIT

# start runs a program in the server's namespace until the end, with an input that stays open, as the VDE tools need.
mkfifo "$folder/input"
start() {
	ip netns exec $server timeout $limit "$@" <>"$folder/input" >>"$folder/log" 2>&1 &
	started+=($!)
}

await() {
	for _ in $(seq 200); do
		"$@" >/dev/null 2>&1 && return
		sleep 0.1
	done
	cat "$folder/log" >&2
	fail "gave up waiting for: $*"
}

# Neither namespace has a way out. Their one link is two taps with wirefilter between them, which needs no netem.
ip netns add $server
ip netns add $bots
ip -n $server tuntap add near mode tap
ip -n $server tuntap add far mode tap
start vde_switch --hub --tap near --sock "$folder/switch"
await test -S "$folder/switch/ctl"
start wirefilter -v "$folder/switch:tap://far" -d "$((trip / 2))+$jitter"
ip -n $server link set near up
ip -n $server link set far up
await sh -c "ip -n $server link show far | grep -q LOWER_UP"
ip -n $server link set far netns $bots

# Packets are dropped as they arrive, so that no sender is told. Fixed neighbours keep ARP out of the delay.
set_up() {
	ip -n "$1" link set "$2" address "02:00:00:00:00:0$3" up
	ip -n "$1" address add "192.0.2.$3/24" dev "$2"
	ip -n "$1" neighbour add "192.0.2.$4" lladdr "02:00:00:00:00:0$4" dev "$2"
	ip netns exec "$1" nft "add table ip loss; add chain ip loss arriving { type filter hook prerouting priority 0; };
		add rule ip loss arriving numgen random mod 100 < $loss drop"
}
set_up $server near 1 2
set_up $bots far 2 1

start "$game" serve --addr 192.0.2.1:7777 --data "$folder/data"
await grep -q serving "$folder/log"
for transport in webtransport websocket; do
	printf '%-13s' $transport
	ip netns exec $bots timeout $((seconds + 30)) "$game" load --url http://192.0.2.1:7777 --transport $transport \
		--players "$players" --for "${seconds}s" --json 2>"$folder/errors" || tail -n 1 "$folder/errors" >&2
done
