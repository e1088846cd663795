package node

import (
	"fmt"
	"math"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/prometheus/procfs"
)

// cpuQuota is the limit that control groups put on the process's CPU time. Go reads it too, but
// tells only GOMAXPROCS, which is rounded up and at least 2.
type cpuQuota struct {
	folders []string // The process's group and its visible ancestors. Each may have a limit.
	files   []string // The files in a folder that hold a quota and then its period.
}

// findCPUQuota finds the process's groups from the proc file system. If it cannot, there is no limit.
func findCPUQuota(proc string) cpuQuota {
	system, err := procfs.NewFS(proc)
	if err != nil {
		return cpuQuota{}
	}
	self, err := system.Self()
	if err != nil {
		return cpuQuota{}
	}
	groups, _ := self.Cgroups()
	mounts, _ := self.MountInfo()

	// A machine may have both versions of control groups. Version 1 counts if it controls the CPU.
	for _, group := range groups {
		if slices.Contains(group.Controllers, "cpu") {
			folders := groupFolders(group, mounts, func(m *procfs.MountInfo) bool {
				_, hasCPU := m.SuperOptions["cpu"]
				return m.FSType == "cgroup" && hasCPU
			})
			return cpuQuota{folders, []string{"cpu.cfs_quota_us", "cpu.cfs_period_us"}}
		}
	}
	for _, group := range groups {
		if group.HierarchyID == 0 {
			folders := groupFolders(group, mounts, func(m *procfs.MountInfo) bool {
				return m.FSType == "cgroup2"
			})
			return cpuQuota{folders, []string{"cpu.max"}}
		}
	}
	return cpuQuota{}
}

// groupFolders returns the folders of a group and its ancestors, in the first suitable mount that
// shows the group.
func groupFolders(
	group procfs.Cgroup, mounts []*procfs.MountInfo, suitable func(*procfs.MountInfo) bool,
) []string {
	for _, mount := range mounts {
		// The paths are compared as text, since they begin with /.. outside the process's namespace.
		inside, ok := strings.CutPrefix(group.Path+"/", strings.TrimSuffix(mount.Root, "/")+"/")
		if !ok || !suitable(mount) || strings.HasPrefix(inside, "../") {
			continue
		}
		folders := []string{mount.MountPoint}
		for name := range strings.FieldsFuncSeq(inside, func(r rune) bool { return r == '/' }) {
			folders = append(folders, filepath.Join(folders[len(folders)-1], name))
		}
		return folders
	}
	return nil
}

// cores returns the tightest limit, or infinity. It reads the files each time, since a container
// can be resized while it runs.
func (q cpuQuota) cores() float64 {
	cores := math.Inf(1)
	for _, folder := range q.folders {
		var text string
		for _, file := range q.files {
			content, _ := os.ReadFile(filepath.Join(folder, file)) // A missing file sets no limit.
			text += string(content)
		}
		// A group without a limit has a quota of "max" or -1.
		var quota, period int64
		_, err := fmt.Sscan(text, &quota, &period)
		if err == nil && quota > 0 && period > 0 {
			cores = min(cores, float64(quota)/float64(period))
		}
	}
	return cores
}
