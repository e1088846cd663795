package recording

import (
	"fmt"
	"io"
	"os"
	"runtime/debug"
	"sync"

	"github.com/zeebo/xxh3"
)

// thisBuild names the running program by the hash of its executable, and its revision if it knows
// one.
var thisBuild = sync.OnceValue(func() string {
	name := executableHash()
	if info, ok := debug.ReadBuildInfo(); ok {
		for _, setting := range info.Settings {
			if setting.Key == "vcs.revision" {
				name += fmt.Sprintf(" (revision %.12s)", setting.Value)
			}
		}
	}
	return name
})

func executableHash() string {
	path, _ := os.Executable()
	file, err := os.Open(path)
	if err != nil {
		return "unknown"
	}
	defer file.Close()
	hash := xxh3.New()
	if _, err := io.Copy(hash, file); err != nil {
		return "unknown"
	}
	return fmt.Sprintf("%016x", hash.Sum64())
}
