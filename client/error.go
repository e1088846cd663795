package client

// Error is the server's word on why it refused a command or ended a connection.
type Error struct {
	// Code is "rejected" for a command whose handler returned an error, and "rolledBack" for one that may or may not
	// have been carried out. The protocol's page lists the others, such as
	// "full", "kicked" and "shutdown".
	Code string
	// Reason is for people.
	Reason string
	// Retry says whether connecting again may help.
	Retry bool
}

// Error returns the reason.
func (e *Error) Error() string { return e.Reason }
