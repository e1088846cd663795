package tmx

// Each limit holds for a map together with the files that it names.
const (
	maxBytes  = 256 << 20
	maxNodes  = 2 << 20  // elements, attributes and JSON values, the cells of layers aside
	maxDepth  = 2500     // of elements, or of JSON objects and arrays: room for a thousand groups in each other
	maxChain  = 32       // files that lead one to the next
	maxCells  = 32 << 20 // as declared, and again as stored, in whole blocks
	maxCopies = 8 << 20  // properties and points that objects inherit, and letters in the paths of layers
	maxPieces = 4 << 20  // walls, with a polygon or polyline counted by its corners
	maxNumber = 1 << 53  // so that sums and products of a few numbers are finite

	maxSprites = 1 << 18 // different tiles, flips and frames that a browser is asked to draw
)
