package telemetry

import "github.com/prometheus/procfs"

// addProcessMetrics adds Prometheus's usual metrics of a process. It leaves out those that /proc
// does not give.
func (r *reading) addProcessMetrics() {
	process, err := procfs.Self()
	if err != nil {
		return
	}
	if stat, err := process.Stat(); err == nil {
		r.counter("process_cpu_seconds_total", "", "User and system CPU time.", stat.CPUTime())
		r.gauge("process_resident_memory_bytes", "", "Resident memory.", float64(stat.ResidentMemory()))
		r.gauge("process_virtual_memory_bytes", "", "Virtual memory.", float64(stat.VirtualMemory()))
		if start, err := stat.StartTime(); err == nil {
			r.gauge("process_start_time_seconds", "", "The date at which the process started.", start)
		}
	}
	if count, err := process.FileDescriptorsLen(); err == nil {
		r.gauge("process_open_fds", "", "Open file descriptors.", float64(count))
	}
	if limits, err := process.Limits(); err == nil {
		r.gauge("process_max_fds", "", "The limit on file descriptors.", float64(limits.OpenFiles))
		r.gauge("process_virtual_memory_max_bytes", "", "The limit on virtual memory.",
			float64(limits.AddressSpace))
	}
	if network, err := process.Netstat(); err == nil && network.InOctets != nil && network.OutOctets != nil {
		r.counter("process_network_receive_bytes_total", "",
			"Bytes received in the process's network namespace.", *network.InOctets)
		r.counter("process_network_transmit_bytes_total", "",
			"Bytes sent in the process's network namespace.", *network.OutOctets)
	}
}
