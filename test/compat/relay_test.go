package compat_test

import (
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"sync"

	"github.com/coder/websocket"
)

// relay returns the address of a stand-in for the server. It tells heard what clients send, even once the server has
// gone, and sends them what edit makes of each of the server's messages.
func (s *server) relay(heard func(message []byte), edit func(message []byte) [][]byte) string {
	target, err := url.Parse(s.url)
	must(s.t, err)
	routes, running := http.NewServeMux(), new(sync.WaitGroup)
	routes.Handle("/", httputil.NewSingleHostReverseProxy(target))
	routes.HandleFunc("/orrery/connect", func(w http.ResponseWriter, r *http.Request) {
		running.Add(1)
		defer running.Done()
		if near, err := websocket.Accept(w, r, nil); err == nil {
			s.carry(near, heard, edit)
		}
	})
	web := httptest.NewServer(routes)
	s.t.Cleanup(func() {
		web.Close()
		running.Wait()
	})
	return web.URL
}

func (s *server) carry(near *websocket.Conn, heard func([]byte), edit func([]byte) [][]byte) {
	defer near.CloseNow() //nolint:errcheck // it may have been closed
	far, _, unreachable := websocket.Dial(s.ctx, s.url+"/orrery/connect", nil)
	if unreachable == nil {
		defer far.CloseNow() //nolint:errcheck // likewise
		go func() {
			for _, message, err := far.Read(s.ctx); err == nil; _, message, err = far.Read(s.ctx) {
				for _, each := range edit(message) {
					_ = near.Write(s.ctx, websocket.MessageBinary, each)
				}
			}
			_ = near.Close(websocket.StatusNormalClosure, "")
		}()
	}
	for sort, message, err := near.Read(s.ctx); err == nil; sort, message, err = near.Read(s.ctx) {
		heard(message)
		if unreachable != nil {
			return
		}
		_ = far.Write(s.ctx, sort, message)
	}
}

func unedited(message []byte) [][]byte { return [][]byte{message} }
