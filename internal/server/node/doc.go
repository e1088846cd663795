// Package node wires a server together: connections come in through the transport, the directory seats them in rooms,
// and each room sends them its stream. What is decided lives in the packages below; here are the goroutines and the lock.
//
// By their files:
//
//   - The server: node, shutdown and sessions. Its HTTP side is routes, walls and webtransport.
//   - A client: connection, login, bans and refusals. The directory asks for slow work through shell, and matching runs its queues.
//   - A world: room, with keeper, ids, fetching and loader between it and the store.
//   - Between worlds, and from outside: posts, plain_posts, requests, characters, and courier for durable events.
//   - The operator: admin, operator, metering and weighing.
//
// The rest is a [member] of a cluster, which a lone server lacks. docs/internals/cluster-design.md has its reasons.
//
//   - Belonging: member, addresses, term, lease, date and chores.
//   - Talking: exchange and letters through the database, and calls, with their verbs, over the bus.
//   - Who has what: placing for worlds, seating and enquiry for players, and pooling for queues.
//   - Moving worlds: moving, handover, drain, builds, and fleet for the console's calls.
package node
