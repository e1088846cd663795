package console

import (
	"cmp"
	"fmt"
	"io"
	"net/http"
	"runtime"
	"runtime/pprof"
	"runtime/trace"
	"strconv"
	"time"
)

// maxProfileSeconds limits the length of a CPU profile or a trace.
const maxProfileSeconds = 300

// addProfiles serves Go's profiles behind the token. It does not use net/http/pprof, because
// importing that also serves them, unguarded, on the default mux of any program that embeds a
// server.
func (c *Console) addProfiles() {
	const prefix = "GET " + Root + "pprof/"
	c.guarded.HandleFunc(prefix+"profile", func(w http.ResponseWriter, r *http.Request) {
		recordFor(w, r, "30", pprof.StartCPUProfile, pprof.StopCPUProfile)
	})
	c.guarded.HandleFunc(prefix+"trace", func(w http.ResponseWriter, r *http.Request) {
		recordFor(w, r, "1", trace.Start, trace.Stop)
	})
	c.guarded.HandleFunc(prefix+"{name...}", serveNamedProfile)
}

// serveNamedProfile writes a profile such as heap or goroutine. If there is none of that name, it
// lists the profiles.
func serveNamedProfile(w http.ResponseWriter, r *http.Request) {
	name := r.PathValue("name")
	profile := pprof.Lookup(name)
	if profile == nil {
		if name != "" {
			w.WriteHeader(http.StatusNotFound)
		}
		listProfiles(w)
		return
	}
	if gc, _ := strconv.Atoi(r.FormValue("gc")); gc > 0 {
		runtime.GC() // A heap profile shows the state after the last collection.
	}
	debug, _ := strconv.Atoi(r.FormValue("debug"))
	_ = profile.WriteTo(w, debug)
}

func listProfiles(w io.Writer) {
	_, _ = io.WriteString(w, "The profiles are:\nprofile?seconds=30\ntrace?seconds=1\n")
	for _, profile := range pprof.Profiles() {
		_, _ = fmt.Fprintln(w, profile.Name())
	}
}

// recordFor records a CPU profile or a trace for as many seconds as the request asks.
func recordFor(
	w http.ResponseWriter, r *http.Request, defaultSeconds string, start func(io.Writer) error, stop func(),
) {
	seconds, err := strconv.ParseFloat(cmp.Or(r.FormValue("seconds"), defaultSeconds), 64)
	if err != nil || !(seconds > 0 && seconds <= maxProfileSeconds) {
		http.Error(w, fmt.Sprintf("seconds must be above 0, and at most %d", maxProfileSeconds),
			http.StatusBadRequest)
		return
	}
	w.Header().Set("Content-Type", "application/octet-stream")
	if err := start(w); err != nil {
		http.Error(w, err.Error(), http.StatusConflict)
		return
	}
	defer stop()
	select {
	case <-time.After(time.Duration(seconds * float64(time.Second))):
	case <-r.Context().Done():
	}
}
