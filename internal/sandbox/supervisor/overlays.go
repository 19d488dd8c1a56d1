package supervisor

// MountFlag makes the program mount Overlays, if it is the only argument. It is started in a mount namespace of its own.
const MountFlag = "--sandbox-overlays"

// The folders in a Layer's Dir.
const (
	LowerDir  = "lower"
	UpperDir  = "upper"
	WorkDir   = "work"
	MergedDir = "tree"
)

// Overlays is what to mount before a sandbox is made. It comes on ControlFD, ahead of the Plan.
// Bubblewrap's own overlays can neither map owners nor skip the sync of the whole disk at their end.
type Overlays struct {
	// UID and GID are the payload's, and OwnersFD is a user namespace that maps ours to them. With 0, owners stay.
	UID, GID, OwnersFD int
	Layers             []Layer
	// Then is the command to become. Without one, Ready is reported, and the mounts stay until ControlFD ends.
	Then []string
}

// Layer is one overlay, which shows at MergedDir in Dir.
type Layer struct {
	Base, Dir string
	// MemoryBytes, unless 0, keeps Dir in that much memory.
	MemoryBytes int64
	// Points are absolute paths in the overlay to rid of symbolic links, as something will be mounted there.
	Points []string
}

func (o *Overlays) fields(c *codec) {
	number(c, &o.UID, &o.GID, &o.OwnersFD)
	list(c, &o.Layers, func(l *Layer) {
		c.text(&l.Base)
		c.text(&l.Dir)
		number(c, &l.MemoryBytes)
		list(c, &l.Points, c.text)
	})
	list(c, &o.Then, c.text)
}

// Encode returns the message that asks for the overlays.
func (o *Overlays) Encode() []byte {
	var c codec
	o.fields(&c)
	return append(Number(len(c.data)), c.data...)
}
