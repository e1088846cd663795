// Package js holds the sources of the TypeScript client, so that a server can bundle a game's page without Node.
package js

import "embed"

// Sources is the client's src folder. Its entry points are src/index.ts and src/tiles.ts.
//
//go:embed src
var Sources embed.FS
