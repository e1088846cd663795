//go:build !linux

package node

import "math"

// cpuQuota sets no limit, since only Linux has control groups.
type cpuQuota struct{}

func findCPUQuota(string) cpuQuota { return cpuQuota{} }

func (cpuQuota) cores() float64 { return math.Inf(1) }
