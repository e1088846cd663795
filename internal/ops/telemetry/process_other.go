//go:build !linux

package telemetry

// addProcessMetrics adds nothing, since these metrics come from Linux's /proc.
func (*reading) addProcessMetrics() {}
