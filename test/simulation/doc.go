// Package simulation is one seeded test of whole servers and clients under faults. CONTRIBUTING.md says how to run it.
//
// Each seed is a process of its own, in which package clockwork makes the clock, every random number and the order of
// goroutines follow from the seed. It has a lone server or a cluster of two or three, some players, a storm of faults,
// and then a calm in which everything must come to rest.
//
// These are real, with their goroutines: package node and all below it, the portable WebSocket pump, net/http, QUIC and
// WebTransport, the NATS client, recording to files, and the Go client.
//
// These are stood in for:
//   - TCP, UDP and the NATS server, by package network;
//   - SQLite and PostgreSQL, by memory.Cluster, which package storetest holds to the same behaviour;
//   - processes, by clockwork's machines. A crash is one that never runs again.
//
// These do not run at all: the polled pump, TLS over TCP, the command line, accounts other than guests, requests,
// metrics, builds that differ, and the TypeScript client. Goroutines change places only where they wait or take a lock,
// so data races are left to the race detector in other tests.
package simulation
