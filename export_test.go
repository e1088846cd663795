package orrery

// NewServerOver is NewServer with something in front of its store.
var NewServerOver = newServer
