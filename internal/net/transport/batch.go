package transport

// BeginBurst says that many sends are about to follow. Until EndBurst, short messages may be
// batched into one system call, which delays none by more than maxBatchDelay. Bursts may overlap.
func (s *Server) BeginBurst() { s.poller.batchers.begin() }

// EndBurst sends the messages that are still batched.
func (s *Server) EndBurst() { s.poller.batchers.end() }
