package node

import (
	"math"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"testing"
)

// fakeMachine writes files under a new folder, which stands for ROOT in them, and returns it.
func fakeMachine(t *testing.T, files map[string]string) string {
	root := t.TempDir()
	for name, text := range files {
		writeFile(t, filepath.Join(root, name), strings.ReplaceAll(text, "ROOT", root))
	}
	if err := os.Symlink("1", filepath.Join(root, "proc/self")); err != nil {
		t.Fatal(err)
	}
	return root
}

func writeFile(t *testing.T, name, text string) {
	if err := os.MkdirAll(filepath.Dir(name), 0o700); err != nil {
		t.Fatal(err)
	}
	if err := os.WriteFile(name, []byte(text+"\n"), 0o600); err != nil {
		t.Fatal(err)
	}
}

const unifiedMount = "30 20 0:26 / ROOT/v2 rw - cgroup2 cgroup2 rw"

func TestCPUQuotaIsReadAsAFractionOfCores(t *testing.T) {
	for name, c := range map[string]struct {
		groups, mounts string
		files          map[string]string
		want           float64
	}{
		"a container": {"0::/", unifiedMount, map[string]string{"v2/cpu.max": "50000 100000"}, 0.5},
		"no limit":    {"0::/", unifiedMount, map[string]string{"v2/cpu.max": "max 100000"}, math.Inf(1)},
		"damaged":     {"0::/", unifiedMount, map[string]string{"v2/cpu.max": "5 0"}, math.Inf(1)},
		"a tighter parent": {"0::/pod/game", unifiedMount, map[string]string{
			"v2/pod/cpu.max":      "150000 100000",
			"v2/pod/game/cpu.max": "400000 100000",
			"cpu.max":             "1000 100000",
		}, 1.5},
		"a group outside the mount": {
			"0::/../other", unifiedMount, map[string]string{"v2/cpu.max": "50000 100000"}, math.Inf(1),
		},
		"version 1 beside version 2": {
			"3:cpuset:/\n2:cpu,cpuacct:/docker/abc\n0::/",
			unifiedMount + "\n31 20 0:27 /docker/abc ROOT/v1 rw - cgroup cgroup rw,cpu,cpuacct",
			map[string]string{"v1/cpu.cfs_quota_us": "25000", "v1/cpu.cfs_period_us": "50000"},
			0.5,
		},
		"version 1 with no limit": {
			"2:cpu:/", "31 20 0:27 / ROOT/v1 rw - cgroup cgroup rw,cpu",
			map[string]string{"v1/cpu.cfs_quota_us": "-1", "v1/cpu.cfs_period_us": "100000"},
			math.Inf(1),
		},
	} {
		c.files["proc/1/cgroup"] = c.groups
		c.files["proc/1/mountinfo"] = c.mounts
		quota := findCPUQuota(filepath.Join(fakeMachine(t, c.files), "proc"))
		if got := quota.cores(); got != c.want {
			t.Errorf("%s: the quota is %v, want %v", name, got, c.want)
		}
	}
}

func TestUsageFollowsTheQuotaUpToWhatGoMayUse(t *testing.T) {
	defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(2))
	root := fakeMachine(t, map[string]string{"proc/1/cgroup": "0::/", "proc/1/mountinfo": unifiedMount})
	usage := processUsage(filepath.Join(root, "proc"))
	for quota, want := range map[string]float64{"50000": 0.5, "150000": 1.5, "800000": 2, "max": 2} {
		writeFile(t, filepath.Join(root, "v2/cpu.max"), quota+" 100000")
		if got := usage().Cores; got != want {
			t.Errorf("with a quota of %s, the server has %v cores, want %v", quota, got, want)
		}
	}
}
