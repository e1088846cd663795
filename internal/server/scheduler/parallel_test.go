package scheduler

import (
	"fmt"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
)

func TestPartsRunSideBySideAndAPanicReachesTheCallerOnceAllHaveEnded(t *testing.T) {
	const parts = 3
	pool := NewPool(nil)
	pool.size = parts
	var begun sync.WaitGroup
	begun.Add(parts)
	var ended atomic.Int32
	defer func() {
		cause := fmt.Sprint(recover())
		if !strings.Contains(cause, "on purpose") || ended.Load() != parts {
			t.Errorf("after %d parts the caller got %s", ended.Load(), cause)
		}
	}()
	pool.Parallel(parts, func(part int) {
		defer ended.Add(1)
		begun.Done()
		begun.Wait()
		if part > 0 {
			panic("on purpose")
		}
	})
}
