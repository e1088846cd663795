package tmx

// Each limit holds for a map together with the files that it names.
const (
	maxBytes = 256 << 20
	maxNodes = 2 << 20  // Elements, attributes and JSON values, not counting the cells of layers.
	maxDepth = 2500     // The nesting of elements or JSON values. It allows a thousand nested groups.
	maxChain = 32       // The length of a chain of files that each name the next.
	maxCells = 32 << 20 // Cells, both as declared and as stored in whole blocks.
	// Properties and points that objects inherit, and letters in the paths of layers.
	maxCopies = 8 << 20
	maxPieces = 4 << 20 // Walls, with a polygon or a polyline counted by its corners.
	maxNumber = 1 << 53 // This keeps sums and products of a few numbers finite.

	maxSprites = 1 << 18 // Different tiles, flips and frames that a browser is asked to draw.
)
