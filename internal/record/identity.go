package record

import (
	"encoding/binary"
	"fmt"
	"io"
	"math"
	"os"
	"reflect"
	"runtime/debug"
	"sync"

	"github.com/zeebo/xxh3"

	"github.com/orrery/orrery/space"
)

// thisBuild names the running program by the hash of its executable, and its revision if it knows one.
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

// mapHash is 0 for no walls. It reads them by reflection, so that package space need not promise games a hash.
func mapHash(m *space.Map) uint64 {
	if m == nil {
		return 0
	}
	pieces := reflect.ValueOf(m).Elem().FieldByName("grid").FieldByName("pieces")
	if pieces.Len() == 0 {
		return 0
	}
	var numbers []byte
	for i := range pieces.Len() {
		numbers = appendNumbers(numbers, pieces.Index(i))
	}
	return xxh3.Hash(numbers)
}

// appendNumbers follows no pointer: the only one leads to a polygon's corners, which its edges have too.
func appendNumbers(dst []byte, v reflect.Value) []byte {
	switch {
	case v.CanFloat():
		return binary.LittleEndian.AppendUint64(dst, math.Float64bits(v.Float()))
	case v.CanUint():
		return binary.AppendUvarint(dst, v.Uint())
	case v.Kind() == reflect.Struct:
		for i := range v.NumField() {
			dst = appendNumbers(dst, v.Field(i))
		}
	}
	return dst
}
