package transport

// BeginBurst says that many sends are about to follow each other. Until EndBurst, short messages may wait for one
// another, though never for more than maxBatchDelay. Bursts may overlap.
func (s *Server) BeginBurst() { s.poller.batcher.begin() }

// EndBurst sends what has waited.
func (s *Server) EndBurst() { s.poller.batcher.end() }
